"""The one writer of the CSV files that riskboard hands out."""

import re
from collections.abc import Iterable, Sequence

from scoring.settings import Settings

_FORMULA = re.compile(r"'*\s*[=+\-@＝＋－＠].", re.DOTALL)
_NUMBER = re.compile(r"[-+](?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?")
_NEEDS_QUOTES = re.compile(r'[",;|\t\r\n]')


def csv_bytes(header: Sequence[str], rows: Iterable[Iterable[object]]) -> bytes:
    """UTF-8 with commas. None and NaN become empty cells.

    Text that a spreadsheet would run as a formula gets a leading apostrophe, which the readers remove.
    """
    lines = [",".join(map(_field, header)), *(",".join(map(_field, row)) or '""' for row in rows), ""]
    return "\n".join(lines).encode(errors="replace")


def _field(cell: object) -> str:
    if not isinstance(cell, str):
        if cell is None or cell != cell:
            return ""
        cell = str(cell)
    if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell):
        cell = "'" + cell
    return '"' + cell.replace('"', '""') + '"' if _NEEDS_QUOTES.search(cell) else cell


def unescape(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def template_csv(ids: Iterable[str], settings: Settings, id_column: str = "id") -> bytes:
    """A prediction file with the ids filled in and the predictions left empty."""
    names = {"survival": ("score",), "binary": ("probability",), "categories": settings.classes}[
        settings.type
    ]
    return csv_bytes([id_column, *names], ([id_, *[""] * len(names)] for id_ in sorted(ids)))
