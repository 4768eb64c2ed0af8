"""Finds the header among a sheet's first rows, below any titles and notes."""

import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

from scoring.errors import InputError
from scoring.inputs.cells import MISSING

TOP_ROWS = 50
"""How many rows that are not empty are searched."""
_SPACING = re.compile(r"[\s_.#'\-]+")
_VALUE = re.compile(r"[-+−]?[.,]?\d[\d.,:/ \-]*(?:[eE][-+]?\d+)?%?")
_FRACTION = re.compile(r"[-+−]?\d*[.,]\d+(?:[eE][-+]?\d+)?")


class Row(NamedTuple):
    number: int
    cells: list[str]


class Start(NamedTuple):
    position: int
    """Of the header among the rows given, or of the first data row where there is no header."""
    has_header: bool = True
    matches: int = 0
    """How many expected names the header holds."""


def name_key(name: str) -> str:
    """What `riskScoreGlobal`, `risk_score_global` and `Risk Score Global` have in common."""
    return _key(name[:200])


@lru_cache(maxsize=4096)
def _key(name: str) -> str:
    return _SPACING.sub("", unicodedata.normalize("NFKC", name).casefold())


def is_note(cells: list[str]) -> bool:
    """A comment, or the fence around a table that was copied from Markdown."""
    return cells[0].startswith(("# ", "##", "```"))


def find_start(top: list[Row], expect: Collection[str], ids: Collection[str], source: str) -> Start:
    """`expect` holds the keys of likely column names, and `ids` values that only data rows hold."""
    counts = [_filled(row.cells) for row in top]
    usual = sorted(counts)[len(counts) // 2]
    least = max(min(usual, 2), usual / 2)
    wide = [at for at, count in enumerate(counts) if count >= least]
    best = Start(0)
    for at in wide:
        matches = len({key for cell in top[at].cells if (key := name_key(cell)) in expect})
        if matches > best.matches and not (best.matches and _has_values(top[at].cells)):
            best = Start(at, matches=matches)
        if best.matches and at > best.position + 3:
            break
    row = top[best.position].cells
    if not best.matches or (best.matches == 1 and any(map(_FRACTION.fullmatch, row)) and best.position):
        best = _by_shape(top, [at for at in wide if not is_note(top[at].cells)] or wide, ids)
    _refuse_data_above(top, best, source)
    return best


def _filled(cells: list[str]) -> int:
    """R and pandas leave the first name empty, so that cell always counts."""
    return len(cells) - cells[1:].count("")


def _has_values(cells: list[str]) -> bool:
    return any(cell and (_VALUE.fullmatch(cell) or cell.casefold() in MISSING) for cell in cells)


def _by_shape(top: list[Row], wide: list[int], ids: Collection[str]) -> Start:
    """The first wide row, unless a row of names opens a wider or separate block of values further down."""
    start = wide[0]
    for at in wide[1:]:
        cells = top[at].cells
        if at + 1 >= len(top) - at or any(cell in ids for cell in cells):
            break
        opens_block = top[at].number > top[at - 1].number + 1 and _filled(cells) >= _filled(top[start].cells)
        is_wider = _filled(cells) > _filled(top[start].cells)
        if (opens_block or is_wider) and not _has_values(cells) and _has_values(top[at + 1].cells):
            start = at
    cells = top[start].cells
    is_data = bool(cells[0]) and any(cell in ids or _FRACTION.fullmatch(cell) for cell in cells)
    return Start(start, has_header=not is_data)


def _refuse_data_above(top: list[Row], start: Start, source: str) -> None:
    """Sorting a sheet can move its header down; the rows above it must not pass for a title."""
    if not 0 < start.position < len(top) - 1:
        return

    def pattern(cells: list[str]) -> list[bool]:
        return [bool(_VALUE.fullmatch(cell)) for cell in cells if cell]

    below = [pattern(row.cells) for row in top[start.position + 1 :]]
    above = [pattern(row.cells) for row in top[: start.position] if not is_note(row.cells)]
    alike = [shape for shape in above if any(shape) and shape in below]
    if len(alike) > 2 or any(len(shape) > 2 for shape in alike):
        raise InputError(
            f"Row {top[start.position].number} looks like the header, but there are rows of data above it. "
            "Move the header to the top.",
            source=source,
        )
