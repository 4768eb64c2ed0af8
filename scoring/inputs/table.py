"""A user's file as a table of text, however it was saved."""

import difflib
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from itertools import chain, filterfalse, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from scoring.data import Floats, Ints, Texts
from scoring.errors import InputError, TooLargeError
from scoring.inputs import limits
from scoring.inputs.body import read_body
from scoring.inputs.cells import Column, numbers_or_gaps
from scoring.inputs.header import TOP_ROWS, Row, find_start, name_key
from scoring.inputs.problems import counted, listed, quoted
from scoring.inputs.sheets import SAVE_AS, Sheet, read_sheets
from scoring.inputs.unpacking import Part, unpack
from scoring.inputs.writing import unescape

if TYPE_CHECKING:
    import pandas as pd

UNNAMED = re.compile(r"column \d+")


@dataclass(frozen=True, eq=False)
class Table:
    source: str
    header: tuple[str, ...]
    """A column without a name is called `column 3`, by its place."""
    cells: Texts
    """Rows × columns, without surrounding spaces."""
    rows: Ints
    """Each row's number in the file."""
    separator: str = ""
    notices: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.rows)

    def __contains__(self, name: str) -> bool:
        return name_key(name) in self._places

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for place, name in enumerate(self.header):
            places.setdefault(name_key(name), []).append(place)
        return places

    def find(self, name: str) -> int | None:
        """The column's place. Letter case and spacing only matter between columns that differ in no more."""
        places = self._places.get(name_key(name), [])
        if len(places) > 1:
            places = [at for at in places if self.header[at].casefold() == name.casefold()] or places
        if len(places) > 1:
            raise InputError(
                f"There are {len(places)} columns called {quoted(name)}. Rename or remove all but one.",
                source=self.source,
            )
        return places[0] if places else None

    def index(self, name: str) -> int:
        place = self.find(name)
        if place is None:
            close = difflib.get_close_matches(name_key(name), self._places, n=1)
            hint = f" Did you mean {quoted(self.header[self._places[close[0]][0]])}?" if close else ""
            raise InputError(
                f"There is no column {quoted(name)}. The columns are {listed(self.header, most=12)}.{hint}",
                source=self.source,
            )
        return place

    def column(self, which: str | int) -> Column:
        place = self.index(which) if isinstance(which, str) else which
        return Column(self.header[place], self.cells[:, place], self.rows, self.source, self.separator)

    @cached_property
    def numbers(self) -> Floats:
        """Columns × rows: `numbers_or_gaps` of every column."""
        return np.array([numbers_or_gaps(self.column(place)) for place in range(len(self.header))])

    def take(self, rows: NDArray[Any]) -> Self:
        return replace(self, cells=self.cells[rows], rows=self.rows[rows])

    @property
    def frame(self) -> "pd.DataFrame":
        import pandas as pd

        frame = pd.DataFrame(self.cells, columns=list(self.header), index=self.rows, copy=True)
        frame.attrs.update(source=self.source, separator=self.separator)
        return frame


def read_table_file(path: Path | str, *, expect: Collection[str] = ()) -> Table:
    return read_table(limits.read_bytes(path), str(path), expect=expect)


def read_table(data: bytes, name: str, *, expect: Collection[str] = (), ids: Collection[str] = ()) -> Table:
    """Read the one table in a text file, workbook or archive.

    Column names in `expect` and cell values in `ids` help to find the sheet and its header, if they occur.
    """
    return Opened(data, name, expect, ids).table()


class Opened:
    """A file that is being read. It keeps its last sheet, so that a second look does not parse it again."""

    def __init__(self, data: bytes, name: str, expect: Collection[str], ids: Collection[str] = ()) -> None:
        self.data, self.name, self._ids = data, name, ids
        self._keys = {name_key(column) for column in expect} - {""}
        self.sheets_of = lru_cache(1)(partial(read_sheets, source=name, expect=self._keys))
        self.table_of = lru_cache(1)(partial(sheet_table, keys=self._keys, ids=ids))

    @cached_property
    def parts(self) -> list[Part]:
        return unpack(self.data, self.name)

    def table(self) -> Table:
        found: list[tuple[int, str, Table]] = []
        errors: list[tuple[int, InputError]] = []
        for part in self.parts:
            sheets = []
            with _noting(errors, 0, part.name, self.name):
                sheets = self.sheets_of(part)
            for sheet in sheets:
                with _noting(errors, sheet.height, sheet.name, self.name):
                    table = self.table_of(sheet)
                    found.append((self._fit(table), sheet.name, table))
                    cells = sum(each.cells.size for *_, each in found)
                    limits.check_count(cells, limits.MAX_CELLS, "cells", self.name)
        if errors:  # notes beside the table may be unreadable; the longest sheet is taken for the table
            height, error = max(errors, key=lambda each: each[0])
            if not any(fit or len(table) >= height for fit, _, table in found):
                raise error
        if not found:
            raise InputError("The file holds no table.", source=self.name)
        return _choose(found) if len(found) + len(errors) > 1 else found[0][2]

    def _fit(self, table: Table) -> int:
        if not self._ids:
            return sum(key in table for key in self._keys)
        return any(cell in self._ids for cell in table.cells[:TOP_ROWS].flat)


