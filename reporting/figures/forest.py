"""Estimates with their intervals, one a row."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from reporting.blocks import Spec
from reporting.figures import theme
from reporting.formatting import Interval, estimate, is_known, number

WIDTH = 320
COLOURS = {"plain": theme.ACCENT, "pooled": theme.INK, "reference": theme.VERMILION, "range": theme.GREY}


@dataclass(frozen=True)
class ForestRow:
    label: str
    value: float | None
    ci: Interval = None
    kind: Literal["plain", "pooled", "reference", "range"] = "plain"
    """A range, such as a prediction interval, is drawn without a point."""
    note: str = ""


def forest(
    rows: Sequence[ForestRow],
    axis_title: str,
    *,
    line: float | None = None,
    log: bool = False,
    digits: int = 3,
) -> Spec:
    points: list[Spec] = []
    bars: list[Spec] = []
    for at, row in enumerate(rows):
        mark = {"row": at, "colour": COLOURS[row.kind]}
        if is_known(row.value) and row.kind != "range":
            shape, size = ("diamond", 150) if row.kind == "pooled" else ("square", 42)
            points.append(mark | {"x": row.value, "shape": shape, "size": size})
        if row.ci and all(map(is_known, row.ci)):
            bars.append(mark | {"x": row.ci[0], "x2": row.ci[1]})
    position = {
        "x": theme.axis("x", axis_title, type="log" if log else None, padding=6),
        "y": theme.by_row(len(rows)),
        "color": {"field": "colour", "type": "nominal", "scale": None},
    }
    symbol = {
        "shape": {"field": "shape", "type": "nominal", "scale": None},
        "size": theme.along("size") | {"scale": None},
    }
    layers = [
        theme.layer("rule", bars, position | {"x2": {"field": "x2"}}, strokeWidth=1.25),
        theme.layer("point", points, position | symbol, filled=True, opacity=1),
        theme.row_labels([row.label for row in rows]),
        theme.row_labels([_text(row, digits) for row in rows], WIDTH + 14, align="left", limit=320),
    ]
    if line is not None and (points or bars):
        layers.insert(0, theme.guide("x", line))
    return theme.plot(layers, WIDTH, max(len(rows), 1) * (22 if len(rows) <= 20 else 15))


def _text(row: ForestRow, digits: int) -> str:
    if row.kind == "range" and row.ci:
        figures = f"{number(row.ci[0], digits)} to {number(row.ci[1], digits)}"
    else:
        figures = estimate(row.value, row.ci, digits) if is_known(row.value) else ""
    return "; ".join(filter(None, [figures, row.note]))
