"""From typed features to complete, standardised columns, by rules learned from the training rows."""

from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np
from pydantic import PositiveFloat, model_validator

from baselines.columns import Frame
from baselines.features import Features, respelt
from baselines.saved import Saved
from baselines.survival.imputation import Imputer
from scoring.data import Floats, Ints
from scoring.errors import InputError, TooLargeError


class Column(Saved):
    """A number, its log, or one level of a category against the first."""

    name: str
    source: int
    """Its position among the expanded features."""
    feature: int
    centre: float
    scale: PositiveFloat
    is_indicator: bool
    """Its imputed values stay between 0 and 1."""


class Preparation(Saved):
    required: tuple[str, ...]
    logged: tuple[str, ...]
    columns: tuple[Column, ...]
    imputer: Imputer

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(self.columns) != len(self.imputer.mean):
            raise ValueError("the columns and the imputation matrix differ in size")
        return self

    @classmethod
    def learn(
        cls,
        features: Features,
        X: Frame,
        patient: Ints,
        *,
        required: Sequence[str],
        shapes: Mapping[str, str],
        max_columns: int,
    ) -> tuple[Self, list[str]]:
        """The rules, and a notice for each column that is left out or has gaps."""
        if other := sorted(set(shapes.values()) - {"linear", "log"}):
            raise InputError(f"Survival models take the shapes linear and log, not {other[0]}.")
        required = respelt(required, features.names)
        logged = respelt([name for name, shape in shapes.items() if shape == "log"], features.names)
        values, names, feature_of = _expanded(features, X, required, logged)
        gaps = np.isnan(values)
        varies = np.fmax.reduce(values) > np.fmin.reduce(values)
        notices = []
        for number, feature in enumerate(features):
            if not varies[feature_of == number].any() and not feature.levels[1:]:
                state = "constant" if feature.levels or not gaps[:, feature_of == number].all() else "empty"
                notices.append(f"{feature.name} is {state} in the training data, so it is left out.")
        for index in np.flatnonzero(~varies):
            if features.items[feature_of[index]].levels[1:]:
                notices.append(f"{names[index]} does not vary in the training data, so it is left out.")
        kept = np.flatnonzero(varies)
        if not len(kept):
            raise InputError(f"No feature varies in the training data: {', '.join(features.names)}.")
        if len(kept) > max_columns:
            raise TooLargeError(
                f"The features make {len(kept):,} columns, counting each level of a category; "
                f"this method takes {max_columns:,}."
            )
        values = values[:, kept]
        centre, scale = np.nanmean(values, axis=0), np.nanstd(values, axis=0)
        columns = []
        for position, index in enumerate(kept):
            feature = features.items[feature_of[index]]
            columns.append(
                Column(
                    name=f"log({names[index]})" if feature.name in logged else names[index],
                    source=index,
                    feature=feature_of[index],
                    centre=centre[position],
                    scale=scale[position],
                    is_indicator=feature.is_binary or feature.is_category,
                )
            )
        counts = {features.names[feature_of[index]]: gaps[:, index].sum() for index in kept}
        if incomplete := [f"{name} ({count:,})" for name, count in counts.items() if count]:
            notices.append(f"Gaps in the training data were imputed: {', '.join(incomplete)}.")
        imputer = Imputer.learn((values - centre) / scale, feature_of[kept], patient)
        return cls(required=required, logged=logged, columns=tuple(columns), imputer=imputer), notices

    def check_against(self, features: Features) -> None:
        """A saved file may have been edited."""
        _, _, feature_of = features.expand(np.empty((0, len(features))))
        sources = set(enumerate(feature_of.tolist()))
        named = {*self.required, *self.logged} <= set(features.names)
        if not named or any((column.source, column.feature) not in sources for column in self.columns):
            raise InputError("The saved columns do not match the saved features.")

    def apply(self, features: Features, X: Frame) -> Floats:
        expanded, _, _ = _expanded(features, X, self.required, self.logged)
        centre, scale = np.array([(column.centre, column.scale) for column in self.columns]).T
        values = self.imputer.fill((expanded[:, [column.source for column in self.columns]] - centre) / scale)
        bounded = np.clip(values, -centre / scale, (1 - centre) / scale)
        return np.where([column.is_indicator for column in self.columns], bounded, values)


def _expanded(
    features: Features, X: Frame, required: Sequence[str], logged: Sequence[str]
) -> tuple[Floats, list[str], Ints]:
    for name in logged:
        if features[name].is_category:
            raise InputError(f"{name} is a category, so it has no log.")
    values = features.encode(X, required=required, positive=logged)
    under_log = [features.names.index(name) for name in logged]
    values[:, under_log] = np.log(values[:, under_log])
    return features.expand(values)
