"""ePCR: an ensemble of elastic-net Cox models on the predictors and their pairwise products."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
import pandas as pd

from baselines.model_file import ALPHAS, SURVIVAL_MONTHS
from baselines.survival.base import Component, Sample, SurvivalEstimator, Tuning, penalised_component
from baselines.survival.design import Design, with_products
from baselines.survival.efron import fit_cox
from baselines.survival.path import FINAL_TOLERANCE, fit_path, largest_penalty
from baselines.survival.preparation import Preparation
from baselines.survival.risk_sets import RiskSets
from baselines.survival.tuning import held_out, in_parallel
from baselines.terms import Factor
from scoring.data import Flags, Floats, Ints
from scoring.errors import InputError
from scoring.progress import Progress
from scoring.settings import Settings, checked
from scoring.window import ENOUGH, month_times, suggest_window, window_text

QUANTILES = (np.arange(100) + 0.5) / 100


@dataclass(frozen=True)
class Importance:
    columns: tuple[str, ...]
    """One for a main effect, two for a product."""
    importance: float
    coefficient: float
    """Per standard deviation of each column. Both figures are means over the components."""


class EPCR(SurvivalEstimator):
    """One component for each cohort and one for their pool; the score is the mean of their ranks."""

    max_columns = 400

    def __init__(
        self,
        features: Sequence[str] = (),
        *,
        required: Sequence[str] = (),
        shapes: Mapping[str, str] | None = None,
        factors: Mapping[str, Factor] | None = None,
        survival_months: Sequence[int] = SURVIVAL_MONTHS,
        cohort: str | None = None,
        patient: str | None = None,
        components: Sequence[str] = (),
        months: str | None = None,
        alphas: Sequence[float] = ALPHAS,
        folds: int = 10,
        repeats: int = 3,
        lambdas: int = 30,
        lambda_ratio: float = 0.1,
        seed: int = 0,
    ) -> None:
        self.features = features
        self.required = required
        self.shapes = shapes
        self.factors = factors
        self.survival_months = survival_months
        self.cohort = cohort
        self.patient = patient
        self.components = components
        self.months = months
        self.alphas = alphas
        self.folds = folds
        self.repeats = repeats
        self.lambdas = lambdas
        self.lambda_ratio = lambda_ratio
        self.seed = seed

    def _fit_components(
        self, sample: Sample, preparation: Preparation, notices: list[str], progress: Progress
    ) -> list[Component]:
        terms = with_products(np.array([column.feature for column in preparation.columns]))
        parts, pool = self._parts(sample, notices)
        components: list[Component] = []

        def report(share: float) -> None:
            progress("Cross-validating ePCR", (len(components) + share) / len(parts))

        for name, part in parts:
            component = self._fit_component(name, part, terms, notices, report)
            # Every component ranks within the same population, as if they had ranked one new cohort.
            quantiles = np.quantile(component.predictor(pool.values), QUANTILES)
            components.append(component.model_copy(update={"quantiles": tuple(quantiles.tolist())}))
        return components

    def _parts(self, sample: Sample, notices: list[str]) -> tuple[list[tuple[str, Sample]], Sample]:
        """The rows of each component, and their pool."""
        present = sorted(set(sample.cohort))
        wanted = {name.casefold() for name in self.components}
        if unknown := [name for name in self.components if name.casefold() not in map(str.casefold, present)]:
            raise InputError(
                f"No cohort is called {unknown[0]}. The training data have {', '.join(present)}."
            )
        chosen = [name for name in present if not wanted or name.casefold() in wanted]
        pool = sample.take(np.isin(sample.cohort, chosen))
        if fault := self._fault(pool):
            raise InputError(f"The training data have {fault}.")
        if len(chosen) == 1:
            return [(chosen[0], pool)], pool
        parts = []
        for name in chosen:
            part = sample.take(sample.cohort == name)
            if fault := self._fault(part):
                notices.append(f"The cohort {name} has {fault}, so it serves only in the pool.")
            else:
                parts.append((name, part))
        return [*parts, ("Pooled", pool)], pool

    def _window(self, sample: Sample) -> range:
        supported = suggest_window(sample.time, sample.event) or range(0)
        if self.months is None:
            return supported
        asked = checked(Settings, {"months": self.months}).month_grid
        return range(max(asked.start, supported.start), min(asked.stop, supported.stop))

    def _fault(self, sample: Sample) -> str:
        if not self._window(sample):
            within = f" in {self.months}" if self.months else ""
            return f"no month{within} with {ENOUGH} events before it and {ENOUGH} patients followed beyond it"
        if len(set(sample.patient[sample.event])) < self.folds:
            return f"fewer patients with an event than the {self.folds} folds"
        return ""

    def _fit_component(
        self, name: str, sample: Sample, terms: Ints, notices: list[str], report: Callable[[float], None]
    ) -> Component:
        design, sets, window = Design(sample.values, terms), sample.risk_sets(), self._window(sample)
        falling = np.geomspace(1, self.lambda_ratio, self.lambdas)
        grid = largest_penalty(design, sets) / np.array(self.alphas)[:, None] * falling
        iauc, out_of_fold = self._cross_validate(sample, terms, grid, window, report)
        # Of equal scores, take the strongest penalty.
        step, mix = divmod(int(iauc.T.argmax()), len(self.alphas))
        path = fit_path(design, sets, self.alphas[mix], grid[mix], tolerance=FINAL_TOLERANCE)
        notices += path.notices(step, f"The component {name}" if name else "The model")
        area = np.trapezoid(np.abs(path.coefficients), -falling, axis=0)
        tuning = Tuning(
            alpha=self.alphas[mix], penalty=grid[mix, step], months=window_text(window), iauc=iauc[mix, step]
        )
        component = penalised_component(design, path.coefficients[step], area, name=name, tuning=tuning)
        # The iAUC judges order alone, so the penalty that it picks can leave the risks far too alike.
        # The slope on the training rows is a ceiling, for when the folds' models kept next to nothing.
        slope = min(
            fmean(_slope(predictor, sets) for predictor in out_of_fold[:, mix, step]),
            _slope(component.predictor(sample.values), sets),
        )
        component = component.model_copy(update={"slope": max(slope, 0.0)})
        return component.with_baseline(sample, self.survival_months)

    def _cross_validate(
        self, sample: Sample, terms: Ints, grid: Floats, window: range, report: Callable[[float], None]
    ) -> tuple[Floats, Floats]:
        """Each α × λ's mean iAUC, and the out-of-fold predictions behind it: repeats × α × λ × rows."""
        from scoring.auc import TimeAuc  # predicting from a saved model needs no Numba

        def predict(out: Flags) -> Floats:
            training = sample.take(~out)
            design, sets = Design(training.values, terms), training.risk_sets()
            paths = [fit_path(design, sets, alpha, row) for alpha, row in zip(self.alphas, grid, strict=True)]
            return np.hstack([design.predict(sample.values[out], path.coefficients) for path in paths]).T

        folds = held_out(sample.patient, sample.event, self.folds, self.repeats, self.seed)
        auc = TimeAuc(sample.time, sample.event, month_times(window))
        pooled = np.empty((self.repeats, grid.size, len(sample.time)))
        for index, predictions in enumerate(in_parallel(predict, folds)):
            pooled[index // self.folds][:, folds[index]] = predictions
            report((index + 1) / len(folds))
        iauc = np.mean([auc.integrated(repeat) for repeat in pooled], axis=0)
        return iauc.reshape(grid.shape), pooled.reshape(self.repeats, *grid.shape, -1)

    def predict(self, X: pd.DataFrame) -> Floats:
        """The mean rank among the training patients, from 0 to 1. Higher means higher risk."""
        pairs = zip(self._predictors(X), self.state_.components, strict=True)
        total = sum(
            (_rank(predictor, component.quantiles) for predictor, component in pairs), np.zeros(len(X))
        )
        return total / len(self.state_.components)

    def importances(self) -> list[Importance]:
        """The chosen terms, most important first."""
        components, columns = self.state_.components, self.state_.preparation.columns
        sums: dict[tuple[int, ...], Floats] = {}
        for component in components:
            for effect in component.effects:
                share = np.array([effect.importance or 0, effect.coefficient]) / len(components)
                sums[effect.columns] = sums.get(effect.columns, 0) + share
        found = [
            Importance(tuple(columns[i].name for i in term), *both.tolist()) for term, both in sums.items()
        ]
        return sorted(found, key=lambda term: -term.importance)


def _slope(predictor: Floats, sets: RiskSets) -> float:
    """The Cox coefficient of a linear predictor: 1 if it is calibrated, and if none can be estimated."""
    if not (spread := predictor.std()):
        return 1.0
    fit = fit_cox(((predictor - predictor.mean()) / spread)[:, None], sets, np.zeros(1))
    return 1.0 if fit.unsettled[0] else float(fit.coefficients[0] / spread)


def _rank(predictor: Floats, quantiles: Sequence[float]) -> Floats:
    """Interpolated between the quantiles, and still rising beyond them, so that it makes no new ties."""
    knots, tie_of, ties = np.unique(quantiles, return_inverse=True, return_counts=True)
    if not len(knots):
        raise InputError("The saved ePCR model lacks its quantiles.")
    shares = np.bincount(tie_of, (np.arange(len(quantiles)) + 0.5) / len(quantiles)) / ties
    below, above = np.maximum(knots[0] - predictor, 0), np.maximum(predictor - knots[-1], 0)
    tails = (1 - shares[-1]) * above / (1 + above) - shares[0] * below / (1 + below)
    return np.interp(predictor, knots, shares) + tails
