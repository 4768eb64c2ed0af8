"""The strategies that fit a model to each pattern of known predictors. Each fit is made once."""

import numpy as np

from baselines.logistic.equation import MEASURED_SHARE, Equation, Pattern, Sample, fit_equation
from baselines.logistic.shapes import learn_bases
from baselines.logistic.stepwise import select
from scoring.data import Texts
from scoring.errors import InputError


class AvailableCases:
    """Main effects, on the rows that have them all."""

    def __init__(self, sample: Sample) -> None:
        self.sample = sample
        self._fitted: dict[Pattern, Equation] = {}

    def __call__(self, pattern: Pattern) -> list[Equation]:
        """The equations whose risks are averaged for a patient with these predictors."""
        return [self.equation(pattern)]

    def equation(self, pattern: Pattern) -> Equation:
        if pattern not in self._fitted:
            usable = self._usable(pattern)
            if usable == pattern:
                known = self.sample.known(pattern)
                rows = self.sample if known.all() else self.sample.take(known)
                self._fitted[pattern] = self._fit(rows, pattern)
            else:
                self._fitted[pattern] = self.equation(usable)
        return self._fitted[pattern]

    def _fit(self, rows: Sample, pattern: Pattern) -> Equation:
        return fit_equation(rows, learn_bases(rows, pattern))

    def _usable(self, pattern: Pattern) -> Pattern:
        """The pattern, less its scarcest predictor if their gaps leave too few rows to fit."""
        if self.sample.supports(pattern):
            return pattern
        gaps = {feature: np.isnan(self.sample.values[feature]).sum() for feature in pattern}
        smaller = {at: tuple(other for other in pattern if other != at) for at in pattern if gaps[at]}
        if not smaller:
            return pattern
        scarcest = max(smaller, key=lambda at: (self.sample.known(smaller[at]).sum(), gaps[at]))
        name = self.sample.features[scarcest].name
        self.sample.notify(
            f"Too few rows have {name} beside the other predictors, so some models leave it out."
        )
        return smaller[scarcest]


class IterativeBic(AvailableCases):
    """When selection drops a predictor, start again without it, on the rows that this frees."""

    def _fit(self, rows: Sample, pattern: Pattern) -> Equation:
        bases = learn_bases(rows, pattern)
        kept, pairs = select(rows, bases)
        if len(kept) < len(pattern):
            return self.equation(tuple(pattern[at] for at in kept))
        return fit_equation(rows, bases, pairs)


class CohortEnsemble:
    """A model for each cohort, on the predictors that the patient has and the cohort measured."""

    def __init__(self, sample: Sample, cohorts: Texts) -> None:
        self._members = {}
        for name in np.unique(cohorts):
            rows = sample.of_cohort(name, cohorts == name)
            if rows.supports(()):
                self._members[name] = (_Member(rows, name), set(rows.measured()))
            else:
                sample.notify(f"The cohort {name} has only one outcome, so the ensemble leaves it out.")
        if not self._members:
            raise InputError("No cohort has both outcomes, so there is no model to average.")
        for at, feature in enumerate(sample.features):
            if not any(at in measured for _, measured in self._members.values()):
                sample.notify(
                    f"No cohort has {feature.name} in {MEASURED_SHARE:.0%} of its rows, so no model uses it."
                )

    def __call__(self, pattern: Pattern) -> list[Equation]:
        return [
            member.equation(tuple(feature for feature in pattern if feature in measured))
            for member, measured in self._members.values()
        ]


class _Member(AvailableCases):
    def __init__(self, sample: Sample, cohort: str) -> None:
        super().__init__(sample)
        self.cohort = cohort

    def _fit(self, rows: Sample, pattern: Pattern) -> Equation:
        return super()._fit(rows, pattern).model_copy(update={"cohort": self.cohort})
