"""What text cells mean: gaps, numbers, events and labels."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product
from operator import methodcaller
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from scoring.data import Flags, Floats, Ints, Texts
from scoring.errors import InputError
from scoring.inputs.problems import Problems, counted, listed, quoted

MISSING = frozenset(
    {"", ".", "-", "–", "—", "?", "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "nat", "null", "#null!"}
)
"""Not "none" or "unknown", which are often real levels."""
_AS_NAN = {
    "".join(letters): "nan" for gap in MISSING for letters in product(*zip(gap, gap.upper(), strict=True))
}
"""Those in every mix of letter cases."""
EVENT_WORDS = {
    **dict.fromkeys(("1", "true", "t", "yes", "y", "dead", "died", "deceased"), True),
    **dict.fromkeys(("0", "false", "f", "no", "n", "alive", "censored", "living"), False),
}
_EXPONENT = r"(?:[eE][-+]?\d+)?"
_SPELLINGS = {
    mark: re.compile(
        rf"[-+]?(?:(?:[1-9]\d{{0,2}}(?:[{groups} '’]\d{{3}})+|\d+)(?:[{mark}]\d*)?|[{mark}]\d+){_EXPONENT}",
        re.ASCII,
    )
    for mark, groups in (".,", ",.")
}
"""A number, for each decimal mark."""
_WORD = re.compile(r"(?!inf)[a-z]|$", re.ASCII | re.IGNORECASE)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_SMALL_WHOLE = re.compile(r"[-+]?\d{1,3}")


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    cells: Texts
    rows: Ints
    """Each cell's row number in the file."""
    source: str = ""
    separator: str = ""
    ids: Texts | None = None
    """If given, messages name each row's id too."""

    @classmethod
    def of(cls, series: Any) -> Self:
        """From a pandas Series, such as a column of `Table.frame`."""
        cells = ["" if gap else str(cell).strip() for cell, gap in zip(series, series.isna(), strict=True)]
        source, separator = (series.attrs.get(key, "") for key in ("source", "separator"))
        return cls(
            str(series.name), np.array(cells, dtype=object), series.index.to_numpy(), source, separator
        )

    def take(self, rows: NDArray[Any]) -> Self:
        ids = None if self.ids is None else self.ids[rows]
        return replace(self, cells=self.cells[rows], rows=self.rows[rows], ids=ids)

    def refuse(self, faulty: Flags, cause: str, advice: str = "") -> None:
        """If any cell is faulty, raise an error that reads "Column x <cause> in 2 rows: ..."."""
        if not faulty.any():
            return

        def show(at: int) -> str:
            about = [] if self.ids is None or not self.ids[at] else [f"id {quoted(self.ids[at])}"]
            about += [quoted(self.cells[at])] if self.cells[at] else []
            return f"row {self.rows[at]}" + (f" ({': '.join(about)})" if about else "")

        places = np.flatnonzero(faulty)
        where = (
            show(places[0]) if len(places) == 1 else f"{counted(len(places), 'row')}: {listed(places, show)}"
        )
        raise InputError(
            f"Column {quoted(self.name)} {cause} in {where}. {advice}".strip(), source=self.source
        )


def is_missing(column: Column) -> Flags:
    return _each(column, _AS_NAN.__contains__, bool)


def _each(column: Column, meaning: Any, dtype: type) -> NDArray[Any]:
    return np.fromiter(map(meaning, column.cells.tolist()), dtype=dtype, count=len(column.cells))


def to_numbers(column: Column, *, allow_missing: bool = False) -> Floats:
    """Finite numbers, with NaN for a gap if those are allowed."""
    values, unclear = _parse_numbers(column)
    if np.isfinite(values).all() and not unclear.any():
        return values
    missing = is_missing(column) | (column.cells == "None")
    text = np.isnan(values) & ~missing
    percent = text & _each(column, lambda cell: cell.endswith("%"), bool)
    problems = Problems(column.source)
    for faulty, cause, advice in (
        (missing & (not allow_missing), "has no value", ""),
        (np.isinf(values), "is not finite", ""),
        (percent, "holds percentages", "Write 0.25 for 25%."),
        (text & ~percent, "is not a number", ""),
        (
            unclear,
            "has a mark that could stand for decimals or for thousands",
            "Write numbers without thousands separators, or with a decimal point in a comma-separated file.",
        ),
    ):
        with problems.collect():
            column.refuse(faulty, cause, advice)
    problems.raise_any()
    return values


def try_numbers(column: Column) -> Floats | None:
    try:
        return to_numbers(column, allow_missing=True)
    except InputError:
        return None


def numbers_or_gaps(column: Column) -> Floats:
    """NaN for whatever is not a finite number: for looking at a column, never for scoring it."""
    values = _parse_numbers(column)[0]
    return np.where(np.isfinite(values), values, np.nan)


def number_share(column: Column) -> float:
    """The share of numbers among the cells that are not gaps."""
    filled = np.count_nonzero(~is_missing(column))
    return np.count_nonzero(~np.isnan(_parse_numbers(column)[0])) / filled if filled else 0.0


def leaves_mark_open(column: Column) -> bool:
    """Whether it has cells like 1,234, and none that shows if the mark is for decimals or for thousands."""
    is_open = False
    for cell in (cell for cell in column.cells if "." in cell or "," in cell):
        if len(readings := _readings(cell)) == 1:
            return False
        is_open |= len(readings) == 2
    return is_open


