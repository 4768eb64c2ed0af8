"""Predicted against observed, in groups of patients."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from reporting.blocks import Spec
from reporting.figures import theme
from reporting.formatting import is_known


def calibration(
    series: Mapping[str, Sequence[Mapping[str, Any]]],
    *,
    what: str = "risk",
    colours: Sequence[str] = theme.PALETTE,
    reach: float = 0,
) -> Spec:
    """Each point has `predicted`, `observed` and perhaps `ci`. One that was not estimable is left out.

    The axes go at least as far as `reach`, so that panels can share them.
    """
    points: list[Spec] = []
    for name, groups in series.items():
        for group in groups:
            if is_known(group["observed"]):
                low, high = group.get("ci") or (None, None)
                point: Spec = {"x": group["predicted"], "y": group["observed"], "low": low, "high": high}
                points.append(point | {"series": name})
    largest = max((max(point["x"], point["y"], point["high"] or 0) for point in points), default=1)
    largest = max(largest, reach)
    top = 1 if largest > 0.7 else max(math.ceil(largest * 10) / 10, 0.1)
    position = {
        "x": theme.axis("x", f"Predicted {what}", domain=(0, top)),
        "y": theme.axis("y", f"Observed {what}", domain=(0, top)),
        "color": theme.colour("series", series, colours),
    }
    bars = [point for point in points if is_known(point["low"]) and is_known(point["high"])]
    layers = [
        theme.diagonal(0, top),
        theme.layer("rule", bars, position | {"y": theme.along("low"), "y2": {"field": "high"}}, opacity=0.7),
        theme.layer("line", points, position, strokeWidth=1),
        theme.layer("circle", points, position, size=42, opacity=1),
    ]
    return theme.plot(layers, theme.SQUARE, theme.SQUARE)
