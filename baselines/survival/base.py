"""What the fitted survival models share: their input, their saved form, and their predictions."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeFloat, NonNegativeInt, model_validator
from sklearn.utils.validation import check_is_fitted

from baselines.columns import FrameReader, group_labels, refuse
from baselines.estimator import Coefficient, Estimator
from baselines.features import Features
from baselines.model_file import TUNING_KEYS, ModelFile
from baselines.saved import Saved
from baselines.survival.design import Design
from baselines.survival.preparation import Preparation
from baselines.survival.risk_sets import RiskSets
from baselines.terms import Factor
from scoring.data import DAYS_PER_MONTH, Flags, Floats, Ints, Texts
from scoring.errors import InputError
from scoring.progress import Progress, silent
from scoring.settings import checked
from scoring.threads import one_thread


@dataclass(frozen=True)
class Sample:
    """Prepared training rows, in rising order of time."""

    values: Floats
    time: Floats
    event: Flags
    patient: Ints
    cohort: Texts

    def take(self, rows: Flags | Ints) -> "Sample":
        return Sample(
            self.values[rows], self.time[rows], self.event[rows], self.patient[rows], self.cohort[rows]
        )

    def risk_sets(self) -> RiskSets:
        return RiskSets(self.time, self.event)


class Effect(Saved):
    """The coefficient of a prepared column, or of a product of two, each less its component's centre."""

    columns: tuple[NonNegativeInt, ...] = Field(min_length=1, max_length=2)
    coefficient: float
    standard_error: float | None = None
    importance: float | None = None


class Tuning(Saved):
    alpha: float
    penalty: float
    months: str | None = None
    iauc: float | None = None


class Component(Saved):
    """One proportional-hazards model."""

    name: str = ""
    centre: tuple[float, ...]
    effects: tuple[Effect, ...]
    offset: float = 0
    slope: NonNegativeFloat = 1
    """Predicted survival uses the linear predictor times this."""
    hazard: dict[int, NonNegativeFloat] = {}
    """Cumulative, by month, where the linear predictor is zero."""
    tuning: Tuning | None = None
    quantiles: tuple[float, ...] = ()
    """ePCR: of the linear predictor in training."""

    def predictor(self, values: Floats) -> Floats:
        # Term by term, so that equal patients get equal scores whichever rows stand beside them.
        centred = np.ascontiguousarray((values - self.centre).T)
        total = np.full(len(values), self.offset, float)
        for effect in self.effects:
            total += effect.coefficient * centred[list(effect.columns)].prod(axis=0)
        return total

    def with_baseline(self, sample: Sample, months: Sequence[int]) -> Self:
        """Add the hazard at those months that follow-up reaches."""
        reached = [month for month in sorted(months) if month * DAYS_PER_MONTH <= sample.time[-1]]
        hazard = sample.risk_sets().cumulative_hazard(
            self.slope * self.predictor(sample.values), np.array(reached) * DAYS_PER_MONTH
        )
        return self.model_copy(update={"hazard": dict(zip(reached, hazard.tolist(), strict=True))})


def penalised_component(
    design: Design, beta: Floats, importance: Floats | None = None, **rest: Any
) -> Component:
    """A component from the coefficients of standardised terms."""
    slopes = beta * design.scale
    effects = tuple(
        Effect(
            columns=[column for column in design.terms[:, term].tolist() if column >= 0],
            coefficient=slopes[term],
            importance=None if importance is None else importance[term],
        )
        for term in np.flatnonzero(beta)
    )
    return Component(centre=design.centre.tolist(), effects=effects, offset=-slopes @ design.mean, **rest)


