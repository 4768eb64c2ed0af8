"""A fitted baseline, as the command line, the platform's worker and the risk calculator use it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import pandas as pd
from pydantic import ValidationError
from pydantic_core import from_json

from baselines.calculator import CalculatorFactor, Risk, describe, read_entries
from baselines.estimator import Estimator
from baselines.features import Features
from baselines.model_file import ModelFile
from baselines.registry import estimator_for
from baselines.saved import Saved
from baselines.terms import Factor
from baselines.training import frame_of, read_training
from scoring.data import Floats
from scoring.errors import InputError
from scoring.inputs.cells import is_missing
from scoring.inputs.limits import check_size
from scoring.inputs.outcomes import refuse_repeats
from scoring.inputs.problems import listed
from scoring.inputs.table import Table
from scoring.inputs.writing import csv_bytes
from scoring.progress import Progress, silent
from scoring.settings import checked

FORMAT = 1


class _SavedModel(Saved):
    format: int
    model: ModelFile
    features: Features
    state: dict[str, Any]
    notices: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Fitted:
    model: ModelFile
    estimator: Estimator

    @property
    def variables(self) -> tuple[str, ...]:
        return self.estimator.variables()

    @property
    def notices(self) -> tuple[str, ...]:
        """What was left out or assumed in fitting. Some models fit as they predict, so read this last."""
        return tuple(dict.fromkeys(self.estimator.notices_))

    def predictions_csv(self, table: Table) -> bytes:
        """A file that can be submitted, in the table's row order."""
        ids = table.column(self.model.id)
        ids.refuse(is_missing(ids), "has no id")
        refuse_repeats(ids)
        names = list(self.estimator.features_.names)
        X = frame_of(table, names)
        if X.columns.empty:
            raise InputError(
                f"The table has none of the model's features: {listed(names)}.", source=table.source
            )
        columns = self._predict(X)
        rows = zip(ids.cells, *(column.tolist() for column in columns.values()), strict=True)
        return csv_bytes([ids.name, *columns], rows)

    def prediction_notices(self, table: Table) -> list[str]:
        absent = [name for name in self.estimator.features_.names if name not in table]
        return [f"{table.source} has no column {name}, so it is a gap for every patient." for name in absent]

    def _predict(self, X: pd.DataFrame) -> dict[str, Floats]:
        estimator: Any = self.estimator
        if self.model.kind == "survival":
            curves = {f"survival{month}": alive for month, alive in estimator.predict_survival(X).items()}
            return {"score": estimator.predict(X), **curves}
        probabilities = estimator.predict_proba(X)
        if self.model.kind == "binary":
            return {"probability": probabilities[:, 1]}
        return dict(zip(self.model.classes, probabilities.T, strict=True))

    @property
    def gives_risk(self) -> bool:
        """False for a survival model without a baseline hazard: it can rank, but no more."""
        estimator: Any = self.estimator
        return self.model.kind != "survival" or bool(estimator.predicted_months())

    @property
    def factors(self) -> list[CalculatorFactor]:
        """What the calculator asks for: the factors that the model uses or requires."""
        mandatory = {self.estimator.features_[name].name for name in self.estimator.mandatory()}
        asked = mandatory | set(self.variables)
        return [
            describe(
                feature, self.model.factors.get(feature.name, Factor()), mandatory=feature.name in mandatory
            )
            for feature in self.estimator.features_
            if feature.name in asked
        ]

    def risk(self, values: Mapping[str, str]) -> list[Risk]:
        """One patient's risks: of each class, of the outcome, or of the event by each month."""
        if not self.gives_risk:
            raise InputError("This model has no baseline survival, so it ranks patients but gives no risk.")
        row = read_entries(
            [(self.estimator.features_[factor.name], factor) for factor in self.factors], values
        )
        found = {name: float(column[0]) for name, column in self._predict(row).items()}
        model, labels = self.model, self.model.labels
        if model.kind == "categories":
            return [Risk(labels.get(name, name), probability) for name, probability in found.items()]
        if model.kind == "binary":
            return [Risk(model.endpoint_label(model.settings.endpoint_classes), found["probability"])]
        event = labels.get(model.event, "Event")
        return [
            Risk(f"{event} within {name.removeprefix('survival')} months", 1 - alive)
            for name, alive in found.items()
            if name != "score"
        ]

    def to_json(self) -> str:
        """Coefficients and summaries only: no code, and no patient's row."""
        state = self.estimator.dump_state()
        saved = _SavedModel(
            format=FORMAT,
            model=self.model,
            features=self.estimator.features_,
            state=state,
            notices=self.notices,
        )
        return saved.model_dump_json(exclude_unset=True)

    @classmethod
    def from_json(cls, text: str | bytes, name: str = "") -> Self:
        check_size(len(text), name)
        try:
            data = from_json(text, allow_inf_nan=False)
        except (ValueError, TypeError) as error:
            raise InputError(f"This is not a saved model: {error}.", source=name) from error
        if not isinstance(data, dict) or data.get("format") != FORMAT:
            raise InputError(f"This is not a saved model of format {FORMAT}.", source=name)
        saved = checked(_SavedModel, data, source=name)
        estimator = estimator_for(saved.model)
        estimator.features_ = saved.features
        try:
            estimator.load_state(saved.state)
        except ValidationError as error:
            raise InputError(
                f"The saved model is damaged: {error.errors()[0]['msg']}.", source=name
            ) from error
        estimator.notices_ = list(saved.notices)
        return cls(saved.model, estimator)


def fit_model(model: ModelFile, table: Table | None, progress: Progress = silent) -> Fitted:
    """Fit on the training table alone. A published model needs none."""
    if not model.needs_training:
        return Fitted(model, estimator_for(model))
    if table is None:
        raise InputError(f"The method {model.method} needs training data.")
    training = read_training(model, table)
    return Fitted(training.model, estimator_for(training.model).fit(training.X, training.y, progress))
