"""Judges the columns of a table whose rows have been matched to hidden patients."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from scoring.data import Flags, Floats, Ints, Outcomes, Texts
from scoring.inputs.cells import code_key, is_missing, try_flags
from scoring.inputs.dates import try_days
from scoring.inputs.header import name_key
from scoring.inputs.problems import quoted
from scoring.inputs.table import Table
from scoring.preparation import evidence
from scoring.settings import Columns
from scoring.threads import one_thread

MOST_CODES = 12
MOST_PAIRED_COLUMNS = 1_000
LARGEST_VALUE = 1e50
BLOCK_CELLS = 50_000
"""Columns are judged together, as many as stay in the processor's cache."""


class Fault(NamedTuple):
    rule: str
    refuse: bool
    column: str
    cause: str
    """Completes "Column x ..."."""


@dataclass(frozen=True, eq=False)
class Link:
    """Which hidden row each of some rows of a table is about."""

    rows: Ints
    hidden: Ints
    place: int | None = None
    """Of the column that made the link; None if rows were matched by position."""
    is_sure: bool = False
    """False where the ids are numbers that any column might hold."""


@dataclass(frozen=True, eq=False)
class _Block:
    """Some columns, with one entry for each hidden patient along the last axis."""

    names: list[str]
    cells: Texts
    """Patients × columns, as in a table."""
    gaps: Flags
    values: Floats
    is_date: Flags


class _Times(NamedTuple):
    overall: evidence.TimeRanks
    of_events: evidence.TimeRanks


Found = Iterator[tuple[int, Fault]]
"""Each with its column's place. Of a column's faults, the first counts."""


