"""Figures and tables as files."""

import json
import re
from typing import Any

from reporting.blocks import Figure, Link, Spec, Table
from reporting.figures.theme import CONFIG, GREY
from reporting.formatting import MISSING, Shown
from scoring.inputs.writing import csv_bytes

SCHEMA = "https://vega.github.io/schema/vega-lite/v6.json"
_NOT_IN_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


def figure_spec(figure: Figure) -> Spec:
    spec = figure.draw()
    if figure.stamp:
        stamp = {"text": figure.stamp, "orient": "bottom", "anchor": "end", "fontSize": 10}
        # Nested only where it must be: the PDF writer refuses deep groups.
        spec = {"concat": [spec]} if "title" in spec else spec
        spec = spec | {"title": stamp | {"fontWeight": "normal", "color": GREY, "frame": "bounds"}}
    return {"$schema": SCHEMA, "config": CONFIG, **_printable(spec)}


def figure_json(figure: Figure) -> str:
    return json.dumps(figure_spec(figure), allow_nan=False)


def _printable(part: Any) -> Any:
    """One control character in a label would make the whole SVG unreadable."""
    if isinstance(part, str):
        return _NOT_IN_XML.sub(" ", part)
    if isinstance(part, dict):
        return {key: _printable(value) for key, value in part.items()}
    if isinstance(part, list | tuple):
        return part if part and isinstance(part[0], int | float) else [_printable(item) for item in part]
    return part


def spec_as_svg(spec: str) -> bytes:
    import vl_convert

    return vl_convert.vegalite_to_svg(spec, allowed_base_urls=[]).encode()


def svg_as_pdf(svg: bytes) -> bytes:
    import vl_convert

    return vl_convert.svg_to_pdf(svg.decode())


def table_csv(table: Table) -> bytes:
    """Numbers go out as numbers, unrounded; an estimate takes two more columns for its interval."""
    widths = [
        max((len(_exported(row[at])) for row in table.rows), default=1) for at in range(len(table.header))
    ]
    header = [
        title + suffix
        for title, width in zip(table.header, widths, strict=True)
        for suffix in ("", ": lower", ": upper")[:width]
    ]
    rows = (
        [
            value
            for cell, width in zip(row, widths, strict=True)
            for value in (*_exported(cell), None, None)[:width]
        ]
        for row in (table.every_row() if table.every_row else table.rows)
    )
    return csv_bytes(header, rows)


def _exported(cell: str | Link) -> tuple[str | float | None, ...]:
    if isinstance(cell, Link):
        return (cell.text,)
    if isinstance(cell, Shown) and cell.values.count(None) < len(cell.values):
        return cell.values
    return (None if cell == MISSING else str(cell),)
