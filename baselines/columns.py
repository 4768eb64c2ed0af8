"""A DataFrame's columns as numbers, flags or labels, each converted once.

`X` holds text cells or numbers. Messages take row numbers from its index, and the file's name from
`X.attrs["source"]`.
"""

from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from scoring.data import Flags, Floats, Ints, Texts
from scoring.errors import InputError
from scoring.inputs import cells
from scoring.inputs.cells import Column
from scoring.inputs.header import name_key
from scoring.inputs.problems import quoted

LARGEST = 1e100
"""Squares and products of anything larger overflow."""
FEW = 20
"""So many distinct cells nearly always show that a column is not yes/no."""


class Reading:
    """One column. Text is read through its distinct cells, and row by row only where that could differ."""

    def __init__(self, series: pd.Series) -> None:
        self.series = series
        self.is_numeric = series.dtype.kind in "biuf"

    @cached_property
    def _rows(self) -> Column:
        return Column.of(self.series)

    @cached_property
    def _factorised(self) -> tuple[Ints, Any]:
        """Each row's place among the distinct values, or -1 for pandas's own gaps; and those values."""
        if self.series.dtype == object and pd.api.types.infer_dtype(self.series) != "string":
            return pd.factorize(self._rows.cells)  # By their text, since to pandas True is the same as 1.
        return self.series.factorize()

    @cached_property
    def distinct(self) -> Column:
        values = pd.Series(self._factorised[1], name=self.series.name)
        values.attrs = self.series.attrs
        return Column.of(values)

    def by_row(self, of_distinct: NDArray[Any]) -> Floats:
        return np.append(of_distinct, np.nan).take(self._factorised[0])

    def refuse(self, rows: Flags, cause: str, advice: str = "") -> None:
        if rows.any():
            self._rows.refuse(rows, cause, advice)

    @cached_property
    def _if_numbers(self) -> Floats | None:
        if self.is_numeric:
            return self.series.to_numpy(float)
        return None if (values := cells.try_numbers(self.distinct)) is None else self.by_row(values)

    @cached_property
    def _parsed(self) -> tuple[Floats, float, float]:
        if (values := self._if_numbers) is None:
            values = cells.to_numbers(self._rows, allow_missing=True)  # This names the rows at fault.
        low, high = np.fmin.reduce(values, initial=np.nan), np.fmax.reduce(values, initial=np.nan)
        if max(-low, high) > LARGEST:
            self.refuse(np.abs(values) > LARGEST, "is infinite or too large")
        return values, low, high

    @property
    def numbers(self) -> Floats:
        """Possibly a view of the caller's data."""
        return self._parsed[0]

    @property
    def span(self) -> tuple[float, float]:
        """The lowest and highest number; NaN if there is none."""
        return self._parsed[1:]

    @cached_property
    def flags(self) -> Floats | None:
        """1, 0 or NaN for each row. None if the column holds anything else."""
        if self.is_numeric:
            return None if _is_not_binary(self.numbers).any() else self.numbers
        if len(self._factorised[1]) > FEW and cells.try_flags(self.distinct.take(np.arange(FEW))) is None:
            return None
        return None if (values := cells.try_flags(self.distinct)) is None else self.by_row(values)

    def yes_no(self) -> Floats:
        """As `flags`, but anything else is refused."""
        if self.flags is not None:
            return self.flags
        if self.is_numeric:
            values = self.numbers
        else:
            each = map(self.distinct.take, np.arange(len(self._factorised[1]))[:, None])
            values = self.by_row(np.array([-(cells.try_flags(cell) is None) for cell in each]))
        advice = 'If it can take other values, give its factor the type "number" or "category".'
        self.refuse(_is_not_binary(values), "is not yes/no or 1/0", advice)
        return values

    def has_numbers(self) -> bool:
        return cells.number_share(self.distinct) > 0

    def is_mostly_numbers(self) -> bool:
        """Among the cells that are not gaps."""
        if self._if_numbers is not None and np.isnan(self._if_numbers).mean() < 0.5:
            return True
        return self.has_numbers() and cells.number_share(self._rows) > 0.5

    def label_counts(self) -> Mapping[str, int]:
        """Without the gaps."""
        filled = ~cells.is_missing(self.distinct)
        labels = cells.to_labels(self.distinct.take(filled))
        if len(set(labels)) < len(labels):  # Only the rows show which spelling is the usual one.
            return Counter(cells.to_labels(self._rows.take(~cells.is_missing(self._rows))))
        return dict(zip(labels, np.bincount(self._factorised[0] + 1)[1:][filled].tolist(), strict=True))


def _is_not_binary(values: Floats) -> Flags:
    return np.logical_and(values != 1, np.abs(values) > 0)


class FrameReader:
    """Pass this in place of `X` to steps that read the same columns, and they share the conversions."""

    def __init__(self, X: pd.DataFrame) -> None:
        self.X = X
        self.source: str = X.attrs.get("source", "")
        self._found: dict[str, Reading | None] = {}

    @classmethod
    def of(cls, X: pd.DataFrame | Self) -> Self:
        return cls(X) if isinstance(X, pd.DataFrame) else X

    def __len__(self) -> int:
        return len(self.X)

    def __getitem__(self, name: str) -> Reading:
        if (column := self.find(name)) is None:
            raise InputError(f"There is no column {quoted(name)}.", source=self.source)
        return column

    def find(self, name: str) -> Reading | None:
        if name not in self._found:
            self._found[name] = self._search(name)
        return self._found[name]

    def _search(self, name: str) -> Reading | None:
        if name in self.X.columns and self.X.columns.is_unique:
            return Reading(self.X[name])
        found = [header for header in self.X.columns if name_key(str(header)) == name_key(name)]
        if len(found) > 1:
            raise InputError(f"{len(found)} columns are called {quoted(name)}.", source=self.source)
        return Reading(self.X[found[0]]) if found else None


Frame: TypeAlias = pd.DataFrame | FrameReader


def group_labels(X: pd.DataFrame, name: str) -> Texts:
    """A cohort or patient column, as text."""
    return cells.to_labels(Column.of(FrameReader(X)[name].series))


def refuse(X: Frame, column: str, rows: Flags, cause: str) -> None:
    """If any row is marked, raise an error that reads "Column x <cause> in row 5"."""
    if rows.any():
        columns = FrameReader.of(X)
        blank = pd.Series("", index=columns.X.index, name=column)
        blank.attrs = columns.X.attrs
        (columns.find(column) or Reading(blank)).refuse(rows, cause)
