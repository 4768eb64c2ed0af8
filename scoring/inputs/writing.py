"""The one writer of the CSV files that riskboard hands out."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice

from scoring.settings import Settings

_FORMULA = re.compile(r"'*\s*[=+\-@＝＋－＠].", re.DOTALL)
_NUMBER = re.compile(r"[-+](?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?")
_QUOTED = '",;|\t\r\n'
_NEEDS_QUOTES = re.compile(f"[{_QUOTED}]")
_ODD_START = re.compile(rf"\0(?![\w\0]|\Z|{_NUMBER.pattern}\0)")
"""Among cells that each stand between two NULs, one that may be a formula."""


def csv_bytes(header: Sequence[str], rows: Iterable[Iterable[object]]) -> bytes:
    """UTF-8 with commas. None and NaN become empty cells.

    Text that a spreadsheet would run as a formula gets a leading apostrophe, which the readers remove.
    """
    return b"".join(csv_pieces(header, rows))


def csv_pieces(header: Sequence[str], rows: Iterable[Iterable[object]]) -> Iterator[bytes]:
    """The same file, a thousand rows at a time."""
    yield (",".join(_fields(header)) + "\n").encode(errors="replace")
    for width, alike in groupby(map(tuple, rows), len):
        while batch := list(islice(alike, 1000)):
            cells = zip(*map(_fields, zip(*batch, strict=True)), strict=True) if width else [()] * len(batch)
            yield "".join([(",".join(row) or '""') + "\n" for row in cells]).encode(errors="replace")


def _fields(column: Iterable[object]) -> list[str]:
    """Most columns hold nothing to escape, which is far quicker to see for all cells at once."""
    texts = ["" if cell is None or cell != cell else str(cell) for cell in column]
    joined = "\0".join(["", *texts, ""])
    is_plain = joined.count("\0") == len(texts) + 1 and not any(mark in joined for mark in _QUOTED)
    if is_plain and not _ODD_START.search(joined):
        return texts
    return list(map({text: _field(text) for text in set(texts)}.__getitem__, texts))


def _field(cell: str) -> str:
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
