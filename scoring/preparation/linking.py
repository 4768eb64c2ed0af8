"""Finds the tables in a download, and the rows in them that are about hidden patients."""

import re
from collections.abc import Iterator

import numpy as np

from scoring.data import Outcomes, Texts
from scoring.errors import InputError, TooLargeError
from scoring.inputs import limits
from scoring.inputs.header import name_key
from scoring.inputs.matching import ID_NAME, ascii_part
from scoring.inputs.sheets import Sheet
from scoring.inputs.spans import Index, Places, Spans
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
        sheet.rows.require_sound(len(sheet.rows), sheet.source, strict=False)
    rows = [row for row in sheet.rows.lists(np.arange(len(sheet.rows))) if any(row)] or [[""]]
    width = max(map(len, rows))
    limits.check_shape(len(rows), width, sheet.source)
    cells = np.array([row + [""] * (width - len(row)) for row in rows], dtype=object)
    header = tuple(name or f"column {at + 1}" for at, name in enumerate(cells[0]))
    return Table(sheet.source, header, Spans.of(cells), np.arange(1, len(rows) + 1), sheet.separator)


def _loose(ids: Spans) -> Spans:
    """What is left of ids after a spreadsheet or another code page has had them."""
    text = ascii_part("\0" + ids.joined()).lower().replace(".0\0", "\0")
    return Spans.split(re.sub("\0" + "00*", "\0", text)[1:]).reshape(*ids.starts.shape)


def find_links(table: Table, outcomes: Outcomes, columns: Columns) -> Iterator[Link]:
    by_id = _links(table, outcomes.ids, columns.id)
    yield from by_id
    if outcomes.patient is not None:
        done = [link.rows for link in by_id if link.is_sure]
        for link in _links(table, outcomes.patient, columns.patient or "patient"):
            rest = ~np.isin(link.rows, np.concatenate(done)) if done else np.ones(len(link.rows), dtype=bool)
            if rest.any():
                yield Link(link.rows[rest], link.hidden[rest], link.place, link.is_sure)
    if len(table) == len(outcomes) and not any(link.is_sure for link in by_id):
        yield Link(np.arange(len(table)), np.arange(len(table)))


def _links(table: Table, labels: Texts, usual_name: str) -> list[Link]:
    labels = labels[::-1]  # Of a patient's rows, the last stands for them.
    known = Spans.of(labels)
    exact, loose = Index(known).places(table.spans), Index(_loose(known))

    def loose_places(cells: Spans) -> Places:
        cells = _loose(cells)
        return np.where(cells.filled, loose.places(cells), -1)

    has_exact = exact.max(axis=0) >= 0
    has_loose = loose_places(table.spans[:: 1 + len(table) // 50]).max(axis=0) >= 0
    sure, doubtful = [], []
    for place in np.flatnonzero(has_exact | has_loose).tolist():
        key, cells = name_key(table.header[place]), table.spans[:, place]
        may_be_ids = usual_name not in table or ID_NAME.fullmatch(key)
        is_sure = bool(has_exact[place]) and (
            key == name_key(usual_name) or any(map(_is_telling, cells[exact[:, place] >= 0]))
        )
        if not (is_sure or may_be_ids):
            continue
        hidden = exact[:, place] if has_exact[place] else loose_places(cells)
        rows = np.flatnonzero(hidden >= 0)
        found = cells[rows].distinct[0]
        if is_sure or len(found) >= LEAST_NUMERIC_IDS:
            link = Link(rows, len(labels) - 1 - hidden[rows].astype(np.int64), place, is_sure)
            if is_sure:
                sure.append(link)
            else:
                doubtful.append((len(found) ** 2 / len(link.rows), link))
    doubtful.sort(key=lambda each: -each[0])
    return sure[: MOST_DOUBTFUL_LINKS + 1] or [link for _, link in doubtful[:MOST_DOUBTFUL_LINKS]]


def _is_telling(id_: str) -> bool:
    """A number, or a very short id, could occur in any table."""
    return len(id_) > 3 and not id_.isdigit()


def count_mentions(sheet: Sheet, outcomes: Outcomes) -> int:
    """How many hidden ids occur anywhere in the sheet."""
    text = sheet.text or "\n".join("\t".join(row) for row in sheet.grid)
    ids = outcomes.ids.tolist()
    initials = "".join(letter for letter in {id_[:1] for id_ in ids} if letter in text)
    if not initials or not (telling := set(filter(_is_telling, ids))):
        return 0
    # Whole words, but only those that start like an id: most of a table is numbers.
    words = re.finditer(rf"[{re.escape(initials)}](?<!\w.)(?<!\w[.\-].)(?:[\w.\-]*\w)?", text)
    return len(telling.intersection(word[0] for word in words))
