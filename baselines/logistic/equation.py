"""One fitted logistic model, and the rows that it is fitted to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import model_validator

from baselines.features import Feature
from baselines.logistic.basis import Basis
from baselines.model_file import Shape
from baselines.regression import Notify, regress
from baselines.saved import Saved
from baselines.standardised import Standardised
from scoring.data import Flags, Floats, Ints
from scoring.repeats import repeats_among

Pattern = tuple[int, ...]
"""Positions of features, rising."""
Pair = tuple[int, int]
"""An interaction, as two positions among a model's bases."""

MEASURED_SHARE = 0.4


@dataclass(frozen=True, eq=False)
class Sample:
    values: Floats
    """Features × rows; NaN is a gap."""
    y: Ints
    features: Sequence[Feature]
    shapes: Mapping[str, Shape]
    notify: Notify
    patient: Ints | None = None
    """Numbered, where some have several rows."""

    def take(self, rows: NDArray[Any]) -> Self:
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        patient = repeats_among(self.patient, rows)
        return replace(self, values=self.values.take(rows, axis=1), y=self.y[rows], patient=patient)

    def of_cohort(self, name: str, rows: Flags) -> Self:
        """These rows, with notices that say whose they are."""
        return replace(self.take(rows), notify=partial(_notify_of, name, self.notify))

    @cached_property
    def _gaps(self) -> Flags:
        return np.isnan(self.values)

    def known(self, pattern: Pattern) -> Flags:
        """The rows that have all of these features."""
        return np.logical_not(self._gaps[list(pattern)].any(axis=0))

    def measured(self) -> Pattern:
        """The features that count as collected in these rows."""
        return tuple(np.flatnonzero((~self._gaps).mean(axis=1) >= MEASURED_SHARE).tolist())

    def supports(self, pattern: Pattern) -> bool:
        """Whether each outcome has more complete rows than there are features."""
        known = self.known(pattern)
        events = np.count_nonzero(known & (self.y == 1))
        return bool(min(events, np.count_nonzero(known) - events) > len(pattern))


def _notify_of(cohort: str, notify: Notify, notice: str) -> None:
    notify(f"In {cohort}: {notice}")


class Equation(Saved):
    bases: tuple[Basis, ...]
    pairs: tuple[Pair, ...] = ()
    coefficients: tuple[float, ...]
    """The intercept first."""
    standard_errors: tuple[float, ...]
    rows: int
    cohort: str = ""

    @model_validator(mode="after")
    def _check(self) -> Self:
        widths = [basis.width for basis in self.bases]
        if not all(0 <= side < len(widths) for pair in self.pairs for side in pair):
            raise ValueError("an interaction names a term that is not there")
        wanted = 1 + sum(widths) + sum(widths[a] * widths[b] for a, b in self.pairs)
        if not len(self.coefficients) == len(self.standard_errors) == wanted:
            raise ValueError(f"the terms need {wanted} coefficients")
        return self

    def log_odds(self, values: Floats) -> Floats:
        """`values` is features × rows."""
        return self.coefficients[0] + np.array(self.coefficients[1:]) @ design(values, self.bases, self.pairs)


def design(values: Floats, bases: Sequence[Basis], pairs: Sequence[Pair] = ()) -> Floats:
    """Columns × rows, without the intercept."""
    return np.concatenate(_blocks(values, bases, pairs))


def _blocks(values: Floats, bases: Sequence[Basis], pairs: Sequence[Pair]) -> list[Floats]:
    blocks = [basis.columns(values[basis.feature]) for basis in bases]
    return [values[:0], *blocks, *(products(blocks[a], blocks[b]) for a, b in pairs)]


def products(first: Floats, second: Floats) -> Floats:
    return (first[:, None] * second).reshape(-1, first.shape[1])


def column_names(features: Sequence[Feature], bases: Sequence[Basis], pairs: Sequence[Pair]) -> list[str]:
    names = [basis.names(features[basis.feature]) for basis in bases]
    crossed = [f"{first} × {second}" for a, b in pairs for first in names[a] for second in names[b]]
    return [name for block in names for name in block] + crossed


def fit_equation(sample: Sample, bases: Sequence[Basis], pairs: Sequence[Pair] = ()) -> Equation:
    names = column_names(sample.features, bases, pairs)
    fit = regress(
        Standardised(*_blocks(sample.values, bases, pairs)),
        names,
        sample.y,
        sample.notify,
        patient=sample.patient,
    )
    return Equation(
        bases=tuple(bases),
        pairs=tuple(pairs),
        coefficients=fit.coefficients[0].tolist(),
        standard_errors=fit.standard_errors[0].tolist(),
        rows=len(sample.y),
    )
