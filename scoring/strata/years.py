"""Calendar years as strata."""

import numpy as np

from scoring.data import Flags, Ints

ENOUGH = 10
"""A first or last year with fewer events, or fewer patients without one, is sparse."""


def year_groups(year: Ints, event: Flags) -> list[tuple[int, int]]:
    """The first and last year of each stratum, in order. Sparse years at either end merge inwards."""

    def sparse(group: tuple[int, int]) -> bool:
        inside = event[(year >= group[0]) & (year <= group[1])]
        return bool(min(inside.sum(), (~inside).sum()) < ENOUGH)

    groups = [(one, one) for one in np.unique(year).tolist()]
    while len(groups) > 1 and sparse(groups[0]):
        groups[:2] = [(groups[0][0], groups[1][1])]
    while len(groups) > 1 and sparse(groups[-1]):
        groups[-2:] = [(groups[-2][0], groups[-1][1])]
    return groups


def year_label(first: int, last: int) -> str:
    return str(first) if first == last else f"{first}–{last}"
