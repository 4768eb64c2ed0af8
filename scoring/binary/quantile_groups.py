"""Patients grouped by their predicted probability."""

from typing import NamedTuple

import numpy as np

from scoring.data import Flags, Floats, Ints


class Groups(NamedTuple):
    """One entry for each group, from the lowest probabilities up."""

    n: Ints
    observed: Ints
    expected: Floats


def quantile_groups(event: Flags, p: Floats, count: int) -> Groups:
    """Cut at the inner type-7 quantiles, closed on the right. Ties can leave fewer than `count` groups."""
    ordered = np.sort(p)
    # A quantile divides the patients as the value at or just below it does, and that takes no rounding.
    cuts = np.unique(ordered[(len(p) - 1) * np.arange(1, count + 1) // count])
    edges = np.append(0, np.searchsorted(ordered, cuts, side="right"))
    observed = np.diff(np.searchsorted(np.sort(p[event]), cuts, side="right"), prepend=0)
    return Groups(np.diff(edges), observed, np.add.reduceat(ordered, edges[:-1]))


def group_of_rows(p: Floats, sizes: Ints) -> Ints:
    """Each row's group, given the sizes that `quantile_groups` found."""
    return np.searchsorted(np.sort(p)[np.cumsum(sizes) - 1], p)
