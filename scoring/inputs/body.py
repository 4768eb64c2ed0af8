"""The rows under a header, as a rectangle of cells."""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

from scoring.data import Ints, Texts
from scoring.errors import InputError
from scoring.inputs.header import is_note
from scoring.inputs.problems import counted, listed, quoted
from scoring.inputs.sheets import Sheet
from scoring.inputs.writing import unescape

SUMMARIES = {"total", "totals", "grand total", "sum", "mean", "average"}
FEW_COLUMNS = 4
"""A table no wider is mostly ids and scores, which do not repeat."""
MOST_SHARED = 100_000


def read_body(sheet: Sheet, first_row: int, width: int) -> tuple[Texts, Ints]:
    """The cells from that row on, and each row's number. Empty rows and notes are left out."""
    with sheet.reading() as rows:
        flat, numbers = _end_to_end(islice(rows, first_row - 1, None), first_row, width, sheet)
    stripped = map(str.strip, flat)
    if "'" in sheet.text or not sheet.separator:
        stripped = map(unescape, stripped)
    cells = np.fromiter(stripped, dtype=object, count=len(flat)).reshape(-1, width)
    if not all(cells[:, 0].tolist()):
        filled = cells.astype(bool).any(axis=1)
        cells, numbers = cells[filled], numbers[filled]
    if not len(numbers):
        raise InputError("The file has a header but no rows of data.", source=sheet.source)
    label = next(filter(None, cells[-1]), "")
    if label.casefold().rstrip(":") in SUMMARIES and label not in cells[:-1]:
        raise InputError(
            f"Row {numbers[-1]} is a summary ({quoted(label)}), not a patient. Remove it.",
            source=sheet.source,
        )
    return cells, numbers


def _end_to_end(
    rows: Iterator[list[str]], first_row: int, width: int, sheet: Sheet
) -> tuple[list[str], Ints]:
    """All cells in one line, and the rows' numbers. Short rows are filled up; long ones lose empty ends."""
    flat: list[str] = []
    passed: list[int] = []
    uneven = []
    for row in _sharing(rows) if width > FEW_COLUMNS else rows:
        if len(row) != width:
            place, row = len(flat) // width + len(passed), [cell.strip() for cell in row]
            if not any(row) or is_note([" ".join(row)]):
                passed.append(place)
                continue
            if any(row[width:]) or sheet.separator == " ":  # there, a gap cannot be told from its neighbour
                uneven.append(first_row + place)
            row = row[:width] + [""] * (width - len(row))
        flat += row
    if uneven:
        raise InputError(
            f"The table has {counted(width, 'column')}, but another number of cells in row "
            f"{listed(uneven, str)}. Look for a decimal comma or other separator in a cell without quotes.",
            source=sheet.source,
        )
    places = np.arange(len(flat) // width + len(passed))
    return flat, first_row + (np.delete(places, passed) if passed else places)


def _sharing(rows: Iterator[list[str]]) -> Iterable[list[str]]:
    """Equal cells become one string, which saves most of a clinical table's memory."""
    seen: dict[str, str] = {}
    for row in rows:
        yield list(map(seen.setdefault, row, row))
        if len(seen) > MOST_SHARED:  # Unrounded measurements do not repeat.
            break
    yield from rows
