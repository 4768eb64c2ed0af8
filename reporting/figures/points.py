"""Scatter plots and bars."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from reporting.blocks import Spec
from reporting.figures import theme

MOST_NAMED = 10
CHI2_95 = 5.991
"""The squared radius of an ellipse that holds 95% of a normal distribution in the plane."""


def paired_scores(points: Sequence[tuple[str, str, float, float]], x_title: str, y_title: str) -> Spec:
    """Each point is (name, kind, x, y), drawn about the line of equality."""
    values = [value for point in points for value in point[2:]]
    margin = max((max(values) - min(values)) * 0.08, 0.01)
    domain = (min(values) - margin, max(values) + margin)
    rows = [dict(zip(("name", "kind", "x", "y"), point, strict=True)) for point in points]
    position = {
        "x": theme.axis("x", x_title, domain=domain, nice=False),
        "y": theme.axis("y", y_title, domain=domain, nice=False),
    }
    kinds = theme.colour("kind", sorted({point[1] for point in points}, reverse=True))
    named = rows if len(rows) <= MOST_NAMED else []
    layers = [
        theme.diagonal(*domain),
        theme.layer("circle", rows, position | {"color": kinds}, size=44, opacity=0.85),
        theme.layer("text", named, position | {"text": {"field": "name"}}, align="left", dx=7, limit=120),
    ]
    return theme.plot(layers, 340, 340)


def components(data: Mapping[str, Any], cohorts: Sequence[str]) -> Spec:
    """Each cohort's centre and 95% ellipse, over its patients where they may be shown."""
    angles = np.linspace(0, 2 * np.pi, 73)
    circle = np.sqrt(CHI2_95) * np.array([np.cos(angles), np.sin(angles)])
    outlines, centres, patients = [], [], []
    for name, cohort in data["cohorts"].items():
        variances, directions = np.linalg.eigh(cohort["covariance"])
        x, y = (directions * np.sqrt(variances.clip(0)) @ circle + np.c_[cohort["centre"]]).round(3).tolist()
        outlines.append({"cohort": name, "x": x, "y": y, "at": list(range(len(x)))})
        centres.append({"cohort": name, "x": cohort["centre"][0], "y": cohort["centre"][1]})
        if "points" in cohort:
            patients.append({"cohort": name, **cohort["points"]})
    first, second = (
        f"Component {at} ({share:.0%} of variance)" for at, share in enumerate(data["explained"], 1)
    )
    position = {
        "x": theme.axis("x", first),
        "y": theme.axis("y", second),
        "color": theme.colour("cohort", cohorts),
    }
    outline = theme.layer("line", outlines, position | {"order": theme.along("at")}, strokeWidth=1.4)
    layers = [
        theme.flattened(theme.layer("circle", patients, position, size=10, opacity=0.35), "x", "y"),
        theme.flattened(outline, "x", "y", "at"),
        theme.layer("circle", centres, position, size=70, opacity=1),
    ]
    return theme.plot(layers, theme.SQUARE, theme.SQUARE)


def bars(rows: Sequence[tuple[str, str, int]], kinds: Sequence[str], axis_title: str) -> Spec:
    """Each row is (label, kind, count)."""
    data = [
        {"top": at - 0.36, "bottom": at + 0.36, "kind": kind, "x": value, "zero": 0}
        for at, (_, kind, value) in enumerate(rows)
    ]
    position = {
        "x": theme.whole_ticks(theme.axis("x", axis_title, zero=True), [0, *(row[2] for row in rows)]),
        "x2": {"field": "zero"},
        "y": theme.by_row(len(rows), "top"),
        "y2": {"field": "bottom"},
        "color": theme.colour("kind", kinds),
    }
    return theme.plot(
        [theme.layer("rect", data, position), theme.row_labels([row[0] for row in rows])], 360, 18 * len(rows)
    )
