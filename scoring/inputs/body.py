"""The rows under a header, as a rectangle of cells."""

import numpy as np

from scoring.data import Ints
from scoring.errors import InputError
from scoring.inputs.header import is_note
from scoring.inputs.problems import counted, listed, quoted
from scoring.inputs.sheets import Sheet
from scoring.inputs.spans import Index, Spans
from scoring.inputs.writing import unescape

SUMMARIES = {"total", "totals", "grand total", "sum", "mean", "average"}


def read_body(sheet: Sheet, first_row: int, width: int) -> tuple[Spans, Ints]:
    """The cells from that row on, and each row's number. Empty rows and notes are left out."""
    rows = sheet.rows
    rows.require_sound(len(rows), sheet.source)
    edges, numbers = rows.edges[first_row - 1 :], np.arange(first_row, len(rows) + 1)
    if (edges[1:] - edges[:-1] == width).all():
        cells = rows.cells[edges[0] :].reshape(len(numbers), width)
    else:
        cells, numbers = _evened(sheet, numbers, width)
    if "'" in sheet.text or not sheet.separator:
        cells = _unescaped(cells)
    if not cells[:, 0].filled.all():
        filled = cells.filled.any(axis=1)
        cells, numbers = cells[filled], numbers[filled]
    if not len(numbers):
        raise InputError("The file has a header but no rows of data.", source=sheet.source)
    label = next(filter(None, cells[-1].texts), "")
    if label.casefold().rstrip(":") in SUMMARIES and not Index(Spans.of([label])).holds_any(cells[:-1]):
        raise InputError(
            f"Row {numbers[-1]} is a summary ({quoted(label)}), not a patient. Remove it.",
            source=sheet.source,
        )
    return cells, numbers


def _unescaped(cells: Spans) -> Spans:
    marked = cells.filled
    marked[marked] = cells.data[cells.starts[marked]] == ord("'")
    marked[marked] = [unescape(cell) != cell for cell in cells[marked].texts]
    return Spans(cells.data, cells.starts + marked, cells.ends)


def _evened(sheet: Sheet, numbers: Ints, width: int) -> tuple[Spans, Ints]:
    """Short rows are filled up, and long ones lose their empty ends."""
    rows = sheet.rows
    starts, ends = rows.edges[numbers - 1], rows.edges[numbers]
    kept = ends > starts
    odd = np.flatnonzero(kept & (ends - starts != width))
    uneven = []
    for at, row in zip(odd.tolist(), rows.lists(numbers[odd] - 1), strict=True):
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
    is_there = places < ends[kept, None]
    cells = rows.cells[places * is_there]
    return Spans(cells.data, cells.starts * is_there, cells.ends * is_there), numbers[kept]
