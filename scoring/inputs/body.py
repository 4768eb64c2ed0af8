"""The rows under a header, as a rectangle of cells."""

from collections.abc import Iterable
from itertools import islice

import numpy as np

from scoring.data import Ints, Texts
from scoring.errors import InputError
from scoring.inputs.header import is_note
from scoring.inputs.problems import counted, listed, quoted
from scoring.inputs.sheets import Sheet
from scoring.inputs.writing import unescape

SUMMARIES = {"total", "totals", "grand total", "sum", "mean", "average"}


def read_body(sheet: Sheet, first_row: int, width: int) -> tuple[Texts, Ints]:
    """The cells from that row on, and each row's number. Empty rows and notes are left out."""
    with sheet.reading() as rows:
        cells, ends = _end_to_end(islice(rows, first_row - 1, None), sheet)
    numbers = np.arange(first_row, first_row + len(ends))
    if (ends == width * (numbers - first_row + 1)).all():
        cells = cells.reshape(-1, width)
    else:
        cells, numbers = _evened(cells, ends, numbers, width, sheet)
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


def _end_to_end(rows: Iterable[list[str]], sheet: Sheet) -> tuple[Texts, Ints]:
    """All cells in one line, and where each row ends. A loop in Python would cost as much as the parsing."""
    flat: list[str] = []
    ends = np.fromiter(map(len, map(flat.__iadd__, rows)), dtype=np.int64)
    stripped = map(str.strip, flat)
    if "'" in sheet.text or not sheet.separator:
        stripped = map(unescape, stripped)
    return np.fromiter(stripped, dtype=object, count=len(flat)), ends


def _evened(cells: Texts, ends: Ints, numbers: Ints, width: int, sheet: Sheet) -> tuple[Texts, Ints]:
    """Short rows are filled up, and long ones lose their empty ends."""
    starts = np.append(0, ends[:-1])
    kept = np.ones(len(ends), dtype=bool)
    uneven = []
    for at in np.flatnonzero(ends - starts != width).tolist():
        row = cells[starts[at] : ends[at]].tolist()
        if not any(row) or is_note([" ".join(row)]):
            kept[at] = False
        elif any(row[width:]) or sheet.separator == " ":  # there, a gap cannot be told from its neighbour
            uneven.append(numbers[at])
    if uneven:
        raise InputError(
            f"The table has {counted(width, 'column')}, but another number of cells in row "
            f"{listed(uneven, str)}. Look for a decimal comma or other separator in a cell without quotes.",
            source=sheet.source,
        )
    places = starts[kept, None] + np.arange(width)
    places[places >= ends[kept, None]] = len(cells)
    return np.append(cells, np.array("", dtype=object))[places], numbers[kept]
