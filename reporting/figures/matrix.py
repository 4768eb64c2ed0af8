"""Grids of coloured cells. The cells are one image, since a million rectangles would not open anywhere."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reporting.blocks import Spec
from reporting.figures import theme
from scoring.data import Floats

MOST_LABELS = 80
MOST_PRINTED = 12
PIXELS = 1000
UNDEFINED = 200


@dataclass(frozen=True)
class Scale:
    title: str
    stops: Sequence[float]
    """Evenly spaced, one for each colour."""
    colours: Sequence[str]
    label: str = "format(datum.value, '~g')"
    """A Vega expression for the legend's labels."""


def cells(values: Floats, scale: Scale, width: float, height: float) -> list[Spec]:
    """The image, and an unseen mark that gives it a legend."""
    from PIL import Image, ImageColor

    channels = np.array([ImageColor.getrgb(colour) for colour in scale.colours]).T
    pixels = np.stack([np.interp(values, scale.stops, channel) for channel in channels], axis=-1)
    image = Image.fromarray(np.nan_to_num(pixels, nan=UNDEFINED).round().astype(np.uint8))
    # Viewers blur a small image as they enlarge it.
    size = (image.width * max(PIXELS // image.width, 1), image.height * max(PIXELS // image.height, 1))
    png = io.BytesIO()
    image.resize(size, Image.Resampling.NEAREST).save(png, "PNG", compress_level=3)
    url = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
    corner = {"x": {"value": 0}, "y": {"value": 0}}
    box = {"width": width, "height": height, "aspect": False, "align": "left", "baseline": "top"}
    key = theme.along("at") | {
        "scale": {
            "domain": list(scale.stops),
            "range": list(scale.colours),
            "interpolate": "rgb",
            "type": "linear",
        },
        "legend": {
            "title": scale.title,
            "titleLimit": 400,
            "orient": "bottom",
            "offset": 28,
            "direction": "horizontal",
            "gradientLength": 200,
            "gradientThickness": 10,
            "gradientOpacity": 1,
            "values": list(scale.stops),
            "labelExpr": scale.label,
        },
    }
    return [
        theme.layer("image", [{"url": url}], corner | {"url": {"field": "url"}}, **box),
        theme.layer("square", [{"at": scale.stops[0]}], corner | {"fill": key}, size=0),
    ]


def row_height(rows: int) -> float:
    return 34 if rows <= MOST_PRINTED else min(max(11, 400 / rows), 880 / rows)


def labels_down(labels: Sequence[str], height: float, x: float, align: str) -> Spec:
    step = height / len(labels)
    placed = [(x, (row + 0.5) * step, label) for row, label in enumerate(labels)]
    size = 11 if step >= 13 else 9
    return theme.texts(placed if len(labels) <= MOST_LABELS else [], align=align, fontSize=size, limit=170)


def matrix(
    values: Floats,
    rows: Sequence[str],
    columns: Sequence[str],
    scale: Scale,
    *,
    printed: Sequence[Sequence[str]] = (),
    upright: bool = False,
    column_title: str = "",
) -> Spec:
    """`printed` holds the text of each cell, for a grid small enough to show it."""
    height = row_height(len(rows)) * len(rows)
    step = 52 if len(columns) <= MOST_PRINTED else row_height(len(columns))
    width = step * len(columns)
    heads = [((at + 0.5) * step, -6, label) for at, label in enumerate(columns)]
    layers = [*cells(values, scale, width, height), labels_down(rows, height, -6, "right")]
    size = 11 if step >= 13 else 9
    if upright:
        every = 1 if len(columns) <= 20 else 5 if len(columns) <= MOST_LABELS else 50
        layers.append(theme.texts(heads[:1] + heads[max(every - 1, 1) :: every], baseline="bottom"))
        layers.append(theme.texts([(width / 2, -28, column_title)], fontSize=12))
    elif len(columns) <= MOST_LABELS:
        angle = 315 if len(columns) <= MOST_PRINTED else 270
        layers.append(theme.texts(heads, angle=angle, align="left", fontSize=size, limit=140))
    for dark in (False, True):
        placed = [
            ((column + 0.5) * step, (row + 0.5) * height / len(rows), text)
            for row, line in enumerate(printed)
            for column, text in enumerate(line)
            if _is_dark(values[row, column], scale) == dark
        ]
        layers.append(theme.texts(placed, color="white" if dark else theme.INK))
    return theme.plot(layers, width, height)


def _is_dark(value: float, scale: Scale) -> bool:
    greens = [int(colour[3:5], 16) for colour in scale.colours]
    return bool(np.interp(value, scale.stops, greens) < 135)
