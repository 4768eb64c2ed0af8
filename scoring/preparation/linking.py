"""Finds the tables in a download, and the rows in them that are about hidden patients."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain

import numpy as np

from scoring.data import Outcomes
from scoring.errors import InputError, TooLargeError
from scoring.inputs import limits
from scoring.inputs.header import name_key
from scoring.inputs.matching import ID_NAME, ascii_part
from scoring.inputs.sheets import Sheet
from scoring.inputs.table import Opened, Table
from scoring.preparation.column_checks import Link
from scoring.settings import Columns

LEAST_NUMERIC_IDS = 3
MOST_DOUBTFUL_LINKS = 2


def loose_table(file: Opened, sheet: Sheet) -> Table:
    """The sheet's table or, if the readers would refuse it, its cells as they stand."""
    try:
        return file.table_of(sheet)
    except TooLargeError:
        raise
    except InputError:
        with sheet.reading(strict=False) as every_row:
            rows = [row for row in every_row if any(row)] or [[""]]
    width = max(map(len, rows))
    limits.check_shape(len(rows), width, sheet.source)
    cells = np.array(
        [[cell.strip() for cell in row] + [""] * (width - len(row)) for row in rows], dtype=object
    )
    header = tuple(name or f"column {at + 1}" for at, name in enumerate(cells[0]))
    return Table(sheet.source, header, cells, np.arange(1, len(rows) + 1), sheet.separator)


def _loose(ids: Iterable[str]) -> list[str]:
    """What is left of each id after a spreadsheet or another code page has had it."""
    return [id_.casefold().removesuffix(".0").lstrip("0") for id_ in map(ascii_part, ids)]


def labels_in(table: Table, sets: Iterable[Outcomes]) -> set[str]:
    """The cells that are an id or a patient of any of the sets."""
    labels = (each for hidden in sets for each in (hidden.ids, hidden.patient) if each is not None)
    return set(chain.from_iterable(labels)).intersection(table.cells.flat)


def find_links(table: Table, present: set[str], outcomes: Outcomes, columns: Columns) -> Iterator[Link]:
    """`present` is the table's `labels_in`."""
    by_id = _links(table, present, outcomes.row_of, columns.id)
    yield from by_id
    if outcomes.patient is not None:
        done = [link.rows for link in by_id if link.is_sure]
        row_of_patient = dict(zip(outcomes.patient.tolist(), range(len(outcomes)), strict=True))
        for link in _links(table, present, row_of_patient, columns.patient or "patient"):
            rest = ~np.isin(link.rows, np.concatenate(done)) if done else np.ones(len(link.rows), dtype=bool)
            if rest.any():
                yield Link(link.rows[rest], link.hidden[rest], link.place, link.is_sure)
    if len(table) == len(outcomes) and not any(link.is_sure for link in by_id):
        yield Link(np.arange(len(table)), np.arange(len(table)))


def _links(table: Table, present: set[str], exact: Mapping[str, int], usual_name: str) -> list[Link]:
    """`exact` gives each label's row among the hidden outcomes."""
    loose = dict(zip(_loose(exact), exact.values(), strict=True))
    loose.pop("", None)
    sure, doubtful = [], []
    present = present.intersection(exact)
    for place, cells in enumerate(table.cells.T):
        found = {cell: exact[cell] for cell in present.intersection(cells.tolist())} if present else {}
        is_sure = bool(found) and (
            name_key(table.header[place]) == name_key(usual_name)
            or any(len(cell) > 3 and not cell.isdigit() for cell in found)
        )
        may_be_ids = usual_name not in table or ID_NAME.fullmatch(name_key(table.header[place]))
        if may_be_ids and not found and not loose.keys().isdisjoint(_loose(cells[:: 1 + len(cells) // 50])):
            found = {cell: loose[key] for cell, key in zip(cells, _loose(cells), strict=True) if key in loose}
        if is_sure or (may_be_ids and len(found) >= LEAST_NUMERIC_IDS):
            hidden = np.array([found.get(cell, -1) for cell in cells])
            link = Link(np.flatnonzero(hidden >= 0), hidden[hidden >= 0], place, is_sure)
            if is_sure:
                sure.append(link)
            else:
                doubtful.append((len(found) ** 2 / len(link.rows), link))
    doubtful.sort(key=lambda each: -each[0])
    return sure[: MOST_DOUBTFUL_LINKS + 1] or [link for _, link in doubtful[:MOST_DOUBTFUL_LINKS]]


def count_mentions(sheet: Sheet, outcomes: Outcomes) -> int:
    """How many hidden ids occur anywhere in the sheet. Ids that are numbers would occur in any."""
    text = sheet.text or "\n".join("\t".join(row) for row in sheet.grid)
    ids = {id_ for id_ in outcomes.ids if len(id_) > 3 and not id_.isdigit()}
    if not ids:
        return 0
    # Whole words, but only those that start like an id: most of a table is numbers.
    initials = re.escape("".join({id_[0] for id_ in ids}))
    words = re.finditer(rf"[{initials}](?<!\w.)(?<!\w[.\-].)(?:[\w.\-]*\w)?", text)
    return len(ids.intersection(word[0] for word in words))
