"""Judges the columns of a table whose rows have been matched to hidden patients."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from scoring.data import Flags, Floats, Ints, Outcomes
from scoring.inputs.cells import Column, code_key, is_missing, numbers_or_gaps, try_flags
from scoring.inputs.dates import try_days
from scoring.inputs.header import name_key
from scoring.inputs.problems import quoted
from scoring.inputs.table import Table
from scoring.midranks import midranks
from scoring.preparation import evidence
from scoring.settings import Columns

MOST_CODES = 12
MOST_PAIRED_COLUMNS = 1_000
LARGEST_VALUE = 1e50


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


def check_columns(table: Table, link: Link, outcomes: Outcomes, columns: Columns) -> Iterator[Fault]:
    hidden, first, patient = np.unique(link.hidden, return_index=True, return_inverse=True)
    linked, truth = table.take(link.rows), outcomes.take(hidden)
    all_times = np.sort(outcomes.time) if outcomes.time is not None else np.empty(0)
    innocent: list[tuple[bool, str, Floats]] = []
    for place, name in enumerate(table.header):
        if place == link.place:
            continue
        column = linked.column(place)
        days = try_days(column)
        each_row = numbers_or_gaps(column) if days is None else days
        values = np.full(len(hidden), np.nan)
        np.fmax.at(values, patient, each_row.clip(-LARGEST_VALUE, LARGEST_VALUE))  # of visits, the last
        fault = _by_name(column, truth, columns) if link.is_sure else None
        if not fault and days is None:
            fault = _copy_of_time(name, values, truth, all_times, link.is_sure)
        column = column.take(first)
        gaps = is_missing(column)
        fault = fault or _by_levels(column, gaps, truth) or _by_values(name, values, truth, days is not None)
        if fault := fault or _by_gaps(name, gaps, truth):
            yield fault
        elif not np.isnan(values).all():
            innocent.append((days is None, name, values))
    if truth.time is not None and innocent:
        _, names, series = zip(*sorted(innocent, key=lambda each: each[0])[:MOST_PAIRED_COLUMNS], strict=True)
        with threadpool_limits(1, "blas"):  # on a busy machine, its threads only wait for each other
            pairs = evidence.telling_differences(np.column_stack(series), truth.time)
        for later, earlier in pairs:
            cause = f"minus {quoted(names[earlier])} all but gives the follow-up time"
            yield Fault(f"difference:{name_key(names[earlier])}", False, names[later], cause)


def _by_name(column: Column, truth: Outcomes, columns: Columns) -> Fault | None:
    """The outcome's own column, filled in for even one hidden patient."""
    if name_key(column.name) != name_key(columns.outcome if truth.time is None else columns.event):
        return None
    filled = column.take(~is_missing(column))
    is_coded = truth.time is None or try_flags(filled) is not None
    is_coded = is_coded or (columns.event_value is not None and len(set(map(code_key, filled.cells))) <= 3)
    return (
        Fault("outcome", True, column.name, "holds the outcome") if len(filled.cells) and is_coded else None
    )


def _copy_of_time(
    name: str, values: Floats, truth: Outcomes, all_times: Floats, is_sure: bool
) -> Fault | None:
    known = ~np.isnan(values)
    if truth.time is None or not known.any():
        return None
    # A stray hidden patient or two, in a training file, are too few for the usual proof.
    is_stray = is_sure and known.all() and len(values) < 5 < len(all_times) and truth.time.min() > 10
    if (is_stray and np.array_equal(values, truth.time)) or (
        evidence.time_match_bits(values[known], truth.time[known], all_times) >= evidence.CERTAIN_BITS
    ):
        return Fault("outcome", True, name, "holds the follow-up time")
    return None


def _by_levels(column: Column, gaps: Flags, truth: Outcomes) -> Fault | None:
    filled = column.cells[~gaps]
    spellings = set(filled)
    if not 0 < len(spellings) <= 3 * MOST_CODES:
        return None
    keys = {cell: code_key(cell) for cell in spellings}
    codes = {key: at for at, key in enumerate(sorted(set(keys.values())))}
    levels = np.array([codes[keys[cell]] for cell in filled])
    rows = ~gaps
    if len(codes) == 1:  # a mark against a blank
        levels, rows = gaps.astype(np.int64), np.ones_like(gaps)
    for event in evidence.dichotomies(truth):
        bits = evidence.coding_bits(levels, event[rows])
        if bits >= evidence.CERTAIN_BITS and len(codes) <= MOST_CODES:
            return Fault("outcome", True, column.name, "holds the outcome")
        rates = np.bincount(levels, weights=event[rows]) / np.maximum(np.bincount(levels), 1)
        is_dense = min(event[rows].sum(), (~event[rows]).sum()) >= 3 * len(codes)
        if bits >= evidence.LIKELY_BITS or (
            is_dense and evidence.separation(midranks(rates[levels]), event[rows]) >= evidence.TELLING_AUC
        ):
            return Fault("predicts", False, column.name, "all but determines the outcome")
    return None


def _by_values(name: str, values: Floats, truth: Outcomes, is_date: bool) -> Fault | None:
    known = ~np.isnan(values)
    if known.sum() < 10:
        return None
    ranks = midranks(values[known])
    if truth.time is not None:
        time, event = truth.time[known], truth.event[known]
        overall = evidence.correlation(ranks, midranks(time))
        if abs(overall) >= 0.9995 and not is_date:
            return Fault("outcome", True, name, "holds the follow-up time")
        among_events = (
            evidence.correlation(midranks(ranks[event]), midranks(time[event])) if event.any() else 0
        )
        if max(abs(overall), abs(among_events)) >= evidence.TELLING_CORRELATION or (
            is_date and max(overall, among_events) >= evidence.TELLING_DATE_CORRELATION
        ):
            return Fault("predicts", False, name, "follows the follow-up time closely")
    auc = max(evidence.separation(ranks, event[known]) for event in evidence.dichotomies(truth))
    if auc >= evidence.TELLING_AUC:
        return Fault("predicts", False, name, f"all but determines the outcome (AUC {auc:.2f})")
    return None


def _by_gaps(name: str, gaps: Flags, truth: Outcomes) -> Fault | None:
    if gaps.all() or not gaps.any():
        return None
    ranks = midranks(gaps.astype(float))
    tells = any(
        evidence.separation(ranks, event) >= evidence.TELLING_AUC
        or evidence.marks_most_of_a_kind(gaps, event)
        or evidence.marks_most_of_a_kind(~gaps, event)
        for event in evidence.dichotomies(truth)
    )
    # A value from a later visit is there only for those who were followed that long.
    if tells or (
        truth.time is not None and evidence.separation(midranks(truth.time), gaps) >= evidence.TELLING_AUC
    ):
        return Fault("gaps", False, name, "is empty or not in a way that all but determines the outcome")
    return None