class SurvivalState(Saved):
    preparation: Preparation
    components: tuple[Component, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _check(self) -> Self:
        count = len(self.preparation.columns)
        for component in self.components:
            if len(component.centre) != count or any(
                max(each.columns) >= count for each in component.effects
            ):
                raise ValueError("a component does not match the columns")
        return self


class SurvivalEstimator(Estimator):
    """`y` is a structured array of event and time in days, as in scikit-survival; see `survival_target`."""

    max_columns: ClassVar[int] = 1000
    required: Sequence[str]
    shapes: Mapping[str, str] | None
    factors: Mapping[str, Factor] | None
    survival_months: Sequence[int]
    cohort: str | None
    patient: str | None

    @abstractmethod
    def _fit_components(
        self, sample: Sample, preparation: Preparation, notices: list[str], progress: Progress
    ) -> list[Component]: ...

    def fit(self, X: pd.DataFrame, y: Any, progress: Progress = silent) -> Self:
        with one_thread():
            self._fit(X, y, progress)
        return self

    def _fit(self, X: pd.DataFrame, y: Any, progress: Progress) -> None:
        tuning = {key: value for key, value in self.get_params().items() if key in TUNING_KEYS}
        checked(ModelFile, {"method": "epcr", "survival_months": self.survival_months, **tuning})
        time, event = _read_target(X, y)
        progress("Preparing the features", 0)
        columns = FrameReader(X)
        self.features_ = Features.learn(columns, self.feature_names(X), self.factors)
        patient = np.arange(len(X))
        if self.patient:
            patient = np.unique(group_labels(X, self.patient), return_inverse=True)[1]
        cohort = group_labels(X, self.cohort) if self.cohort else np.full(len(X), "", object)
        preparation, notices = Preparation.learn(
            self.features_,
            columns,
            patient,
            required=self.required,
            shapes=self.shapes or {},
            max_columns=self.max_columns,
        )
        sample = Sample(preparation.apply(self.features_, columns), time, event, patient, cohort)
        components = self._fit_components(
            sample.take(np.argsort(time, kind="stable")), preparation, notices, progress
        )
        self.state_ = SurvivalState(preparation=preparation, components=tuple(components))
        if beyond := sorted(set(self.survival_months) - set(self.predicted_months())):
            shortest = min(components, key=lambda component: len(component.hazard))
            notices.append(
                f"Follow-up in {shortest.name or 'the training data'} ends before month {beyond[0]}, "
                "so survival is not predicted from then on."
            )
        self.notices_ = notices

    def _predictors(self, X: pd.DataFrame) -> list[Floats]:
        check_is_fitted(self, "state_")
        values = self.state_.preparation.apply(self.features_, X)
        with np.errstate(over="ignore", invalid="ignore"):
            predictors = [component.predictor(values) for component in self.state_.components]
            unusable = ~np.isfinite(np.sum(predictors, axis=0))
        if unusable.any():
            raise InputError(
                f"Row {X.index[unusable.argmax()]} holds values too large for the model.",
                source=X.attrs.get("source", ""),
            )
        return predictors

    def predict(self, X: pd.DataFrame) -> Floats:
        """The log hazard ratio against the average training patient. Higher means higher risk."""
        return self._predictors(X)[0]

    def predicted_months(self) -> list[int]:
        return sorted(set.intersection(*(set(component.hazard) for component in self.state_.components)))

    def predict_survival(self, X: pd.DataFrame) -> dict[int, Floats]:
        """By month, the probability of being free of the event."""
        pairs = zip(self._predictors(X), self.state_.components, strict=True)
        parts = [(part, np.exp(np.minimum(part.slope * predictor, 500))) for predictor, part in pairs]
        return {
            month: np.add.reduce(
                [np.exp(-part.hazard[month] * risk) / len(parts) for part, risk in parts]
            ).clip(0, 1)
            for month in self.predicted_months()
        }

    def score(self, X: pd.DataFrame, y: Any) -> float:
        """Harrell's C-index."""
        from scoring.survival.concordance import concordance  # loads Numba

        return concordance(*_read_target(X, y), self.predict(X))

    def variables(self) -> tuple[str, ...]:
        columns = self.state_.preparation.columns
        used = {
            columns[column].feature
            for component in self.state_.components
            for effect in component.effects
            if effect.coefficient
            for column in effect.columns
        }
        return tuple(self.features_.names[feature] for feature in sorted(used))

    def mandatory(self) -> tuple[str, ...]:
        return self.state_.preparation.required

    def coefficients(self) -> list[Coefficient]:
        """Log hazard ratios per unit of the original columns; a product is of centred columns."""
        rows = []
        for component in self.state_.components:
            for effect in component.effects:
                columns = [self.state_.preparation.columns[column] for column in effect.columns]
                scale = float(np.prod([column.scale for column in columns]))
                error = None if effect.standard_error is None else effect.standard_error / scale
                if effect.coefficient:
                    name = " × ".join(column.name for column in columns)
                    rows.append(Coefficient(component.name, name, effect.coefficient / scale, error))
        return rows

    def dump_state(self) -> dict[str, Any]:
        return self.state_.model_dump(mode="json", exclude_defaults=True)

    def load_state(self, state: dict[str, Any]) -> None:
        self.state_ = SurvivalState.model_validate(state)
        self.state_.preparation.check_against(self.features_)


def _read_target(X: pd.DataFrame, y: Any) -> tuple[Floats, Flags]:
    if not isinstance(X, pd.DataFrame):
        raise InputError("Give X as a pandas DataFrame: features are found by name.")
    names = list(getattr(getattr(y, "dtype", None), "names", None) or ())
    if len(names) != 2 or y.dtype[0] != np.bool_ or y.shape != (len(X),):
        raise InputError("Give y as survival_target(time, event), with one entry for each row of X.")
    event, time = y[names[0]], y[names[1]].astype(float)
    refuse(X, "the time", ~(np.isfinite(time) & (time >= 0)), "is missing or negative")
    if not event.any():
        raise InputError("No patient in the training data had the event.", source=X.attrs.get("source", ""))
    return time, event
