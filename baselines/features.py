"""A table's columns as typed features. The types are learned from the training rows alone."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from typing import Literal, Self

import numpy as np
import pandas as pd

from baselines.columns import Frame, FrameReader, Reading, refuse
from baselines.saved import Saved
from baselines.terms import MAX_LEVELS, Factor
from scoring.data import Floats, Ints
from scoring.errors import InputError
from scoring.inputs.cells import code_key, is_missing
from scoring.inputs.problems import Problems, listed, quoted
from scoring.settings import checked

FeatureType = Literal["number", "category", "yes-no", "flag"]
UNDECLARED = Factor()


class Feature(Saved):
    name: str
    type: FeatureType = "number"
    levels: tuple[str, ...] = ()
    """A category's values, the reference first."""
    range: tuple[float, float] | None = None
    """Declared; values outside it are refused."""
    unit: str | None = None
    seen: tuple[float, float] | None = None
    """The span of the training values, rounded outwards."""

    @property
    def is_category(self) -> bool:
        return self.type == "category"

    @property
    def is_binary(self) -> bool:
        return self.type in ("yes-no", "flag")

    @classmethod
    def learn(cls, name: str, column: Reading, factor: Factor) -> Self:
        kind = factor.type or ("category" if factor.levels else "number" if factor.range else _infer(column))
        levels, seen = factor.levels, None
        if kind == "category":
            found = _levels(column)
            # A declared level that training lacks has no estimate, so it is refused like any unseen one.
            keys = set(map(code_key, found))
            levels = tuple(level for level in levels if code_key(level) in keys) or levels or found
        elif kind == "number":
            seen = _rounded_span(*column.span)
        return cls(name=name, type=kind, levels=levels, range=factor.range, unit=factor.unit, seen=seen)

    def level_index(self, level: str) -> int:
        """-1 if there is no such level."""
        keys = [code_key(known) for known in self.levels]
        return keys.index(code_key(level)) if code_key(level) in keys else -1

    def encode(self, X: Frame) -> Floats:
        """NaN for a gap, and throughout if `X` lacks the column. A category is its level's index."""
        column = FrameReader.of(X).find(self.name)
        if column is None:
            return np.full(len(X), np.nan)
        if self.is_category:
            index = np.array([self.level_index(cell) for cell in column.distinct.cells], float)
            index[(index < 0) & is_missing(column.distinct)] = np.nan
            values = column.by_row(index)
            column.refuse(values < 0, "has an unknown level", f"The model knows {listed(self.levels)}.")
        elif self.is_binary:
            values = np.nan_to_num(column.yes_no()) if self.type == "flag" else column.yes_no()
        else:
            values = column.numbers
        if self.range:
            outside = (values < self.range[0]) | (values > self.range[1])
            column.refuse(outside, f"is outside {span_text(self.range, self.unit)}", "Check the unit.")
        return values


