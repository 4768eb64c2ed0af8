"""Reads each column of a feature table as a number or a category."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from scoring.data import Floats
from scoring.inputs.cells import Column, is_missing, number_share, to_labels, try_flags, try_numbers
from scoring.undefined import UndefinedError

if TYPE_CHECKING:
    import pandas as pd

MOST_LEVELS = 20
MOST_GRADES = 5
"""A column of so few whole numbers is a grade, such as performance status, and is counted by level."""


@dataclass(frozen=True, eq=False)
class Variable:
    name: str
    values: Floats
    """The number, or the index of the level. NaN is a gap."""
    levels: tuple[str, ...] = ()
    is_ordered: bool = True


def read_variables(features: "pd.DataFrame") -> tuple[list[Variable], dict[str, str]]:
    """The variables, and the reason for each column that is not one."""
    variables, skipped = [], {}
    for _, series in features.items():
        column = Column.of(series)
        try:
            variables.append(_read(column))
        except UndefinedError as error:
            skipped[column.name] = str(error)
    return variables, skipped


def _read(column: Column) -> Variable:
    known = ~is_missing(column)
    if not known.any():
        raise UndefinedError("It has no values.")
    if (numbers := try_numbers(column)) is not None:
        known = ~np.isnan(numbers)
        grades = np.unique(numbers[known])
        if not 0 < len(grades) <= MOST_GRADES or (grades % 1).any() or len(grades) == known.sum():
            return Variable(column.name, numbers)
        levels = tuple(str(int(grade)) for grade in grades)
        return Variable(column.name, np.where(known, np.searchsorted(grades, numbers), np.nan), levels)
    if (flags := try_flags(column)) is not None:
        if (flags[known] == 1).all() and not known.all():
            # Trial tables often mark a condition with YES and leave everyone else blank.
            return Variable(column.name, known.astype(float), ("not marked", column.cells[known][0]))
        codes, first = np.unique(flags[known], return_index=True)
        return Variable(column.name, flags - codes[0], tuple(column.cells[known][first]))

    names, level = np.unique(to_labels(column.take(known)), return_inverse=True)
    if len(names) > MOST_LEVELS or len(names) == known.sum() > 2:
        if number_share(column) > 0.5:
            raise UndefinedError("Most of its cells are numbers, but some cannot be read as one.")
        raise UndefinedError(f"It has {len(names):,} different texts, too many for a category.")
    values = np.full(len(known), np.nan)
    values[known] = level
    return Variable(column.name, values, tuple(names), is_ordered=False)
