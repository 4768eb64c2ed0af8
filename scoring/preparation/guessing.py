"""Guesses which columns are which, for an organiser to confirm."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from scoring.errors import InputError
from scoring.inputs.cells import Column, try_flags, try_numbers
from scoring.inputs.dates import to_years
from scoring.inputs.header import name_key
from scoring.inputs.table import Table
from scoring.settings import OutcomeKind

SAMPLE_ROWS = 5_000
NAMES = {
    "id": (
        "id",
        "rpt|usubjid|subjid",
        "(patient|subject|sample|case|record|biopsy|pat)(id|no|number)?",
        ".*id",
    ),
    "patient": ("(patient|subject|person|pat)(id|no|number)?|usubjid",),
    "time": (
        "time|lkadtp",
        "(os|pfs|dfs|rfs|fu|surv|survival|followup)(time|days|months|years)",
        ".*time.*|.*follow.*|days|months|duration",
    ),
    "event": (
        "event|death",
        "status|dead|died|(os|pfs|dfs|rfs|vital)(status|event)?",
        ".*(event|death|status|relapse|recur).*",
    ),
    "outcome": ("outcome", "label|class|target|diagnosis|response|result|cancer|y", ".*outcome.*"),
    "cohort": ("cohort", "(study|trial|site|centre|center|hospital|cohort|dataset)(id|name)?", "era|source"),
    "year": ("year", ".*year", ".*year(of|at).*", "date|(entry|enrol+ment|diagnosis|biopsy|surgery)date"),
}
"""For each role, patterns of names from the likeliest down. "Censored" is absent: its 1 means no event."""


@dataclass(frozen=True)
class Guess:
    type: OutcomeKind
    id: str | None
    time: str | None
    event: str | None
    outcome: str | None
    cohort: str | None
    year: str | None
    patient: str | None
    time_unit: Literal["days", "months", "years"]


def guess_columns(table: Table) -> Guess:
    sample = table.take(np.arange(min(len(table), SAMPLE_ROWS)))
    free = {place: name_key(name) for place, name in enumerate(table.header)}

    def pick(patterns: tuple[str, ...], fits: Callable[[Column], bool]) -> Column | None:
        for pattern in patterns:
            for place, key in free.items():
                if re.fullmatch(pattern, key) and fits(sample.column(place)):
                    del free[place]
                    return sample.column(place)
        return None

    id_ = pick(NAMES["id"], _is_unique) or pick((".*",), lambda c: _is_unique(c) and try_numbers(c) is None)
    time = pick(NAMES["time"], _is_duration)
    event = pick(NAMES["event"], lambda column: 2 <= _levels(column) <= 3)
    outcome = pick(NAMES["outcome"], lambda column: 2 <= _levels(column) <= 12)
    if not (time or event or outcome):
        flags = (column for column in map(sample.column, reversed(free)) if try_flags(column) is not None)
        outcome = next((column for column in flags if _levels(column) == 2), None)
    kind: OutcomeKind = "survival"
    if (
        time
        and not event
        and outcome
        and try_flags(outcome) is not None
        and "time" in name_key(time.name)[-4:]
    ):
        event, outcome = outcome, None
    if not (time and event) and (outcome := outcome or event):
        kind = "binary" if _levels(outcome) == 2 or try_flags(outcome) is not None else "categories"
        time = event = None
    cohort = pick(NAMES["cohort"], lambda column: _levels(column) <= max(2, len(sample) // 3))
    year = pick(NAMES["year"], _is_year)
    patient = pick(NAMES["patient"], lambda column: len(sample) // 20 < _levels(column) < len(sample))
    unit = time.name.casefold() if time else ""
    return Guess(
        kind,
        _name(id_),
        _name(time),
        _name(event),
        _name(outcome) if kind != "survival" else None,
        _name(cohort),
        _name(year),
        _name(patient),
        "months" if "month" in unit else "years" if "year" in unit else "days",
    )


def _name(column: Column | None) -> str | None:
    return column.name if column else None


def _levels(column: Column) -> int:
    return len({cell.casefold() for cell in column.cells})


def _is_unique(column: Column) -> bool:
    return len(set(column.cells) - {""}) == len(column.cells)


def _is_duration(column: Column) -> bool:
    values = try_numbers(column)
    return values is not None and _levels(column) > 3 and not (values < 0).any()


def _is_year(column: Column) -> bool:
    try:
        return bool(to_years(column).min() > 1800)
    except InputError:
        return False
