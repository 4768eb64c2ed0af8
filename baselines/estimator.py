"""What every baseline has in common: scikit-learn's conventions, and a fit that is plain data."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin

from baselines.columns import group_labels
from baselines.features import Features
from baselines.model_file import ModelFile
from scoring.data import Floats, Ints, repeated_patients
from scoring.progress import Progress, silent


@dataclass(frozen=True)
class Coefficient:
    model: str
    """Which component, class or pattern of gaps; empty if there is only one."""
    term: str
    estimate: float
    standard_error: float | None = None


class Estimator(BaseEstimator, ABC):
    """Parameters are named as in the model file. `X` is a DataFrame, of numbers or of text."""

    features_: Features
    notices_: Sequence[str] = ()

    @classmethod
    def from_model(cls, model: ModelFile) -> Self:
        shared = [name for name in cls._get_param_names() if name in ModelFile.model_fields]
        return cls(**{name: value for name in shared if (value := getattr(model, name)) is not None})

    @abstractmethod
    def fit(self, X: pd.DataFrame, y: Any, progress: Progress = silent) -> Self: ...

    @abstractmethod
    def dump_state(self) -> dict[str, Any]:
        """What was learned, besides `features_`, as JSON data without any patient's row."""

    @abstractmethod
    def load_state(self, state: dict[str, Any]) -> None: ...

    def mandatory(self) -> tuple[str, ...]:
        """The factors without which there is no prediction."""
        return tuple(getattr(self, "required", ()))

    def variables(self) -> tuple[str, ...]:
        """The features that predictions rest on."""
        return self.features_.names

    def coefficients(self) -> list[Coefficient]:
        return []

    def feature_names(self, X: pd.DataFrame) -> list[str]:
        """The features that were named or, failing that, every column without another role."""
        if named := list(getattr(self, "features", None) or ()):
            return named
        roles = {(getattr(self, role, None) or "").casefold() for role in ("cohort", "patient", "year")}
        return [str(name) for name in X.columns if str(name).casefold() not in roles]

    def patient_numbers(self, X: pd.DataFrame) -> Ints | None:
        """Each row's patient, where a column names them and some have several rows."""
        name = getattr(self, "patient", None)
        return repeated_patients(group_labels(X, name)) if name else None


class Classifier(ClassifierMixin, Estimator):
    """`y` holds 0 and 1, or each class's position in `classes`."""

    @abstractmethod
    def predict_proba(self, X: pd.DataFrame) -> Floats:
        """Rows × classes."""

    def predict(self, X: pd.DataFrame) -> Any:
        return self.predict_proba(X).argmax(axis=1)
