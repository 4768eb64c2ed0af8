"""Matches a prediction file's rows to a validation set's ids."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import repeat

import numpy as np

from scoring.data import Ints, Outcomes, Texts
from scoring.errors import InputError
from scoring.inputs.cells import Column
from scoring.inputs.header import name_key
from scoring.inputs.outcomes import refuse_repeats
from scoring.inputs.problems import Problems, counted, listed
from scoring.inputs.table import UNNAMED, Table, read_table

SAMPLE_ROWS = 2_000
ID_NAME = re.compile(r".*id|rpt|patient|subject|sample|case|participant")
ROW_NAMES = re.compile(r"unnamed:0|index|level0|row|rownames|rowid|x|1")
"""What R and pandas call row numbers that were saved and read again."""
OTHER, UNKNOWN = -1, -2


@dataclass(frozen=True, eq=False)
class Matched:
    """The rows of a file that belong to the validation set, and what is wrong with its ids."""

    table: Table
    id_place: int
    order: Ints
    """Puts the table's rows in the order of the outcomes, if there are no problems."""
    problems: Problems
    notices: list[str]

    def column(self, place: int) -> Column:
        return replace(self.table.column(place), ids=self.table.cells[:, self.id_place])

    @cached_property
    def value_places(self) -> list[int]:
        """Every column but the ids and any row numbers."""
        places = [at for at in range(len(self.table.header)) if at != self.id_place]
        return [at for at in places if len(places) == 1 or not _is_row_numbers(self.table, at, self.id_place)]


def match_rows(
    data: bytes, name: str, outcomes: Outcomes, other_ids: Collection[str], value_names: Collection[str]
) -> Matched:
    ids, places = outcomes.ids, outcomes.row_of
    if other_ids:
        places = dict.fromkeys(other_ids, OTHER) | places
    table = read_table(data, name, expect=["id", *value_names], ids=places)
    id_place = _find_ids(table, places, {name_key(name) for name in value_names}, ids)
    given = table.column(id_place)
    found = np.fromiter(map(places.get, given.cells.tolist(), repeat(UNKNOWN)), np.int64, len(table))
    ours = found >= 0
    counts = np.bincount(found[ours], minlength=len(ids))
    missing, unknown = ids[counts == 0], found == UNKNOWN
    problems = Problems(name)
    if len(missing):
        problems.add(f"Predictions are missing for {counted(len(missing), 'id')}: {listed(missing)}.")
    if unknown.any():
        blank = given.cells == ""
        with problems.collect():
            given.refuse(blank, "has no id")
        with problems.collect():
            given.refuse(unknown & ~blank, "has an unknown id", _near_miss(given.cells[unknown], missing))
    if counts.max(initial=0) > 1:
        with problems.collect():
            refuse_repeats(given.take(ours))
    notices = list(table.notices)
    if others := np.count_nonzero(found == OTHER):
        notices.append(f"Passed over {counted(int(others), 'row')} with ids of other validation sets.")
    if not ours.any():
        if others:
            problems.add(
                f"The file has {counted(int(others), 'row')} with ids of another validation set. "
                "Is it meant for another phase?"
            )
        problems.raise_any()
    order = np.zeros(len(ids), dtype=np.int64)
    order[found[ours]] = np.arange(np.count_nonzero(ours))
    return Matched(table if ours.all() else table.take(ours), id_place, order, problems, notices)


def _find_ids(table: Table, known: dict[str, int], value_keys: Collection[str], ids: Texts) -> int:
    """The column that holds the ids. Where ids are numbers, row numbers and ranks can look like them."""
    sample = table.cells[:SAMPLE_ROWS]
    keys = [name_key(name) for name in table.header]
    if "id" in keys and "id" not in value_keys and not known.keys().isdisjoint(sample[:, keys.index("id")]):
        return keys.index("id")
    hits = [len(known.keys() & column) for column in sample.T.tolist()]
    places = [at for at, key in enumerate(keys) if hits[at] and key not in value_keys]
    if len(keys) > 2:
        named = [at for at, key in enumerate(keys) if ID_NAME.fullmatch(key) and not ROW_NAMES.fullmatch(key)]
        rivals = named + [at for at in places if 2 * hits[at] > max(hits)]
        places = [at for at in places if not any(_is_row_numbers(table, at, rival) for rival in rivals)]
    if not places:
        raise InputError(
            f"No column holds the ids of the validation set, such as {listed(ids[:3])}. The columns are "
            f"{listed(table.header)}. {_near_miss(sample[:, :5].ravel(), ids)}".strip(),
            source=table.source,
        )
    most = max(hits[at] for at in places)
    return max(
        places, key=lambda at: (keys[at] == "id", hits[at] > 0.9 * most, bool(ID_NAME.fullmatch(keys[at])))
    )


def _is_row_numbers(table: Table, place: int, id_place: int) -> bool:
    """Row names stand left of the ids; they are whole numbers, or the ids again."""
    name = table.header[place]
    if place >= id_place or not (UNNAMED.fullmatch(name) or ROW_NAMES.fullmatch(name_key(name))):
        return False
    cells = table.cells[:, place]
    return all(map(str.isdigit, cells.tolist())) or bool((cells == table.cells[:, id_place]).all())


def ascii_part(text: str) -> str:
    """What is the same in whichever code page it is read."""
    return text if text.isascii() else text.encode("ascii", "ignore").decode()


def _near_miss(given: Texts, wanted: Texts) -> str:
    for change, cause in (
        (str.casefold, "letter case"),
        (lambda id_: id_.lstrip("0"), "leading zeros, which spreadsheets drop"),
        (lambda id_: id_.removesuffix(".0"), 'a final ".0"'),
        (ascii_part, "letters other than A to Z, which only UTF-8 and workbooks are sure to keep"),
    ):
        if set(map(change, given[:SAMPLE_ROWS])).intersection(map(change, wanted)) - {""}:
            return f"Ids are text and must match exactly: these differ in {cause}."
    return ""
