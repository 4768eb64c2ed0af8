"""Curves over follow-up, with counts of patients beneath the axis."""

import math
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from typing import Any

from reporting.blocks import Spec
from reporting.figures import theme
from reporting.figures.lines import lines
from reporting.formatting import patients

WIDTH = 360
WIDE = 840
HEIGHT = 260
TIME = "Time (months)"


def kaplan_meier(
    curves: Mapping[str, Mapping[str, Any]],
    months: Sequence[int],
    *,
    colours: Sequence[str] = theme.PALETTE,
    notes: Sequence[str] = (),
) -> Spec:
    """`months` are the axis's ticks, at which each curve gives its numbers at risk."""
    longest = max(curve["steps"]["month"][-1] for curve in curves.values())
    if longest < months[-1] / 2:  # the public form's curves stop early
        months = months[: max(bisect_left(months, longest), 1) + 1]
    steps = [{"series": name, **curve["steps"]} for name, curve in curves.items()]
    censored = [
        {"series": name, **curve["censored"]} for name, curve in curves.items() if "censored" in curve
    ]
    y = theme.axis("survival", "Survival (%)", domain=(0, 1))
    position = {
        "x": theme.ticks(
            theme.axis("month", TIME, domain=(0, months[-1]), nice=False),
            values=list(months),
            tickCount=len(months),
        ),
        "y": theme.ticks(y, labelExpr="format(100 * datum.value, 'd')"),
        "color": theme.colour("series", curves, colours),
    }
    position["color"]["legend"] = (position["color"]["legend"] or {}) | {
        "title": None,
        "symbolType": "stroke",
    }
    band = position | {"y": theme.along("lower"), "y2": {"field": "upper"}}
    bands = theme.layer(
        "area", steps if len(curves) <= 3 else [], band, interpolate="step-after", opacity=0.12
    )
    marks = theme.layer("point", censored, position, shape="M0,-1L0,1", size=36, strokeWidth=0.8, opacity=1)
    fields = ("month", "survival", "lower", "upper")
    layers = [
        theme.flattened(bands, *fields),
        theme.flattened(theme.layer("line", steps, position, interpolate="step-after"), *fields),
        theme.flattened(marks, "month", "survival"),
        _notes(notes, steps, months[-1]),
        *_counts(
            "Number at risk",
            {name: curve["at_risk"][: len(months)] for name, curve in curves.items()},
            months,
            (0, months[-1]),
        ),
    ]
    return theme.plot(layers, WIDTH, HEIGHT)


def _notes(notes: Sequence[str], steps: Sequence[Spec], last_month: int) -> Spec:
    """At the top right, unless a curve stays up there."""
    late = [
        survival
        for curve in steps
        for month, survival in zip(curve["month"], curve["survival"], strict=True)
        if month > 0.55 * last_month
    ]
    if max(late, default=0) < 0.78:
        return theme.texts([(WIDTH, 6 + 14 * at, note) for at, note in enumerate(notes)], align="right")
    return theme.texts(
        [(8, HEIGHT - 10 - 14 * up, note) for up, note in enumerate(reversed(notes))], align="left"
    )


def auc_by_month(
    series: Mapping[str, Sequence[float | None]],
    months: Sequence[int],
    counts: Mapping[str, Sequence[int | None]],
    *,
    wide: bool = False,
) -> Spec:
    width = WIDE if wide else WIDTH
    known = [value for values in series.values() for value in values if value is not None]
    lowest = min(math.floor(min(known, default=0.5) * 10) / 10, 0.5)
    span = (months[0], months[-1]) if len(months) > 1 else (months[0] - 1, months[0] + 1)
    step = tick_step(span[1] - span[0])
    shown = [at for at, month in enumerate(months) if month % step == 0]
    ticks = [months[at] for at in shown]
    pairs = {name: zip(months, values, strict=True) for name, values in series.items()}
    spec = lines(
        pairs,
        TIME,
        "Time-dependent AUC",
        x_domain=span,
        y_domain=(lowest, 1),
        points=len(months) <= 40,
        line=0.5 if lowest < 0.5 else None,
        x_ticks=ticks,
    )
    rows = {name: [values[at] for at in shown] for name, values in counts.items()}
    return theme.plot([*spec["layer"], *_counts("Patient counts", rows, ticks, span, width)], width, HEIGHT)


def tick_step(months: float) -> int:
    """The finest step in the calendar's own units that labels the span with at most nine ticks."""
    return next((step for step in (1, 2, 3, 6, 12, 24, 60, 120) if months / step <= 8), 240)


def _counts(
    heading: str,
    rows: Mapping[str, Sequence[int | None]],
    months: Sequence[int],
    span: tuple[int, int],
    width: int = WIDTH,
) -> list[Spec]:
    top = HEIGHT + 54
    cells, labels = [], []
    for row, (name, counts) in enumerate(rows.items(), 1):
        labels.append((-22.0, top + 15 * row, name))
        for month, value in zip(months, counts, strict=True):
            cells.append((width * (month - span[0]) / (span[1] - span[0]), top + 15 * row, patients(value)))
    return [
        theme.texts([(-22, top, heading)], align="right", fontWeight="bold"),
        theme.texts(labels, align="right", limit=120),
        theme.texts(cells),
    ]
