"""A model from the literature, computed from its printed coefficients."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import softmax

from baselines.columns import refuse
from baselines.estimator import Coefficient, Estimator
from baselines.features import Feature, Features
from baselines.model_file import ModelFile
from baselines.terms import Equation, Factor, Term
from scoring.data import Floats, Ints
from scoring.errors import InputError
from scoring.progress import Progress, silent

LOGS = {"log": np.log, "log2": np.log2, "log10": np.log10}


class Published(Estimator):
    """It learns nothing, so `fit` needs no data.

    A gap takes its factor's `fill`. Each patient then gets the equation with the most columns
    among those that need nothing still unknown.
    """

    def __init__(self, model: ModelFile) -> None:
        self.model = model

    @classmethod
    def from_model(cls, model: ModelFile) -> Self:
        return cls(model).fit()

    def fit(self, X: pd.DataFrame | None = None, y: Any = None, progress: Progress = silent) -> Self:
        terms = [term for equation in self.model.equations for term in equation.terms]
        names = self.model.predictors
        self.position_ = {name.casefold(): index for index, name in enumerate(names)}
        factors = [self.model.factors.get(name, Factor()) for name in names]
        self.features_ = Features(
            items=tuple(_declared(name, factor, terms) for name, factor in zip(names, factors, strict=True))
        )
        fills = pd.DataFrame([[factor.fill for factor in factors]], columns=self.features_.names)
        self.fills_ = np.full(len(factors), np.nan)
        for index, feature in enumerate(self.features_):
            try:
                if factors[index].fill is not None:
                    self.fills_[index] = feature.encode(fills)[0]
            except InputError as error:
                raise InputError(f"The fill of {feature.name} is not a value that it can take.") from error
        return self

    def _positions(self, names: Iterable[str]) -> list[int]:
        return [self.position_[name.casefold()] for name in names]

    def mandatory(self) -> tuple[str, ...]:
        in_all = set.intersection(*(set(self._positions(part.variables)) for part in self.model.equations))
        return tuple(
            name
            for index, name in enumerate(self.features_.names)
            if name in self.model.required or (index in in_all and np.isnan(self.fills_[index]))
        )

    def _predictors(self, X: pd.DataFrame) -> tuple[Floats, Ints]:
        """Rows × linear predictors, and the equation that each row got."""
        values = self.features_.encode(X, required=self.mandatory())
        values = np.where(np.isnan(values), self.fills_, values)
        equations = self.model.equations
        predictors = np.zeros((len(X), max(len(self.model.classes) - 1, 1)))
        chosen = np.full(len(X), -1)
        for index in sorted(range(len(equations)), key=lambda index: -len(equations[index].variables)):
            rows = (chosen < 0) & ~np.isnan(values[:, self._positions(equations[index].variables)]).any(
                axis=1
            )
            if rows.any():
                chosen[rows] = index
                predictors[rows] = self._evaluate(equations[index], values[rows], X[rows])
        if (chosen < 0).any():
            gaps = np.isnan(values)
            first = gaps[chosen.argmin()]
            names = ", ".join(name for name, gap in zip(self.features_.names, first, strict=True) if gap)
            refuse(
                X,
                names,
                np.asarray((gaps == first).all(axis=1)),
                "cannot all be missing: no submodel does without them",
            )
        return predictors, chosen

    def _evaluate(self, equation: Equation, values: Floats, X: pd.DataFrame) -> Floats:
        total = np.zeros((len(values), 1)) + (equation.intercept or 0.0)
        for term in equation.terms:
            with np.errstate(all="ignore"):
                total = total + self._quantity(term, values, X)[:, None] * term.effects
                unusable = ~np.isfinite(total.sum(axis=1))
            refuse(X, term.column[0], unusable, "has a value that its term cannot take")
        return total

    def _quantity(self, term: Term, values: Floats, X: pd.DataFrame) -> Floats:
        positions = self._positions(term.column)
        value, feature = values[:, positions].max(axis=1), self.features_.items[positions[0]]
        if term.level is not None:
            value = value == feature.level_index(term.level)
        elif term.above is not None:
            value = value > term.above
        elif term.at_least is not None:
            value = value >= term.at_least
        else:
            value = value if term.floor is None else np.maximum(value, term.floor)
            value = (value + term.add) / term.per
            if term.transform in LOGS:
                refuse(
                    X, feature.name, value <= 0, f"must be above {0 - term.add:g}, because its log is taken"
                )
                value = LOGS[term.transform](value)
            value = value**term.power
        return value * ~values[:, self._positions(term.unless)].any(axis=1) - term.centre

    def predict(self, X: pd.DataFrame) -> Any:
        """The likeliest class or, for survival, a score that rises with the risk."""
        if self.model.kind != "survival":
            return self.predict_proba(X).argmax(axis=1)
        predictors, chosen = self._predictors(X)
        if not self.model.submodels:
            return predictors[:, 0]
        # Submodels have baselines of their own: only the hazard puts them on one scale.
        return predictors[:, 0] + np.log(self._hazard(self.predicted_months()[-1])[chosen])

    def predict_proba(self, X: pd.DataFrame) -> Floats:
        if self.model.kind == "survival":
            raise AttributeError("A survival model has predict and predict_survival, not predict_proba.")
        predictors = np.column_stack([np.zeros(len(X)), self._predictors(X)[0]])
        return softmax(predictors, axis=1)

    def _hazard(self, month: int) -> Floats:
        return -np.log([equation.baseline_survival[month] for equation in self.model.equations])

    def predicted_months(self) -> list[int]:
        return sorted(self.model.baseline_survival)

    def predict_survival(self, X: pd.DataFrame) -> dict[int, Floats]:
        predictors, chosen = self._predictors(X)
        risk = np.exp(np.minimum(predictors[:, 0], 500))
        return {month: np.exp(-self._hazard(month)[chosen] * risk) for month in self.predicted_months()}

    def coefficients(self) -> list[Coefficient]:
        rows = []
        for number, equation in enumerate(self.model.equations):
            for index, label in enumerate(self.model.classes[1:] or [""]):
                name = ", ".join(filter(None, [f"submodel {number}" if number else "", label]))
                if equation.intercept:
                    rows.append(Coefficient(name, "Intercept", equation.intercept[index]))
                rows += [Coefficient(name, term.description, term.effects[index]) for term in equation.terms]
        return rows

    def dump_state(self) -> dict[str, Any]:
        return {}

    def load_state(self, state: dict[str, Any]) -> None:
        self.fit()


def _declared(name: str, factor: Factor, terms: list[Term]) -> Feature:
    """A feature's type comes from its factor, or else from the way that the terms use it."""
    key = name.casefold()
    own = [term for term in terms if key in map(str.casefold, term.column)]
    is_switch = any(len(term.column) > 1 for term in own) or any(
        key in map(str.casefold, term.unless) for term in terms
    )
    kind = factor.type or ("category" if factor.levels else "yes-no" if is_switch else "number")
    feature = Feature(name=name, type=kind, levels=factor.levels, range=factor.range, unit=factor.unit)
    if is_switch and (factor.range or not feature.is_binary):
        raise InputError(
            f"{name} is used with other columns or in unless, so its type must be yes-no or flag."
        )
    for term in own:
        if (term.level is not None or feature.is_category) and feature.level_index(term.level or "") < 0:
            raise InputError(f"Each term of a category needs a level, which factors.{name}.levels must list.")
    return feature
