"""The spread of a few values in each of several groups."""

from collections.abc import Mapping, Sequence

import numpy as np

from reporting.blocks import Spec
from reporting.figures import theme
from reporting.formatting import is_known

HALF_HEIGHT = 0.42
BOX = 0.11


def violin(
    groups: Mapping[str, Sequence[float | None]], axis_title: str, *, line: float | None = None
) -> Spec:
    """Each group's density, box (median and quartiles), whiskers (range) and values."""
    shapes: list[Spec] = []
    boxes: list[Spec] = []
    points: list[Spec] = []
    for row, given in enumerate(groups.values()):
        values = np.array([value for value in given if is_known(value)], dtype=float)
        if not len(values):
            continue
        low, q1, median, q3, high = np.quantile(values, [0, 0.25, 0.5, 0.75, 1]).tolist()
        box = {"low": low, "q1": q1, "median": median, "q3": q3, "high": high}
        boxes.append(box | {"row": row, "top": row - BOX, "bottom": row + BOX})
        points.append({"row": row, "x": values.tolist()})
        if len(values) > 2 and high > low:
            grid = np.linspace(low, high, 40)
            bandwidth = 0.9 * values.std(ddof=1) * len(values) ** -0.2
            density = np.exp(-0.5 * ((grid[:, None] - values) / bandwidth) ** 2).sum(axis=1)
            half = (HALF_HEIGHT * density / density.max()).round(3)
            outline = {"top": (row - half).tolist(), "bottom": (row + half).tolist()}
            shapes.append({"row": row, "x": grid.tolist(), **outline})

    def at(x: str, y: str, **ends: str) -> Spec:
        position = {"x": theme.axis(x, axis_title, padding=8), "y": theme.by_row(len(groups), y)}
        return position | {channel: {"field": field} for channel, field in ends.items()}

    body = theme.layer("area", shapes, at("x", "top", y2="bottom", detail="row"), orient="vertical")
    body["mark"] |= {"color": theme.BLUE, "opacity": 0.2}
    dots = theme.layer("circle", points, at("x", "row"), color=theme.ACCENT, size=16, opacity=0.8)
    layers = [
        theme.flattened(body, "x", "top", "bottom"),
        theme.layer("rule", boxes, at("low", "row", x2="high"), color=theme.INK),
        theme.layer("rect", boxes, at("q1", "top", x2="q3", y2="bottom"), fill="white", stroke=theme.INK),
        theme.layer("rule", boxes, at("median", "top", y2="bottom"), color=theme.INK, strokeWidth=2.5),
        theme.flattened(dots, "x"),
        theme.row_labels(list(groups)),
    ]
    if line is not None:
        layers.insert(0, theme.guide("x", line))
    return theme.plot(layers, 400, max(len(groups), 1) * (52 if len(groups) <= 10 else 34))
