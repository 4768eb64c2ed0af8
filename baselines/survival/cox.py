"""The plain Cox model."""

from collections.abc import Mapping, Sequence

import numpy as np

from baselines.model_file import SURVIVAL_MONTHS
from baselines.regression import PRIOR_SD
from baselines.standardised import Standardised
from baselines.survival.base import Component, Effect, Sample, SurvivalEstimator
from baselines.survival.efron import fit_cox
from baselines.survival.preparation import Preparation
from baselines.terms import Factor
from scoring.errors import InputError
from scoring.progress import Progress


class Cox(SurvivalEstimator):
    """Proportional hazards on main effects, with Efron's handling of ties."""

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
    ) -> None:
        self.features = features
        self.required = required
        self.shapes = shapes
        self.factors = factors
        self.survival_months = survival_months
        self.cohort = cohort
        self.patient = patient

    def _fit_components(
        self, sample: Sample, preparation: Preparation, notices: list[str], progress: Progress
    ) -> list[Component]:
        sets = sample.risk_sets()
        # Patients censored before the first event are in no risk set.
        independent = Standardised(sample.values[sets.first[0] :].T).independent()
        for index in np.flatnonzero(~independent):
            notices.append(
                f"{preparation.columns[index].name} follows from other columns, so it is left out."
            )
        kept = np.flatnonzero(independent)
        columns = [preparation.columns[index] for index in kept]
        if not 0 < len(kept) < sample.event.sum():
            raise InputError(
                f"A Cox model cannot estimate {len(kept)} coefficients from {sample.event.sum()} events. "
                "Name fewer features, or use adaptive-lasso-cox or epcr."
            )

        centre = sample.values.mean(axis=0)
        values = (sample.values - centre)[:, kept]
        prior = (
            np.array([1 / column.scale if column.is_indicator else 2 for column in columns]) ** 2
            / PRIOR_SD**2
        )
        shrunk = np.zeros(len(kept), bool)
        while (fit := fit_cox(values, sets, prior * shrunk)).unsettled.any():
            if not (fit.unsettled & ~shrunk).any():
                names = ", ".join(columns[index].name for index in np.flatnonzero(fit.unsettled))
                raise InputError(
                    f"The Cox model does not converge in {names}. Look for extreme values there."
                )
            shrunk |= fit.unsettled
        for index in np.flatnonzero(shrunk):
            notices.append(
                f"{columns[index].name} has no finite hazard ratio (a group without events, say), "
                "so a weak prior holds its coefficient."
            )
        repeated = len(set(sample.patient)) < len(sample.patient)
        if repeated:
            notices.append("Some patients have several rows, so standard errors are not given.")
        effects = tuple(
            Effect(columns=(index,), coefficient=coefficient, standard_error=None if held else error)
            for index, coefficient, error, held in zip(
                kept.tolist(), fit.coefficients, fit.standard_errors, shrunk | repeated, strict=True
            )
        )
        return [
            Component(centre=centre.tolist(), effects=effects).with_baseline(sample, self.survival_months)
        ]
