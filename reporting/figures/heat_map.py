"""Models by patients, with the dendrogram of each."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np

from reporting.blocks import Spec
from reporting.figures import theme
from reporting.figures.matrix import Scale, cells, labels_down, row_height

WIDTH = 520
TREE = 70
STRIP = 16
RANKS = Scale(
    "Normalised rank of the risk score (1 is the highest risk)", (0, 0.25, 0.5, 0.75, 1), theme.DIVERGING
)


def cluster_colours(clusters: int) -> list[str]:
    """Warm for the highest risk and blue for the lowest, as in the cells."""
    between = theme.cycled((theme.ORANGE, theme.GREEN, *theme.PALETTE[4:]), max(clusters - 2, 0))
    return [theme.VERMILION, *between, theme.BLUE][: max(clusters, 1)]


def heat_map(data: Mapping[str, Any], clusters: Sequence[str], units: str) -> Spec:
    values = np.array(data["percentiles"], dtype=float) / 100
    models, columns = values.shape
    height = min(row_height(models), 20) * models
    colours = dict(zip(clusters, cluster_colours(len(clusters)), strict=True))
    strip, start = [], 0.0
    for label, run in groupby(data["clusters"]):
        end = start + len(list(run)) * WIDTH / columns
        strip.append({"x": start, "x2": end, "colour": colours[label], "label": label})
        start = end
    band = {
        "x": theme.pixels("x"),
        "x2": {"field": "x2"},
        "y": {"value": -STRIP - 3},
        "y2": {"value": -3},
        "color": {"field": "colour", "type": "nominal", "scale": None},
    }
    middle = -3 - STRIP / 2
    letters = [
        ((run["x"] + run["x2"]) / 2, middle, run["label"]) for run in strip if run["x2"] - run["x"] > 12
    ]
    above = [(a, -STRIP - 6 - b, c, -STRIP - 6 - d) for a, b, c, d in _branches(data["patient_joins"], WIDTH)]
    beside = [(-3 - b, a, -3 - d, c) for a, b, c, d in _branches(data["model_joins"], height)]
    lines = [dict(zip(("x", "y", "x2", "y2"), ends, strict=True)) for ends in above + beside]
    ends = {"x": theme.pixels("x"), "y": theme.pixels("y"), "x2": {"field": "x2"}, "y2": {"field": "y2"}}
    size = data["patients_per_column"]
    footer = units.capitalize() + f", {size} to a column" * (size > 1)
    layers = [
        *cells(values, RANKS, WIDTH, height),
        theme.layer("rect", strip, band),
        theme.texts(letters, color="white", fontWeight="bold"),
        theme.texts([(WIDTH + 6, middle, "Group")], align="left", fontWeight="bold"),
        theme.layer("rule", lines, ends, color=theme.INK, strokeWidth=0.6),
        labels_down(data["models"], height, WIDTH + 6, "left"),
        theme.texts([(WIDTH / 2, height + 12, footer)], fontSize=12),
    ]
    return theme.plot(layers, WIDTH, height)


def _branches(joins: Sequence[float], length: float) -> list[tuple[float, ...]]:
    """A dendrogram's segments as (place, height, place, height), from where neighbours join."""
    leaves = len(joins) + 1
    tallest = max(joins, default=0) or 1
    tops = {leaf: ((leaf + 0.5) * length / leaves, 0.0) for leaf in range(leaves)}
    other_end = list(range(leaves))
    segments: list[tuple[float, ...]] = []
    for gap in np.argsort(joins, kind="stable").tolist():
        (left, left_height), (right, right_height) = tops[gap], tops[gap + 1]
        top = TREE * joins[gap] / tallest
        segments += [
            (left, left_height, left, top),
            (left, top, right, top),
            (right, top, right, right_height),
        ]
        first, last = other_end[gap], other_end[gap + 1]
        other_end[first], other_end[last] = last, first
        tops[first] = tops[last] = ((left + right) / 2, top)
    return [tuple(round(value, 2) for value in segment) for segment in segments]
