"""A table's columns as typed features. The types are learned from the training rows alone.

`X` is a DataFrame of text cells or of numbers. Messages take row numbers from its index, and the file's
name from `X.attrs["source"]`.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from typing import Literal, Self

import numpy as np
import pandas as pd

from baselines.saved import Saved
from baselines.terms import MAX_LEVELS, Factor
from scoring.data import Flags, Floats, Ints, Texts
from scoring.errors import InputError
from scoring.inputs.cells import Column, code_key, is_missing, number_share, to_labels, to_numbers, try_flags
from scoring.inputs.header import name_key
from scoring.inputs.problems import Problems, listed, quoted
from scoring.settings import checked

FeatureType = Literal["number", "category", "yes-no", "flag"]
LARGEST = 1e100
"""Squares and products of anything larger overflow."""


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
    def learn(cls, name: str, series: pd.Series, factor: Factor) -> Self:
        kind = factor.type or ("category" if factor.levels else "number" if factor.range else _infer(series))
        levels, seen = factor.levels, None
        if kind == "category":
            found = _levels(Column.of(series))
            # A declared level that training lacks has no estimate, so it is refused like any unseen one.
            keys = set(map(code_key, found))
            levels = tuple(level for level in levels if code_key(level) in keys) or levels or found
        elif kind == "number":
            seen = _rounded_span(_numbers(series))
        return cls(name=name, type=kind, levels=levels, range=factor.range, unit=factor.unit, seen=seen)

    def level_index(self, level: str) -> int:
        """-1 if there is no such level."""
        keys = [code_key(known) for known in self.levels]
        return keys.index(code_key(level)) if code_key(level) in keys else -1

    def encode(self, X: pd.DataFrame) -> Floats:
        """NaN for a gap, and throughout if `X` lacks the column. A category is its level's index."""
        series = find_column(X, self.name)
        if series is None:
            return np.full(len(X), np.nan)
        if self.is_category:
            column = Column.of(series)
            index = {cell: self.level_index(cell) for cell in set(column.cells)}
            values = np.array([index[cell] for cell in column.cells], float)
            values[(values < 0) & is_missing(column)] = np.nan
            column.refuse(values < 0, "has an unknown level", f"The model knows {listed(self.levels)}.")
        elif self.is_binary:
            values = _yes_no(series)
            values = np.nan_to_num(values) if self.type == "flag" else values
        else:
            values = _numbers(series)
        if self.range:
            outside = (values < self.range[0]) | (values > self.range[1])
            _refuse(series, outside, f"is outside {span_text(self.range, self.unit)}", "Check the unit.")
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
    def learn(
        cls, X: pd.DataFrame, names: Sequence[str], factors: Mapping[str, Factor] | None = None
    ) -> Self:
        if not len(names):
            raise InputError("There are no features to learn from.", source=X.attrs.get("source", ""))
        declared = dict(zip(respelt(factors or (), names), (factors or {}).values(), strict=True))
        problems, items = Problems(X.attrs.get("source", "")), []
        for name in names:
            with problems.collect():
                factor = checked(Factor, declared.get(name, {}))
                items.append(Feature.learn(name, _column(X, name), factor))
        problems.raise_any()
        return cls(items=tuple(items))

    def encode(
        self, X: pd.DataFrame, required: Collection[str] = (), positive: Collection[str] = ()
    ) -> Floats:
        """Rows × features. A column that `X` lacks is all gaps, unless it is required."""
        required, positive = respelt(required, self.names), respelt(positive, self.names)
        values = np.empty((len(X), len(self)), order="F")
        problems = Problems(X.attrs.get("source", ""))
        for index, feature in enumerate(self):
            with problems.collect():
                values[:, index] = feature.encode(X)
                if feature.name in required:
                    _refuse(
                        _column(X, feature.name), np.isnan(values[:, index]), "is required, but has no value"
                    )
                if feature.name in positive:
                    refuse(X, feature.name, values[:, index] <= 0, "is zero or negative, so it has no log")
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


def find_column(X: pd.DataFrame, name: str) -> pd.Series | None:
    if name in X.columns and X.columns.is_unique:
        return X[name]
    found = [header for header in X.columns if name_key(str(header)) == name_key(name)]
    if len(found) > 1:
        raise InputError(f"{len(found)} columns are called {quoted(name)}.", source=X.attrs.get("source", ""))
    return X[found[0]] if found else None


