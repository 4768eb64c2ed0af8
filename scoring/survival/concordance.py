"""Harrell's C-index, in O(n log n)."""

import numpy as np

from scoring.data import Flags, Floats, Ints
from scoring.kernels.lanes import kernel
from scoring.undefined import UndefinedError


def concordance(time: Floats, event: Flags, score: Floats) -> float:
    """The share of comparable pairs in which the earlier event has the higher score; a tie counts ½.

    An event is comparable with every later time, and with a censoring of the same time.
    """
    levels, level = np.unique(score, return_inverse=True)
    order = np.lexsort((event, -time))
    half_wins, pairs = _count_pairs(time[order], event[order], level[order], len(levels))
    if not pairs:
        raise UndefinedError("No patient outlived another's event, so no pair can be compared.")
    return half_wins / (2 * pairs)


@kernel
def _count_pairs(time: Floats, event: Flags, level: Ints, levels: int) -> tuple[int, int]:
    """Rows run from the last time to the first. A Fenwick tree counts, by score, who outlived this row."""
    tree, equal = np.zeros(levels + 1, np.int64), np.zeros(levels, np.int64)
    half_wins = pairs = outlived = 0
    for row in range(len(time)):
        if not event[row]:
            continue
        while time[outlived] > time[row] or not event[outlived]:
            equal[level[outlived]] += 1
            node = level[outlived] + 1
            while node <= levels:
                tree[node] += 1
                node += node & -node
            outlived += 1
        pairs += outlived
        half_wins += equal[level[row]]
        node = level[row]
        while node:
            half_wins += 2 * tree[node]
            node &= node - 1
    return half_wins, pairs
