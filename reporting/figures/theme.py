"""The look of every figure, and shorthand for Vega-Lite.

Users' text goes only into data values and titles, never into a field name or an expression.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from reporting.blocks import Spec

INK = "#1a1a1a"
GREY = "#6b6b6b"
ACCENT = "#1f5f8b"
BLUE, VERMILION, GREEN, ORANGE = "#0072b2", "#d55e00", "#009e73", "#e69f00"
PALETTE = (BLUE, VERMILION, GREEN, ORANGE, "#cc79a7", "#56b4e9", "#000000", "#999999")
"""Okabe and Ito's colours, with grey for their yellow, which is lost on white."""
DASHES = ([1, 0], [6, 3], [2, 2], [8, 3, 2, 3])
DIVERGING = ("#2166ac", "#92c5de", "#f7f7f7", "#f4a582", "#b2182b")
WIDTH = 460
HEIGHT = 280
SQUARE = 300
WIDEST_LETTER = 12

_LABELS = {"labelFontSize": 11, "labelColor": INK, "titleFontSize": 12, "titleColor": INK}
CONFIG: Spec = {
    "aria": False,
    "background": "white",
    "font": "Liberation Sans, Arial, Helvetica, sans-serif",
    "padding": 8,
    "view": {"stroke": None},
    "axis": {
        **_LABELS,
        "grid": False,
        "domainColor": INK,
        "tickColor": INK,
        "titleFontWeight": "normal",
        "titlePadding": 8,
        "labelFlush": False,
        "labelLimit": 220,
    },
    "legend": {**_LABELS, "titleFontWeight": "normal", "labelLimit": 260, "symbolOpacity": 1},
    "title": {"anchor": "start", "fontSize": 12, "color": INK, "frame": "group", "limit": 440, "offset": 8},
    "text": {"fontSize": 11, "color": INK},
    "line": {"strokeWidth": 1.75},
    "range": {"category": list(PALETTE)},
}


def axis(field: str, title: str | None, **scale: Any) -> Spec:
    scale = {"zero": False} | {key: value for key, value in scale.items() if value is not None}
    if scale.get("type") == "log":
        del scale["zero"]
    if "domain" in scale:
        scale["domain"] = list(scale["domain"])
    return {"field": field, "type": "quantitative", "scale": scale, "axis": {"title": title, "tickCount": 6}}


def ticks(channel: Spec, **settings: Any) -> Spec:
    return channel | {"axis": channel["axis"] | settings}


def whole_ticks(channel: Spec, values: Sequence[float]) -> Spec:
    """Vega would put ticks between the whole numbers of a short axis."""
    low, high = int(min(values, default=0)), int(max(values, default=0))
    return ticks(channel, format="d", **({"values": list(range(low, high + 1))} if high - low <= 12 else {}))


def along(field: str) -> Spec:
    """A position on a scale that another layer describes."""
    return {"field": field, "type": "quantitative"}


def by_row(rows: int, field: str = "row") -> Spec:
    """Rows 0, 1, … from the top. Labels are drawn as text, so two rows may share one."""
    scale = {"domain": [-0.5, rows - 0.5], "reverse": True, "nice": False, "zero": False}
    return along(field) | {"scale": scale, "axis": None}


def cycled(styles: Sequence[Any], length: int) -> list[Any]:
    return [styles[index % len(styles)] for index in range(length)]


def colour(field: str, names: Iterable[str], colours: Sequence[str] = PALETTE) -> Spec:
    domain = list(names)
    legend = {"title": None, "orient": "top", "columns": 3 if max(map(len, domain), default=0) > 12 else 6}
    return {
        "field": field,
        "type": "nominal",
        "scale": {"domain": domain, "range": cycled(colours, len(domain))},
        "legend": legend if len(domain) > 1 else None,
    }


def layer(mark: str, rows: Iterable[Spec], encoding: Spec, **properties: Any) -> Spec:
    return {"data": {"values": list(rows)}, "mark": {"type": mark, **properties}, "encoding": encoding}


def flattened(part: Spec, *fields: str) -> Spec:
    """A layer whose rows hold lists in `fields`: far smaller than one row a point."""
    return part | {"transform": [{"flatten": list(fields)}]}


def guide(channel: str, value: float) -> Spec:
    """A dashed line across the plot at a value of x or y."""
    return layer("rule", [{"at": value}], {channel: along("at")}, color=GREY, strokeDash=[3, 3])


def diagonal(low: float, high: float) -> Spec:
    ends = [{"at": low}, {"at": high}]
    position = {"x": along("at"), "y": along("at")}
    return layer("line", ends, position, color=GREY, strokeDash=[3, 3], strokeWidth=1)


def row_labels(labels: Sequence[str], x: float = -10, **properties: Any) -> Spec:
    rows = [{"row": row, "label": label} for row, label in enumerate(labels)]
    encoding = {"y": by_row(len(labels)), "x": {"value": x}, "text": {"field": "label"}}
    return _text_layer(rows, encoding, {"align": "right", "limit": 220, **properties})


def _text_layer(rows: Sequence[Spec], encoding: Spec, properties: Spec) -> Spec:
    """A `limit` makes Vega measure each text twice more, which is slow; so it goes if none can reach it."""
    longest = max((len(row[encoding["text"]["field"]]) for row in rows), default=0)
    if longest * WIDEST_LETTER <= properties.get("limit", 0):
        properties.pop("limit", None)
    return layer("text", rows, encoding, **properties)


def pixels(field: str) -> Spec:
    return along(field) | {"scale": None, "axis": None}


def texts(placed: Iterable[tuple[float, float, str]], **properties: Any) -> Spec:
    """Text at (x, y) in pixels from the plot's top left corner."""
    rows = [{"left": round(x, 1), "top": round(y, 1), "text": text} for x, y, text in placed]
    return _text_layer(rows, {"x": pixels("left"), "y": pixels("top"), "text": {"field": "text"}}, properties)


def plot(layers: Iterable[Spec], width: float = WIDTH, height: float = HEIGHT) -> Spec:
    return {"width": width, "height": height, "layer": [part for part in layers if part["data"]["values"]]}


def panels(titled: Sequence[tuple[str, Spec]], columns: int = 2, *, wide_first: bool = False) -> Spec:
    """Lettered panels, each with its own scales and legend. A wide first one has a row to itself."""
    if len(titled) == 1:
        return titled[0][1] | {"title": titled[0][0]}
    lettered = [
        spec | {"title": f"{chr(65 + at % 26)}\u2003{title}"} for at, (title, spec) in enumerate(titled)
    ]
    own = dict.fromkeys(("color", "fill", "strokeDash", "shape"), "independent")
    layout = {"spacing": 28, "resolve": {"scale": own}}
    if wide_first:
        return {"vconcat": [lettered[0], {"hconcat": lettered[1:], **layout}], **layout}
    return {"concat": lettered, "columns": columns, **layout}
