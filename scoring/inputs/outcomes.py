"""Reads what happened to the patients."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from scoring.data import DAYS_PER_MONTH, DAYS_PER_YEAR, Floats, Ints, Outcomes, Texts
from scoring.errors import InputError
from scoring.inputs.cells import MISSING, Column, code_key, is_missing, to_events, to_labels, to_numbers
from scoring.inputs.dates import to_years
from scoring.inputs.header import name_key
from scoring.inputs.problems import Problems, listed, quoted
from scoring.inputs.table import Table, read_table
from scoring.settings import Columns, Settings, checked

DAYS_IN = {"days": 1.0, "months": DAYS_PER_MONTH, "years": DAYS_PER_YEAR}
LONGEST_FOLLOW_UP = 200 * DAYS_PER_YEAR
GROUP_ROLES = ("cohort", "patient", "year")
MAX_CLASSES = 50
SEVERITY = (
    ("none", "no", "negative", "normal", "benign", "healthy"),
    ("low", "lowgrade", "mild"),
    ("medium", "intermediate", "moderate"),
    ("high", "highgrade", "severe"),
)
"""Class names whose order goes without saying."""


def read_outcomes(data: bytes, name: str, columns: Columns, settings: Settings) -> Outcomes:
    return outcomes_from(read_outcomes_table(data, name, columns), columns, settings)


def read_outcomes_table(data: bytes, name: str, columns: Columns) -> Table:
    names = [columns.id, columns.time, columns.event, columns.outcome]
    return read_table(data, name, expect=names + [getattr(columns, role) or role for role in GROUP_ROLES])


def outcomes_from(table: Table, columns: Columns, settings: Settings) -> Outcomes:
    """Sorted by id, with times in days."""
    outcomes = outcomes_in_file_order(table, columns, settings)
    return outcomes.take(id_order(outcomes.ids))


def id_order(ids: Texts) -> Ints:
    return np.array(sorted(range(len(ids)), key=ids.tolist().__getitem__), dtype=np.int64)


def outcome_columns(columns: Columns, settings: Settings) -> tuple[str, ...]:
    return (columns.time, columns.event) if settings.type == "survival" else (columns.outcome,)


def resolve_columns(table: Table, columns: Columns) -> Columns:
    """Columns called cohort, patient or year have that role, unless they were given another."""
    roles = ("id", "time", "event", "outcome", *GROUP_ROLES)
    taken = {name_key(getattr(columns, role) or "") for role in roles}
    unnamed = [role for role in GROUP_ROLES if not getattr(columns, role)]
    return columns.model_copy(
        update={
            role: table.header[table.index(role)] if role in table and role not in taken else None
            for role in unnamed
        }
    )


def shared_columns(tables: Collection[Table], columns: Columns) -> Columns:
    """With each of those roles that all the tables have."""
    resolved = [resolve_columns(table, columns) for table in tables]
    names = {role: [getattr(each, role) for each in resolved] for role in GROUP_ROLES}
    return columns.model_copy(update={role: each[0] for role, each in names.items() if each and all(each)})


def outcomes_in_file_order(table: Table, columns: Columns, settings: Settings) -> Outcomes:
    columns = resolve_columns(table, columns)
    _check_columns(table, columns, settings)
    ids = table.column(columns.id)

    def column(name: str) -> Column:
        return replace(table.column(name), ids=ids.cells)

    found: dict[str, Any] = {}
    problems = Problems(table.source)
    with problems.collect():
        ids.refuse(is_missing(ids), "has no id")
    with problems.collect():
        refuse_repeats(
            ids, "Where a patient has several rows, give each its own id and add a patient column."
        )
    if settings.type == "survival":
        with problems.collect():
            found["time"] = _days(column(columns.time), columns.time_unit)
    with problems.collect():
        if settings.type == "categories":
            settings = with_classes(table, columns, settings)
            found["label"] = _class_indices(column(columns.outcome), settings.classes)
            found["event"] = np.isin(settings.classes, settings.endpoint_classes)[found["label"]]
        else:
            found["event"] = to_events(column(outcome_columns(columns, settings)[-1]), columns.event_value)
        if settings.type != "survival" and found["event"].all() == found["event"].any():
            problems.add(
                f"Column {quoted(columns.outcome)} holds one class only: "
                f"{'every' if found['event'].all() else 'no'} patient has the "
                f"{'outcome' if settings.type == 'binary' else 'endpoint'}. Both kinds of patient are needed."
            )
    for role, read in (("cohort", to_labels), ("patient", _patients), ("year", to_years)):
        if name := getattr(columns, role):
            with problems.collect():
                found[role] = read(column(name))
    problems.raise_any()
    return Outcomes(ids=ids.cells.copy(), **found)


def refuse_repeats(ids: Column, advice: str = "") -> None:
    if len(set(ids.cells)) < len(ids.cells):
        counts = Counter(ids.cells)
        repeated = np.array([counts[cell] > 1 and cell != "" for cell in ids.cells])
        places = np.flatnonzero(repeated)
        together = ids.take(places[id_order(ids.cells[places])])
        together.refuse(repeated[places], "has a repeated id", advice)


def _check_columns(table: Table, columns: Columns, settings: Settings) -> None:
    needed = [columns.id, *outcome_columns(columns, settings)]
    problems = Problems(table.source)
    for name in filter(None, needed + [getattr(columns, role) for role in GROUP_ROLES]):
        with problems.collect():
            table.index(name)
    if (
        problems.found
        and settings.type == "survival"
        and columns.outcome in table
        and columns.time not in table
    ):
        problems.add("If the outcome has no follow-up time, set its type to binary or categories (--type).")
    problems.raise_any()
    if len({table.index(name) for name in needed}) < len(needed):
        raise InputError(
            "The id and each part of the outcome need a column of their own.", source=table.source
        )


def _days(column: Column, unit: str) -> Floats:
    times = to_numbers(column)
    column.refuse(times < 0, "is negative", "A follow-up time is zero or more.")
    column.refuse(times > LONGEST_FOLLOW_UP / DAYS_IN[unit], f"is over 200 years, read as {unit},")
    # 7/12 of a year has no exact decimal, yet it must land on month 7 and not a hair before or after.
    return (times * DAYS_IN[unit]).round(9) if unit == "years" else times * DAYS_IN[unit]


def _patients(column: Column) -> Texts:
    column.refuse(is_missing(column), "has no value")
    return column.cells.copy()


def _class_indices(column: Column, classes: tuple[str, ...]) -> Ints:
    index = {code_key(name): at for at, name in enumerate(classes)}
    known = {cell: index.get(code_key(cell), -1) for cell in set(column.cells)}
    labels = np.array([known[cell] for cell in column.cells], dtype=np.int64)
    column.refuse(labels < 0, "has an unknown class or none", f"The classes are {listed(classes, most=12)}.")
    return labels


def with_classes(table: Table, columns: Columns, settings: Settings) -> Settings:
    """The settings, with the table's classes if they name none."""
    if settings.type != "categories" or settings.classes:
        return settings
    classes = find_classes(table, columns, settings.endpoint)
    spelling = {code_key(name): name for name in classes}
    endpoint = [spelling.get(code_key(name), name) for name in settings.endpoint]
    return checked(
        Settings, settings.model_dump() | {"classes": classes, "endpoint": endpoint}, source=table.source
    )


