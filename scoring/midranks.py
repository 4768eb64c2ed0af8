"""Ranks of patients by score."""

import numpy as np

from scoring.data import Floats


def midranks(score: Floats) -> Floats:
    """Ranks from 1 (lowest) to n along the last axis; equal scores share the mean of their ranks."""
    n = score.shape[-1]
    starts = np.arange(0, score.size, n)[:, None]
    order = (score.reshape(-1, n).argsort() + starts).ravel()
    ordered = score.take(order)
    is_edge = np.ones(score.size + 1, bool)
    is_edge[1:-1] = ordered[1:] != ordered[:-1]
    is_edge[::n] = True
    edges = is_edge.nonzero()[0]
    ranks = np.empty((len(starts), n))
    ranks.ravel()[order] = ((edges[:-1] + edges[1:] + 1) / 2).repeat(edges[1:] - edges[:-1])
    ranks -= starts
    return ranks.reshape(score.shape)