def _parse_numbers(column: Column) -> tuple[Floats, Flags]:
    """Each cell's value or NaN, and the cells like 1,234 whose meaning the column leaves open."""
    unclear = np.zeros(len(column.cells), dtype=bool)
    if (values := _plain_numbers(column)) is not None:
        return values, unclear
    readings = {cell: _readings(cell) for cell in set(column.cells) if not _WORD.match(cell)}
    if not readings:
        return np.full(len(unclear), np.nan), unclear
    open_cells = {cell for cell, both in readings.items() if len(set(both.values())) > 1}
    marks = {mark for both in readings.values() if len(both) == 1 for mark in both}
    if not marks:
        marks = {mark for cell in open_cells for mark in ".," if mark in cell}
        if column.separator == ";":
            marks = set() if _may_be_thousands(column.cells) else marks
        elif "," in marks:
            marks = set()
    mark = marks.pop() if len(marks) == 1 else ""
    if not mark:
        unclear = _each(column, open_cells.__contains__, bool)
    value = {cell: both.get(mark, next(iter(both.values()), math.nan)) for cell, both in readings.items()}
    return _each(column, lambda cell: value.get(cell, math.nan), float), unclear


def _plain_numbers(column: Column) -> Floats | None:
    """At C's speed, for the usual column: numbers with one evident decimal mark, and gaps."""
    cells = column.cells.tolist()
    text = "".join(cells)
    if "_" in text or (column.separator == ";" and _may_be_thousands(cells)):  # Python reads 1_0 as ten
        return None
    pointed: Iterable[str] = cells
    if "," in text:
        if "." in text or all(_GROUPED.fullmatch(cell) for cell in cells if "," in cell):
            return None
        pointed = map(methodcaller("replace", ",", "."), cells)
    else:
        with suppress(ValueError):
            return column.cells.astype(np.float64)
    with suppress(ValueError):
        return np.fromiter(map(float, map(_AS_NAN.get, cells, pointed)), np.float64, len(cells))
    return None


def _may_be_thousands(cells: Collection[str]) -> bool:
    """Like 403, 1.838, 96: a mark only ever before three digits, beside whole numbers under 1000."""
    return (
        all(
            _GROUPED.fullmatch(cell) or _SMALL_WHOLE.fullmatch(cell) or cell.casefold() in MISSING
            for cell in cells
        )
        and any(map(_GROUPED.fullmatch, cells))
        and any(map(_SMALL_WHOLE.fullmatch, cells))
    )


def _readings(cell: str) -> dict[str, float]:
    """The cell's value under each decimal mark that makes it a number."""
    if not cell.isascii():
        cell = re.sub(
            "[−–]", "-", cell if re.search("[²³¹⁰-₉]", cell) else unicodedata.normalize("NFKC", cell)
        )
    if cell.lstrip("+-").casefold() in ("inf", "infinity", "∞"):
        return dict.fromkeys(".,", math.inf)
    found = {}
    for mark, groups in (".,", ",."):
        if _SPELLINGS[mark].fullmatch(cell):
            bare = cell.replace(groups, "").replace(" ", "").replace("'", "").replace("’", "")
            found[mark] = float(bare.replace(",", "."))
    return found


def code_key(cell: str) -> str:
    """One spelling for a code: `Yes`, `YES` and `yes.`, or `1` and `1.0`."""
    key = unicodedata.normalize("NFKC", cell).strip().casefold()
    if key.endswith(".") and key[-2:-1].isalpha() and key not in MISSING:
        return key[:-1]
    whole = re.fullmatch(r"(-?\d+)[.,]0*(?:e\+?0+)?", key)
    return whole[1] if whole else key


def try_flags(column: Column) -> Floats | None:
    """1 and 0 for a column of yes and no, however spelt, with NaN for a gap. None for any other column."""
    keys = {cell: code_key(cell) for cell in set(column.cells)}
    words = set(keys.values()) - MISSING
    if not words <= EVENT_WORDS.keys():
        return None
    return _each(column, lambda cell: EVENT_WORDS.get(keys[cell], math.nan), float)


def to_events(column: Column, event_value: str | None = None) -> Flags:
    keys = {cell: code_key(cell) for cell in set(column.cells)}
    codes = set(keys.values()) - MISSING
    event = None if event_value is None else code_key(event_value)
    # A column that only marks the events, as the DREAM core table does with YES, leaves the rest blank.
    only_marks = codes == {event or "yes"}
    gaps = {cell for cell, key in keys.items() if key in MISSING and not (only_marks and key in ("", "."))}
    problems = Problems(column.source)
    with problems.collect():
        column.refuse(_each(column, gaps.__contains__, bool), "has no value")
    if event is not None and event not in codes:
        problems.add(
            f"Column {quoted(column.name)} never holds the event value {quoted(event_value or '')}. "
            f"It holds {listed(sorted(codes)) or 'nothing'}."
        )
    elif event is None:
        with problems.collect():
            unknown = codes - EVENT_WORDS.keys()
            column.refuse(
                _each(column, lambda cell: keys[cell] in unknown, bool),
                "is not 1/0, true/false, yes/no or dead/alive",
                f"Its values are {listed(sorted(codes))}. If that is its coding, name the value that means "
                "the event (--event-value, or columns.event_value).",
            )
    problems.raise_any()
    events = {cell for cell, key in keys.items() if (EVENT_WORDS.get(key) if event is None else key == event)}
    return _each(column, events.__contains__, bool)


def to_labels(column: Column) -> Texts:
    """Names such as cohorts'. Spellings that differ only in case or a final stop become the commonest one."""
    column.refuse(column.cells == "", "has no value")
    counts = Counter(column.cells)
    usual: dict[str, str] = {}
    for cell in sorted(counts, key=lambda cell: (-counts[cell], cell)):
        usual.setdefault(code_key(cell), cell)
    spelling = {cell: usual[code_key(cell)] for cell in counts}
    return _each(column, spelling.__getitem__, object)