def _column(X: pd.DataFrame, name: str) -> pd.Series:
    if (series := find_column(X, name)) is None:
        raise InputError(f"There is no column {quoted(name)}.", source=X.attrs.get("source", ""))
    return series


def group_labels(X: pd.DataFrame, name: str) -> Texts:
    """A cohort or patient column, as text."""
    return to_labels(Column.of(_column(X, name)))


def respelt(names: Iterable[str], known: Sequence[str]) -> tuple[str, ...]:
    spelling = {name.casefold(): name for name in known}
    if unknown := [name for name in names if name.casefold() not in spelling]:
        raise InputError(f"{quoted(unknown[0])} is not among the features {listed(known)}.")
    return tuple(spelling[name.casefold()] for name in names)


def refuse(X: pd.DataFrame, column: str, rows: Flags, cause: str) -> None:
    """If any row is marked, raise an error that reads "Column x <cause> in row 5"."""
    if rows.any():
        blank = pd.Series("", index=X.index, name=column)
        blank.attrs = X.attrs
        _refuse(blank if (series := find_column(X, column)) is None else series, rows, cause)


def _refuse(series: pd.Series, rows: Flags, cause: str, advice: str = "") -> None:
    if rows.any():
        Column.of(series).refuse(rows, cause, advice)


def span_text(span: tuple[float, float], unit: str | None) -> str:
    return f"{span[0]:,.10g} to {span[1]:,.10g} {unit or ''}".strip()


def _is_numeric(series: pd.Series) -> bool:
    return series.dtype.kind in "biuf"


def _numbers(series: pd.Series) -> Floats:
    """Possibly a view of the caller's data."""
    if _is_numeric(series):
        values = series.to_numpy(float)
    else:
        values = to_numbers(Column.of(series), allow_missing=True)
    _refuse(series, np.abs(values) > LARGEST, "is infinite or too large")
    return values


def _yes_no(series: pd.Series) -> Floats:
    values = _numbers(series) if _is_numeric(series) else try_flags(Column.of(series))
    if values is None:
        column = Column.of(series)
        faulty = {
            cell: try_flags(Column("", np.array([cell], object), column.rows[:1])) is None
            for cell in set(column.cells)
        }
        values = np.array([-faulty[cell] for cell in column.cells], float)
    advice = 'If it can take other values, give its factor the type "number" or "category".'
    _refuse(series, _is_not_binary(values), "is not yes/no or 1/0", advice)
    return values


def _is_not_binary(values: Floats) -> Flags:
    return np.logical_and(values != 1, np.abs(values) > 0)


def _infer(series: pd.Series) -> FeatureType:
    if isinstance(series.dtype, pd.CategoricalDtype):
        return "category"
    if _is_numeric(series):
        values = _numbers(series)
        return "number" if _is_not_binary(values).any() or np.isnan(values).all() else "yes-no"
    column = Column.of(series)
    if is_missing(column).all():
        return "number"
    if (flags := try_flags(column)) is not None:
        # The DREAM core table marks a finding with Y or YES, and leaves the rest blank.
        return "flag" if not (flags == 0).any() and number_share(column) == 0 else "yes-no"
    if number_share(column) <= 0.5:
        return "category"
    try:
        to_numbers(column, allow_missing=True)
    except InputError as error:
        advice = 'If it is a category, give its factor the type "category".'
        raise InputError(f"{' '.join(error.problems)} {advice}", source=error.source) from error
    return "number"


def _levels(column: Column) -> tuple[str, ...]:
    """The commonest, which makes the steadiest reference, then the rest in order."""
    counts = Counter(to_labels(column.take(~is_missing(column))))
    if len(counts) > MAX_LEVELS:
        raise InputError(
            f"Column {quoted(column.name)} holds {len(counts):,} different texts, such as "
            f"{quoted(next(iter(counts)))}; a category may have {MAX_LEVELS}. Leave it out of the features.",
            source=column.source,
        )
    levels = sorted(counts)
    commonest = max(levels, key=counts.__getitem__, default=None)
    return tuple(sorted(levels, key=lambda level: level != commonest))


def _rounded_span(values: Floats) -> tuple[float, float] | None:
    """To two digits: enough for a range, and not one patient's own value."""
    low, high = np.fmin.reduce(values, initial=np.nan), np.fmax.reduce(values, initial=np.nan)
    if np.isnan(low):
        return None

    def rounded(value: float, rounding: str) -> float:
        return float(Context(prec=2, rounding=rounding).create_decimal(repr(float(value))))

    return rounded(low, ROUND_FLOOR), rounded(high, ROUND_CEILING)
