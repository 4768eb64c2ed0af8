"""Recalibration: a multinomial regression on an existing model's log relative risks."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd

from baselines.columns import refuse
from baselines.estimator import Classifier, Coefficient
from baselines.features import Feature, Features
from baselines.model_file import ModelFile
from baselines.published import Published
from baselines.regression import Notify, class_indices, notifier, regress
from baselines.saved import Saved
from baselines.standardised import Standardised
from scoring.data import Floats, Ints
from scoring.errors import InputError
from scoring.logistic import class_probabilities
from scoring.progress import Progress, silent
from scoring.settings import checked
from scoring.threads import one_thread

ROUNDING = 0.005
"""How far rounding to two decimals can move each class's probability."""


class Correction(Saved):
    """For each class but the first: an intercept, then a slope for each log relative risk."""

    coefficients: tuple[tuple[float, ...], ...]
    standard_errors: tuple[tuple[float, ...], ...]

    @classmethod
    def fit(
        cls, probabilities: Floats, y: Any, classes: Sequence[str], notify: Notify, patient: Ints | None
    ) -> Self:
        labels: Ints = class_indices(y, len(probabilities), classes)
        fit = regress(
            Standardised(_log_relative_risks(probabilities).T),
            term_names(classes)[1:],
            labels,
            notify,
            len(classes),
            patient,
        )
        return cls(coefficients=fit.coefficients.tolist(), standard_errors=fit.standard_errors.tolist())

    def apply(self, probabilities: Floats) -> Floats:
        design = np.column_stack([np.ones(len(probabilities)), _log_relative_risks(probabilities)])
        return class_probabilities(design, np.array(self.coefficients))

    def rows(self, classes: Sequence[str]) -> list[Coefficient]:
        return [
            Coefficient(name if len(classes) > 2 else "", term, estimate, error or None)
            for name, *numbers in zip(classes[1:], self.coefficients, self.standard_errors, strict=True)
            for term, estimate, error in zip(term_names(classes), *numbers, strict=True)
        ]


def term_names(classes: Sequence[str]) -> list[str]:
    return ["Intercept", *(f"log(P({name}) / P({classes[0]}))" for name in classes[1:])]


def _log_relative_risks(probabilities: Floats) -> Floats:
    logs = np.log(np.maximum(probabilities, np.finfo(float).tiny))
    return logs[:, 1:] - logs[:, :1]


class Recalibrated(Classifier):
    """Tailors an existing model to the training rows.

    That model is either `features`, its probability columns in the order of `classes` (one column for a
    binary outcome), or `published`, a model file with its terms, so that predictions need only risk factors.
    """

    def __init__(
        self,
        features: Sequence[str] = (),
        *,
        classes: Sequence[str] = (),
        published: ModelFile | None = None,
        patient: str | None = None,
    ) -> None:
        self.features = features
        self.classes = classes
        self.published = published
        self.patient = patient

    @classmethod
    def from_model(cls, model: ModelFile) -> Self:
        return cls(
            model.features,
            classes=model.classes,
            published=model if model.terms else None,
            patient=model.patient,
        )

    @property
    def class_names(self) -> Sequence[str]:
        columns = self.features if len(self.features) > 1 else ()
        return self.classes or (self.published.classes if self.published else columns) or ("0", "1")

    def fit(self, X: pd.DataFrame, y: Any, progress: Progress = silent) -> Self:
        notices: list[str] = []
        with one_thread():
            self._correction = Correction.fit(
                self.existing(X), y, self.class_names, notifier(notices), self.patient_numbers(X)
            )
        self.notices_ = notices
        progress("Fitting", 1)
        return self

    def existing(self, X: pd.DataFrame) -> Floats:
        """The existing model's probabilities, rows × classes. This needs no fit."""
        self._set_up()
        return self._existing(X)

    def _existing(self, X: pd.DataFrame) -> Floats:
        if self._published:
            return self._published.predict_proba(X)
        given = self.features_.encode(X, required=self.features_.names)
        for name, column in zip(self.features_.names, given.T, strict=True):
            refuse(X, name, (column == 0) | (column == 1), "has no log odds, being exactly 0 or 1")
        if given.shape[1] == 1:
            return np.column_stack([1 - given, given])
        totals = given.sum(axis=1, keepdims=True)
        is_off = np.abs(totals[:, 0] - 1) > ROUNDING * given.shape[1] + 1e-9
        refuse(X, " + ".join(self.features_.names), is_off, "is not 1")
        return given / totals

    def _set_up(self) -> None:
        self.classes_ = np.arange(len(self.class_names))
        self._published = Published.from_model(self.published) if self.published else None
        if self._published:
            self.features_ = self._published.features_
        elif max(len(self.features), 2) != len(self.class_names) or not self.features:
            raise InputError("The features must be the existing model's probability columns, one a class.")
        else:
            self.features_ = Features(items=tuple(Feature(name=name, range=(0, 1)) for name in self.features))

    def predict_proba(self, X: pd.DataFrame) -> Floats:
        return self._correction.apply(self._existing(X))

    def mandatory(self) -> tuple[str, ...]:
        return self._published.mandatory() if self._published else tuple(self.features)

    def coefficients(self) -> list[Coefficient]:
        return self._correction.rows(self.class_names)

    def dump_state(self) -> dict[str, Any]:
        return self._correction.model_dump(mode="json")

    def load_state(self, state: dict[str, Any]) -> None:
        self._set_up()
        self._correction = checked(Correction, state)
        classes = len(self.class_names)
        for table in (self._correction.coefficients, self._correction.standard_errors):
            if [len(row) for row in table] != [classes] * (classes - 1):
                raise InputError(
                    f"A recalibration of {classes} classes has {classes * (classes - 1)} coefficients."
                )