@contextmanager
def _noting(errors: list[tuple[int, InputError]], height: int, place: str, source: str) -> Iterator[None]:
    try:
        yield
    except TooLargeError as error:
        raise TooLargeError(*error.problems, source=source) from None
    except InputError as error:
        where = f"In {quoted(place)}: " if place else ""
        errors.append((height, InputError(*(where + problem for problem in error.problems), source=source)))


def _choose(found: list[tuple[int, str, Table]]) -> Table:
    fit, name, table = max(found, key=lambda each: (each[0], each[2].cells.size))
    rivals = [other for other_fit, other, _ in found if other_fit == fit]
    if fit and len(rivals) > 1:
        raise InputError(
            f"The file holds several tables that could be meant: {listed(rivals)}. Keep only one.",
            source=table.source,
        )
    return replace(table, notices=(*table.notices, f"Only {quoted(name)} was read from this file."))


def sheet_table(sheet: Sheet, keys: Collection[str], ids: Collection[str]) -> Table:
    limits.check_count(sheet.height - 100 * TOP_ROWS, limits.MAX_ROWS, "rows", sheet.source)
    with sheet.reading() as rows:
        top = list(islice(_filled_rows(rows, sheet.source), TOP_ROWS))
    if not top:
        raise InputError("The file is empty.", source=sheet.source)
    start = find_start(top, keys, ids, sheet.source)
    first = top[start.position]
    limits.check_shape(sheet.height - first.number + (not start.has_header), len(first.cells), sheet.source)
    body = top[start.position + start.has_header :]
    names = list(first.cells) if start.has_header else [""] * len(first.cells)
    if sheet.separator == " " and names[0] == "#":  # NumPy writes its header as a comment
        del names[0]
    if _lacks_name_for_row_names(sheet, names, body):
        names.insert(0, "")
    cells, numbers = read_body(sheet, first.number + start.has_header, len(names))
    kept = [at for at, name in enumerate(names) if name or any(cells[:, at])]
    header = tuple(unescape(names[at]).removeprefix("# ") or f"column {at + 1}" for at in kept)
    notices = [f"Passed over {counted(start.position, 'row')} above the table."] if start.position else []
    cells = cells if len(kept) == len(names) else cells[:, kept]
    if sheet.code_page and (words := _beyond_ascii(chain(header, cells.ravel()))):
        notices.append(
            f"The file does not say which letters it uses. Read as {sheet.code_page}, it holds "
            f"{listed(words, most=3)}. If that is misspelt: {SAVE_AS}"
        )
    return Table(sheet.source, header, cells, numbers, sheet.separator, tuple(notices))


def _beyond_ascii(cells: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filterfalse(str.isascii, cells)))


def _filled_rows(rows: Iterable[list[str]], source: str) -> Iterator[Row]:
    for number, cells in enumerate(rows, 1):
        if any(cells := list(map(str.strip, cells))):
            limits.check_count(len(cells), limits.MAX_COLUMNS, "columns", source)
            yield Row(number, cells)


def _lacks_name_for_row_names(sheet: Sheet, names: list[str], body: list[Row]) -> bool:
    """R's write.table. With commas, an unquoted decimal comma looks the same, so more proof is needed."""
    if not body or any(len(row.cells) != len(names) + 1 for row in body):
        return False
    if not any(row.cells[-1] for row in body):
        return False
    numbered = all(row.cells[0].isdigit() for row in body)
    is_quoted = f'\n"{body[0].cells[0]}"' in sheet.text
    return {",": numbered and is_quoted, " ": numbered or is_quoted}.get(sheet.separator, True)