def find_classes(table: Table, columns: Columns, endpoint: Collection[str] = ()) -> tuple[str, ...]:
    """The classes, from the mildest up. Without an evident order, the endpoint must be named."""
    column = table.column(columns.outcome)
    labels = to_labels(column.take(~is_missing(column)))
    classes = sorted({name for name in labels if name.casefold() not in MISSING}, key=str.casefold)
    about = f"Column {quoted(column.name)} holds"
    if len(classes) < 2:
        held = f"one class only: {listed(classes)}" if classes else "no values"
        raise InputError(f"{about} {held}.", source=table.source)
    if len(classes) > MAX_CLASSES:
        raise InputError(
            f"{about} over {MAX_CLASSES} different values, too many for classes.", source=table.source
        )
    if all(re.fullmatch(r"-?\d{1,9}", code_key(name)) for name in classes):
        return tuple(sorted(map(code_key, classes), key=int))
    severity = {word: rank for rank, words in enumerate(SEVERITY) for word in words}
    ranks = [severity.get(name_key(name), -1) for name in classes]
    if min(ranks) >= 0 and len(set(ranks)) == len(ranks):
        return tuple(name for _, name in sorted(zip(ranks, classes, strict=True)))
    if not endpoint:
        raise InputError(
            f"{about} the classes {listed(classes, most=12)}, whose order is not evident. "
            "List them from the mildest up (--classes), or name those that count as the event (--endpoint).",
            source=table.source,
        )
    last = {code_key(name) for name in endpoint}
    return tuple(sorted(classes, key=lambda name: code_key(name) in last))
