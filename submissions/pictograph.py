"""Risks as a hundred figures."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

SIDE = 10
STEP_X, STEP_Y = 24, 34
# From dark to light, so that the order can be read without telling hues apart.
SHADES = np.array([(11, 42, 74), (31, 119, 180), (230, 159, 0), (240, 214, 120)])
UNFILLED = "#ffffff"


@dataclass(frozen=True)
class Group:
    label: str
    colour: str
    places: list[tuple[int, int]]


@dataclass(frozen=True)
class Pictograph:
    groups: list[Group]
    width: int = SIDE * STEP_X
    height: int = SIDE * STEP_Y


def pictograph(labels: Sequence[str], cumulative: Sequence[float]) -> Pictograph:
    """The last label is for those who remain. Running totals are rounded, so there are always 100."""
    edges = [0, *(round(SIDE**2 * share) for share in cumulative), SIDE**2]
    colours = [*_shades(len(cumulative)), UNFILLED]
    return Pictograph(
        [
            Group(label, colour, [(n % SIDE * STEP_X, n // SIDE * STEP_Y) for n in range(start, stop)])
            for label, colour, (start, stop) in zip(labels, colours, pairwise(edges), strict=True)
        ]
    )


def _shades(count: int) -> list[str]:
    places = np.linspace(0, 2 if count < len(SHADES) else len(SHADES) - 1, count)
    channels = [np.interp(places, range(len(SHADES)), channel).astype(int) for channel in SHADES.T]
    return [f"#{red:02x}{green:02x}{blue:02x}" for red, green, blue in zip(*channels, strict=True)]
