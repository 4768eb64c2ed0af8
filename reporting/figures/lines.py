"""A few curves on shared axes."""

from collections.abc import Iterable, Mapping, Sequence

from reporting.blocks import Spec
from reporting.figures import theme


def lines(
    series: Mapping[str, Iterable[Sequence[float | None]]],
    x_title: str,
    y_title: str,
    *,
    x_domain: Sequence[float] | None = None,
    y_domain: Sequence[float] | None = None,
    points: bool = False,
    line: float | None = None,
    whole_x: bool = False,
    x_ticks: Sequence[int] = (),
    colours: Sequence[str] = theme.PALETTE,
) -> Spec:
    """Each series is (x, y) pairs, joined in the order given. Dashes tell them apart without colour."""
    rows: list[Spec] = []
    for name, pairs in series.items():
        if pairs := list(pairs):
            xs, ys = (
                [None if v is None else float(f"{v:.5g}") for v in side] for side in zip(*pairs, strict=True)
            )
            rows.append({"series": name, "x": xs, "y": ys, "at": list(range(len(xs)))})
    x = theme.axis("x", x_title, domain=x_domain, nice=False if whole_x or x_ticks else None)
    if x_ticks:
        x = theme.ticks(x, values=list(x_ticks), tickCount=len(x_ticks), format="d")
    elif whole_x:
        x = theme.whole_ticks(x, x_domain or [value for row in rows for value in row["x"]])
    position = {
        "x": x,
        "y": theme.axis("y", y_title, domain=y_domain),
        "color": theme.colour("series", series, colours),
    }
    dashes = {"domain": list(series), "range": theme.cycled(theme.DASHES, len(series))}
    style = {"strokeDash": position["color"] | {"scale": dashes}, "order": theme.along("at")}
    curves = [theme.layer("line", rows, position | style, clip=y_domain is not None)]
    if points or any(len(row["x"]) == 1 for row in rows):
        dots = position | {"fill": position["color"] | {"legend": None}}
        del dots["color"]
        curves.append(theme.layer("circle", rows, dots, size=22, opacity=1))
    guides = [] if line is None else [theme.guide("y", line)]
    return theme.plot([*guides, *(theme.flattened(curve, "x", "y", "at") for curve in curves)])
