"""Ranks of patients by score."""

import numpy as np

from scoring.data import Floats, Ints


def midranks(score: Floats) -> Floats:
    """Ranks from 1 (lowest) to n; equal scores share the mean of their ranks."""
    order = score.argsort()
    edges = run_edges(score[order])
    ranks = np.empty(len(score))
    ranks[order] = ((edges[:-1] + edges[1:] + 1) / 2).repeat(edges[1:] - edges[:-1])
    return ranks


def run_edges(ordered: Floats) -> Ints:
    """Where each run of equal values starts, and where the last one ends."""
    is_edge = np.ones(len(ordered) + 1, bool)
    is_edge[1:-1] = ordered[1:] != ordered[:-1]
    return is_edge.nonzero()[0]
