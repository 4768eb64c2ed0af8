"""Ranks of patients by score."""

import numpy as np

from scoring.data import Floats


def midranks(score: Floats) -> Floats:
    """Ranks from 1 (lowest) to n; equal scores share the mean of their ranks."""
    _, level, counts = np.unique(score, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - (counts - 1) / 2)[level]