class Features(Saved):
    items: tuple[Feature, ...]

    def __iter__(self) -> Iterator[Feature]:  # type: ignore[override]
        return iter(self.items)

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, name: str) -> Feature:
        return self.items[self.names.index(respelt([name], self.names)[0])]

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(feature.name for feature in self.items)

    @classmethod
    def learn(cls, X: Frame, names: Sequence[str], factors: Mapping[str, Factor] | None = None) -> Self:
        columns = FrameReader.of(X)
        if not len(names):
            raise InputError("There are no features to learn from.", source=columns.source)
        declared = dict(zip(respelt(factors or (), names), (factors or {}).values(), strict=True))
        problems, items = Problems(columns.source), []
        for name in names:
            with problems.collect():
                factor = checked(Factor, declared[name]) if name in declared else UNDECLARED
                items.append(Feature.learn(name, columns[name], factor))
        problems.raise_any()
        return cls(items=tuple(items))

    def encode(self, X: Frame, required: Collection[str] = (), positive: Collection[str] = ()) -> Floats:
        """Rows × features. A column that `X` lacks is all gaps, unless it is required."""
        required, positive = respelt(required, self.names), respelt(positive, self.names)
        columns, values = FrameReader.of(X), np.empty((len(X), len(self)), order="F")
        problems = Problems(columns.source)
        for feature, encoded in zip(self, values.T, strict=True):
            with problems.collect():
                encoded[:] = feature.encode(columns)
                if feature.name in required:
                    columns[feature.name].refuse(np.isnan(encoded), "is required, but has no value")
                if feature.name in positive:
                    refuse(columns, feature.name, encoded <= 0, "is zero or negative, so it has no log")
        problems.raise_any()
        return values

    def expand(self, values: Floats) -> tuple[Floats, list[str], Ints]:
        """Each category as indicators against its first level; also the columns' names and features."""
        columns: list[Floats] = []
        names: list[str] = []
        feature_of: list[int] = []
        for index, (feature, column) in enumerate(zip(self, values.T, strict=True)):
            parts = {feature.name: column} if not feature.is_category else {}
            for code, level in enumerate(feature.levels[1:], 1):
                # Unquoted, size=>50 would read as "at least 50".
                shown = level if level[:1].isalnum() else f'"{level}"'
                parts[f"{feature.name}={shown}"] = np.where(np.isnan(column), np.nan, column == code)
            columns += parts.values()
            names += parts
            feature_of += [index] * len(parts)
        matrix = np.column_stack(columns) if columns else np.empty((len(values), 0))
        return matrix, names, np.array(feature_of, np.int64)


def respelt(names: Iterable[str], known: Sequence[str]) -> tuple[str, ...]:
    spelling = {name.casefold(): name for name in known}
    if unknown := [name for name in names if name.casefold() not in spelling]:
        raise InputError(f"{quoted(unknown[0])} is not among the features {listed(known)}.")
    return tuple(spelling[name.casefold()] for name in names)


def span_text(span: tuple[float, float], unit: str | None) -> str:
    return f"{span[0]:,.10g} to {span[1]:,.10g} {unit or ''}".strip()


def _infer(column: Reading) -> FeatureType:
    if isinstance(column.series.dtype, pd.CategoricalDtype):
        return "category"
    if column.is_numeric:
        return "yes-no" if column.span[0] in (0, 1) and column.flags is not None else "number"
    if (flags := column.flags) is not None:
        if np.isnan(flags).all():
            return "number"
        # The DREAM core table marks a finding with Y or YES, and leaves the rest blank.
        return "flag" if not (flags == 0).any() and not column.has_numbers() else "yes-no"
    if not column.is_mostly_numbers():
        return "category"
    try:
        _ = column.numbers
    except InputError as error:
        advice = 'If it is a category, give its factor the type "category".'
        raise InputError(f"{' '.join(error.problems)} {advice}", source=error.source) from error
    return "number"


def _levels(column: Reading) -> tuple[str, ...]:
    """The commonest, which makes the steadiest reference, then the rest in order."""
    counts = column.label_counts()
    if len(counts) > MAX_LEVELS:
        raise InputError(
            f"Column {quoted(column.distinct.name)} holds {len(counts):,} different texts, such as "
            f"{quoted(next(iter(counts)))}; a category may have {MAX_LEVELS}. Leave it out of the features.",
            source=column.distinct.source,
        )
    levels = sorted(counts)
    commonest = max(levels, key=counts.__getitem__, default=None)
    return tuple(sorted(levels, key=lambda level: level != commonest))


def _rounded_span(low: float, high: float) -> tuple[float, float] | None:
    """To two digits: enough for a range, and not one patient's own value."""
    if np.isnan(low):
        return None

    def rounded(value: float, rounding: str) -> float:
        return float(Context(prec=2, rounding=rounding).create_decimal(repr(float(value))))

    return rounded(low, ROUND_FLOOR), rounded(high, ROUND_CEILING)
