"""The table that every rank statistic of a binary outcome is read from."""

import numpy as np

from scoring.data import Flags, Floats
from scoring.undefined import UndefinedError


def tally(event: Flags, score: Floats) -> tuple[Floats, Floats]:
    """Cases and controls at each distinct score, from the highest down."""
    if event.all() or not event.any():
        raise UndefinedError("Every patient has the same outcome.")
    ordered = np.sort(score)
    first = np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1]))
    cases = np.bincount(np.searchsorted(ordered[first], np.sort(score[event])), minlength=len(first))
    controls = np.diff(first, append=len(score)) - cases
    return cases[::-1].astype(float), controls[::-1].astype(float)
