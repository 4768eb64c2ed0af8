"""The scikit-learn-style estimator, and its saved form."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import Any, Self

import numpy as np
import pandas as pd

from baselines.columns import FrameReader, group_labels
from baselines.estimator import Classifier, Coefficient
from baselines.features import Features
from baselines.logistic.equation import Equation, Pattern, Sample, column_names
from baselines.logistic.strategies import (
    PER_PATTERN,
    Equations,
    Lookup,
    Options,
    check_numbers,
    encode,
    fit_strategy,
    predict_risks,
)
from baselines.model_file import Missing, ModelFile, Shape
from baselines.regression import class_indices, notifier
from baselines.saved import Saved
from baselines.terms import Factor
from scoring.data import Floats
from scoring.errors import InputError, TooLargeError
from scoring.progress import Progress, silent
from scoring.settings import checked
from scoring.threads import one_thread

MAX_SAVED_OPTIONAL = 12
"""A saved fit holds no patients, so it needs a model for every pattern of gaps: 4,096 for twelve."""


class _State(Saved):
    equations: tuple[Equation, ...]
    by_pattern: tuple[tuple[int, ...], ...]
    """For each of `Logistic._patterns`, the equations to average."""


class Logistic(Classifier):
    """Logistic regression of a 0/1 outcome. The parameters are the model file's keys."""

    def __init__(
        self,
        features: Sequence[str] = (),
        *,
        required: Sequence[str] = (),
        shapes: Mapping[str, Shape] | None = None,
        missing: Missing = "available-cases",
        cuts: Mapping[str, Sequence[float]] | None = None,
        imputations: int = 30,
        factors: Mapping[str, Factor] | None = None,
        cohort: str | None = None,
        year: str | None = None,
        patient: str | None = None,
        seed: int = 0,
    ) -> None:
        self.features = features
        self.required = required
        self.shapes = shapes
        self.missing = missing
        self.cuts = cuts
        self.imputations = imputations
        self.factors = factors
        self.cohort = cohort
        self.year = year
        self.patient = patient
        self.seed = seed

    def fit(self, X: pd.DataFrame, y: Any, progress: Progress = silent) -> Self:
        """Patterns with gaps are fitted when first predicted, and may then add to `notices_`."""
        sample, options = self.prepare(X, y)
        cohorts = group_labels(X, self.cohort) if self.cohort and self.missing == "cohort-ensemble" else None
        with one_thread():
            self._equations: Equations = fit_strategy(self.missing, sample, cohorts, options, progress)
            self._equations(self._complete)
        progress("Fitting", 1)
        return self

    def prepare(self, X: pd.DataFrame, y: Any) -> tuple[Sample, Options]:
        """Check parameters and data, and learn each column's type. Studies start from here."""
        model, columns = self._model(self.feature_names(X)), FrameReader(X)
        self.features_ = Features.learn(columns, model.features, model.factors)
        self.classes_ = np.arange(2)
        self._required, self._shapes = model.required, model.shapes
        check_numbers(self.features_, model.shapes, model.cuts)
        notices: list[str] = []
        self.notices_ = notices
        values = encode(self.features_, columns, model.required, model.shapes)
        labels = class_indices(y, len(X), ("0", "1"))
        sample = Sample(
            values, labels, self.features_.items, model.shapes, notifier(notices), self.patient_numbers(X)
        )
        return sample, Options(model.required, model.cuts, model.imputations, model.seed)

    def predict_proba(self, X: pd.DataFrame) -> Floats:
        values = encode(self.features_, X, self._required, self._shapes)
        with one_thread():
            risks = predict_risks(self._equations, values)
        return np.column_stack([1 - risks, risks])

    def mandatory(self) -> tuple[str, ...]:
        return self._required

    def coefficients(self) -> list[Coefficient]:
        """Of the model, or each cohort's, for a patient without gaps."""
        return [
            Coefficient(equation.cohort, term, estimate, error or None)
            for equation in self._equations(self._complete)
            for term, estimate, error in zip(
                ["Intercept", *column_names(self.features_.items, equation.bases, equation.pairs)],
                equation.coefficients,
                equation.standard_errors,
                strict=True,
            )
        ]

    def dump_state(self) -> dict[str, Any]:
        places: dict[Equation, int] = {}
        with one_thread():
            by_pattern = [
                [places.setdefault(equation, len(places)) for equation in self._equations(pattern)]
                for pattern in self._patterns()
            ]
        state = _State(equations=tuple(places), by_pattern=by_pattern)
        return state.model_dump(mode="json", exclude_defaults=True)

    def load_state(self, state: dict[str, Any]) -> None:
        model = self._model(self.features_.names)
        self.classes_ = np.arange(2)
        self._required, self._shapes = model.required, model.shapes
        saved, patterns = checked(_State, state), list(self._patterns())
        if len(saved.by_pattern) != len(patterns) or not all(
            places
            and all(
                0 <= at < len(saved.equations) and self._suits(saved.equations[at], pattern) for at in places
            )
            for pattern, places in zip(patterns, saved.by_pattern, strict=True)
        ):
            raise InputError("The saved equations do not cover the model's patterns of gaps.")
        chosen = [[saved.equations[at] for at in places] for places in saved.by_pattern]
        self._equations = Lookup(dict(zip(patterns, chosen, strict=True)))

    def _suits(self, equation: Equation, pattern: Pattern) -> bool:
        return all(
            basis.feature in (self._complete if basis.fill is not None else pattern)
            for basis in equation.bases
        )

    def _model(self, names: Iterable[str]) -> ModelFile:
        """The parameters, checked and respelt by the model file's rules."""
        keys = ModelFile.model_fields  # `get_params` would inspect the signature at every fit.
        given = {key: value for key, value in vars(self).items() if key in keys and value is not None}
        return checked(ModelFile, given | {"method": "logistic", "features": tuple(names)})

    @property
    def _complete(self) -> Pattern:
        return tuple(range(len(self.features_)))

    def _patterns(self) -> Iterator[Pattern]:
        """Every pattern that needs equations of its own, the sparsest first."""
        optional = [name not in self._required for name in self.features_.names]
        per_pattern = self.missing in PER_PATTERN
        if per_pattern and sum(optional) > MAX_SAVED_OPTIONAL:
            raise TooLargeError(
                f"A saved {self.missing} model can have {MAX_SAVED_OPTIONAL} optional predictors, not "
                f"{sum(optional)}. List more under required, or choose the indicator or imputation strategy."
            )
        for known in product(*((not free, True)[: 1 + (free and per_pattern)] for free in optional)):
            yield tuple(at for at, present in enumerate(known) if present)
