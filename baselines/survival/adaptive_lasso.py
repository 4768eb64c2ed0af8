"""The Cox model under an adaptive LASSO, which penalises least what a ridge fit finds largest."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from baselines.model_file import SURVIVAL_MONTHS
from baselines.survival.base import Component, Sample, SurvivalEstimator, Tuning, penalised_component
from baselines.survival.design import Design, main_effects
from baselines.survival.path import FINAL_TOLERANCE, TUNING_TOLERANCE, Path, fit_path, largest_penalty
from baselines.survival.preparation import Preparation
from baselines.survival.risk_sets import RiskSets
from baselines.survival.tuning import held_out, in_parallel
from baselines.terms import Factor
from scoring.data import Flags, Floats
from scoring.progress import Progress

RIDGE_PENALTIES = np.geomspace(10, 0.003, 15)


class AdaptiveLassoCox(SurvivalEstimator):
    """Both penalties maximise the cross-validated partial likelihood. Each fold learns its own weights."""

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
        folds: int = 10,
        repeats: int = 3,
        lambdas: int = 30,
        lambda_ratio: float = 0.001,
        seed: int = 0,
    ) -> None:
        self.features = features
        self.required = required
        self.shapes = shapes
        self.factors = factors
        self.survival_months = survival_months
        self.cohort = cohort
        self.patient = patient
        self.folds = folds
        self.repeats = repeats
        self.lambdas = lambdas
        self.lambda_ratio = lambda_ratio
        self.seed = seed

    def _fit_components(
        self, sample: Sample, preparation: Preparation, notices: list[str], progress: Progress
    ) -> list[Component]:
        folds = held_out(sample.patient, sample.event, self.folds, self.repeats, self.seed)
        best_ridge = _best_step(
            sample,
            folds,
            lambda design, sets: fit_path(design, sets, 0, RIDGE_PENALTIES),
            lambda share: progress("Choosing the ridge penalty", share),
        )

        def weights(design: Design, sets: RiskSets, tolerance: float = TUNING_TOLERANCE) -> Floats:
            ridge = fit_path(design, sets, 0, RIDGE_PENALTIES[: best_ridge + 1], tolerance=tolerance)
            size = np.abs(ridge.coefficients[-1]) + 1e-12
            return size.max() / size

        design, sets = Design(sample.values, main_effects(sample.values.shape[1])), sample.risk_sets()
        final_weights = weights(design, sets, FINAL_TOLERANCE)
        penalties = largest_penalty(design, sets, final_weights) * np.geomspace(
            1, self.lambda_ratio, self.lambdas
        )
        best = _best_step(
            sample,
            folds,
            lambda design, sets: fit_path(design, sets, 1, penalties, weights=weights(design, sets)),
            lambda share: progress("Choosing the LASSO penalty", share),
        )
        path = fit_path(
            design, sets, 1, penalties[: best + 1], weights=final_weights, tolerance=FINAL_TOLERANCE
        )
        tuning = Tuning(alpha=1, penalty=penalties[best])
        component = penalised_component(design, path.coefficients[best], tuning=tuning)
        notices += path.notices(best, "The model")
        return [component.with_baseline(sample, self.survival_months)]


def _best_step(
    sample: Sample,
    folds: list[Flags],
    fit: Callable[[Design, RiskSets], Path],
    report: Callable[[float], None],
) -> int:
    """A fold scores the likelihood of all rows less that of its training rows, so no risk set is small."""
    everyone = sample.risk_sets()

    def gain(out: Flags) -> Floats:
        training = sample.take(~out)
        design, sets = Design(training.values, main_effects(training.values.shape[1])), training.risk_sets()
        predictors = design.predict(sample.values, fit(design, sets).coefficients)
        return everyone.log_likelihood(predictors) - sets.log_likelihood(predictors[~out])

    gains = []
    for result in in_parallel(gain, folds):
        gains.append(result)
        report(len(gains) / len(folds))
    return int(np.sum(gains, axis=0).argmax())
