"""Finding different teams' predictions that rank the patients all but identically."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scoring.data import Floats, Ints
from scoring.midranks import midranks
from scoring.progress import Progress, silent

LEAST_CORRELATION = 0.9998
"""Among 2,000 honest fits of one model to resamples of the same data, the closest pair passes 0.9995."""
CLOSER_BY = 10
"""A pair must be this many times closer to each other than either is to a public model, in 1 − ρ."""
LEAST_LEVELS = 10
"""Coarser scores, such as a tumour's stage, agree by chance."""
MOST_PATIENTS = 1000
BLOCK = 512

Profiles = NDArray[np.float32]


class Match(NamedTuple):
    first: int
    second: int
    correlation: float


def profile(score: Floats) -> Profiles:
    """Centred ranks of unit length, so that a dot product is Spearman's ρ. All zero for a coarse score."""
    if len(score) > MOST_PATIENTS:
        score = score[np.random.default_rng(0).choice(len(score), MOST_PATIENTS, replace=False)]
    centred = midranks(score) - (len(score) + 1) / 2
    if len(np.unique(centred)) < LEAST_LEVELS:
        return np.zeros(len(score), np.float32)
    return (centred / np.linalg.norm(centred)).astype(np.float32)


def near_identical(
    profiles: Profiles, teams: Ints, public: Sequence[Profiles], progress: Progress = silent
) -> list[Match]:
    """Each team's closest match in another, if close enough; closest first, each pair of teams once.

    `profiles` is entries × patients. Likeness to a `public` model, which anybody can rebuild,
    explains a match away.
    """
    nearest_public = np.max([profiles @ each for each in public] or [np.zeros(len(profiles))], axis=0)
    needed = np.maximum(LEAST_CORRELATION, 1 - (1 - nearest_public) / CLOSER_BY).astype(np.float32)
    needed[nearest_public >= LEAST_CORRELATION] = np.inf
    best: dict[int, Match] = {}
    for start in range(0, len(profiles), BLOCK):
        progress("Comparing entries", start / len(profiles))
        block = profiles[start : start + BLOCK] @ profiles.T
        block[teams[start : start + BLOCK, None] == teams] = 0
        for row in np.flatnonzero(block.max(axis=1) >= needed[start : start + BLOCK]):
            first, team = int(start + row), int(teams[start + row])
            passing = np.where(block[row] >= np.maximum(needed, needed[first]), block[row], 0)
            second = int(passing.argmax())
            if passing[second] > (best[team].correlation if team in best else 0):
                best[team] = Match(min(first, second), max(first, second), min(float(passing[second]), 1))
    pairs = {frozenset(teams[[match.first, match.second]].tolist()): match for match in best.values()}
    return sorted(pairs.values(), key=lambda match: -match.correlation)