def check_columns(table: Table, link: Link, outcomes: Outcomes, columns: Columns) -> Iterator[Fault]:
    hidden, first, patient = np.unique(link.hidden, return_index=True, return_inverse=True)
    order = first.argsort()  # Patients stay in the table's order, so that most tables need no copy.
    truth, first, patient = outcomes.take(hidden[order]), first[order], order.argsort()[patient]
    linked = table if len(link.rows) == len(table) else table.take(link.rows)
    cells, gaps = linked.cells, _gaps(linked)
    values, is_date = _values(linked, gaps, link.place)
    if len(first) < len(linked):
        each_row, values = values, np.full((len(values), len(first)), np.nan)
        cells, gaps = cells[first], gaps[:, first]
        for of_patients, of_rows in zip(values, each_row, strict=True):
            np.fmax.at(of_patients, patient, of_rows)  # of visits, the last
    all_times = np.sort(outcomes.time) if outcomes.time is not None else np.empty(0)
    places = [place for place in range(len(table.header)) if place != link.place]
    faults = dict(_by_name(linked, places, truth, columns)) if link.is_sure else {}
    times = None
    if truth.time is not None:
        times = _Times(evidence.TimeRanks(truth.time), evidence.TimeRanks(truth.time[truth.event]))
    size = max(1, BLOCK_CELLS // len(truth))
    for some in (places[at : at + size] for at in range(0, len(places), size)):
        block = _Block(
            [table.header[at] for at in some], cells[:, some], gaps[some], values[some], is_date[some]
        )
        for at, fault in chain(
            _copy_of_time(block, truth, all_times, link.is_sure),
            _by_levels(block, truth),
            _by_values(block, truth, times),
            _by_gaps(block, truth, times),
        ):
            faults.setdefault(some[at], fault)
    yield from (faults[place] for place in sorted(faults))
    has_values = np.asarray(~np.isnan(values).all(axis=1))
    innocent = [place for place in places if place not in faults and has_values[place]]
    if truth.time is not None and innocent:
        innocent = sorted(innocent, key=lambda place: not is_date[place])[:MOST_PAIRED_COLUMNS]
        names = [table.header[place] for place in innocent]
        with one_thread():
            pairs = evidence.telling_differences(values[innocent], truth.time)
        for later, earlier in pairs:
            cause = f"minus {quoted(names[earlier])} all but gives the follow-up time"
            yield Fault(f"difference:{name_key(names[earlier])}", False, names[later], cause)


def _gaps(table: Table) -> Flags:
    """Columns × rows."""
    gaps = np.isnan(table.numbers)
    for place, unread in enumerate(gaps):
        unread[unread] = is_missing(table.column(place).take(unread))
    return gaps


def _values(table: Table, gaps: Flags, id_place: int | None) -> tuple[Floats, Flags]:
    """Columns × rows of numbers, or of days; and which columns are dates."""
    values = table.numbers.clip(-LARGEST_VALUE, LARGEST_VALUE)
    is_date = np.zeros(len(values), bool)
    # Of numbers, only the likes of 20190331 are dates.
    may_be_dates = ((np.isnan(values) & ~gaps) | (values > 1800_00_00)).any(axis=1)
    for place in np.flatnonzero(may_be_dates).tolist():
        if place != id_place and (days := try_days(table.column(place))) is not None:
            values[place], is_date[place] = days, True
    return values, is_date


def _by_name(table: Table, places: list[int], truth: Outcomes, columns: Columns) -> Found:
    """The outcome's own column, filled in for even one hidden patient."""
    key = name_key(columns.outcome if truth.time is None else columns.event)
    for place in (place for place in places if name_key(table.header[place]) == key):
        column = table.column(place)
        filled = column.take(~is_missing(column))
        is_coded = truth.time is None or try_flags(filled) is not None
        is_coded |= columns.event_value is not None and len(set(map(code_key, set(filled.cells)))) <= 3
        if len(filled.cells) and is_coded:
            yield place, Fault("outcome", True, column.name, "holds the outcome")


def _copy_of_time(block: _Block, truth: Outcomes, all_times: Floats, is_sure: bool) -> Found:
    if truth.time is None:
        return
    is_copy = evidence.time_match_bits(block.values, truth.time, all_times) >= evidence.CERTAIN_BITS
    # A stray hidden patient or two, in a training file, are too few for the usual proof.
    if is_sure and len(truth) < 5 < len(all_times) and truth.time.min() > 10:
        is_copy |= (block.values == truth.time).all(axis=1)
    for at in np.flatnonzero(is_copy & ~block.is_date).tolist():
        yield at, Fault("outcome", True, block.names[at], "holds the follow-up time")


def _by_levels(block: _Block, truth: Outcomes) -> Found:
    for at in range(len(block.names)):
        if fault := _by_codes(block.names[at], block.cells[:, at], block.gaps[at], truth):
            yield at, fault


def _by_codes(name: str, cells: Texts, gaps: Flags, truth: Outcomes) -> Fault | None:
    rows = ~gaps
    first = slice(10 * MOST_CODES)  # These rows of most measurements already hold too many values.
    if len(set(cells[first][rows[first]])) > 3 * MOST_CODES:
        return None
    if not 0 < len(spellings := set(cells[rows])) <= 3 * MOST_CODES:
        return None
    codes = {key: at for at, key in enumerate(set(map(code_key, spellings)))}
    level_of = {cell: codes[code_key(cell)] for cell in spellings}
    levels = np.fromiter(map(level_of.__getitem__, cells[rows]), np.int64)
    if len(codes) == 1:  # a mark against a blank
        levels, rows = gaps.astype(np.int64), np.ones_like(gaps)
    sizes = np.bincount(levels)
    for event in evidence.dichotomies(truth):
        events = np.bincount(levels[event[rows]], minlength=len(sizes))
        bits = evidence.coding_bits(sizes, events)
        if bits >= evidence.CERTAIN_BITS and len(codes) <= MOST_CODES:
            return Fault("outcome", True, name, "holds the outcome")
        is_dense = min(events.sum(), (sizes - events).sum()) >= 3 * len(codes)
        if bits >= evidence.LIKELY_BITS or (
            is_dense and evidence.separation_by_level(sizes, events) >= evidence.TELLING_AUC
        ):
            return Fault("predicts", False, name, "all but determines the outcome")
    return None


def _by_values(block: _Block, truth: Outcomes, times: _Times | None) -> Found:
    known = ~np.isnan(block.values)
    places = np.flatnonzero(known.sum(axis=1) >= 10)
    if not len(places):
        return
    ranks, known = evidence.ranks_of(block.values[places]), known[places]
    overall = among_events = np.zeros(len(places))
    if times:
        overall = evidence.correlation(ranks, times.overall.among(known))
        if (event := truth.event).any():
            among_events = evidence.correlation(
                evidence.ranks_of(ranks[:, event]), times.of_events.among(known[:, event])
            )
    aucs = np.max([evidence.separation(ranks, event) for event in evidence.dichotomies(truth)], axis=0)
    for at, *both, auc in zip(places.tolist(), overall, among_events, aucs, strict=True):
        name, is_date = block.names[at], block.is_date[at]
        if abs(both[0]) >= 0.9995 and not is_date:
            yield at, Fault("outcome", True, name, "holds the follow-up time")
        elif max(map(abs, both)) >= evidence.TELLING_CORRELATION or (
            is_date and max(both) >= evidence.TELLING_DATE_CORRELATION
        ):
            yield at, Fault("predicts", False, name, "follows the follow-up time closely")
        elif auc >= evidence.TELLING_AUC:
            yield at, Fault("predicts", False, name, f"all but determines the outcome (AUC {auc:.2f})")


def _by_gaps(block: _Block, truth: Outcomes, times: _Times | None) -> Found:
    places = np.flatnonzero(block.gaps.any(axis=1) & ~block.gaps.all(axis=1))
    if not len(places):
        return
    gaps, tells = block.gaps[places], np.zeros(len(places), bool)
    # Two values rank that far apart, and only their distance counts.
    ranks = np.where(gaps, len(truth) / 2, 0)
    for event in evidence.dichotomies(truth):
        tells |= evidence.separation(ranks, event) >= evidence.TELLING_AUC
        tells |= evidence.marks_most_of_a_kind(gaps, event) | evidence.marks_most_of_a_kind(~gaps, event)
    if times:  # A value from a later visit is there only for those followed that long.
        tells |= evidence.separation(times.overall.of_all, gaps) >= evidence.TELLING_AUC
    cause = "is empty or not in a way that all but determines the outcome"
    yield from ((at, Fault("gaps", False, block.names[at], cause)) for at in places[tells].tolist())
