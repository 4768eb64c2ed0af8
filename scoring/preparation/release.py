"""Writes the files of a challenge: what participants get, and the outcomes that they do not."""

import hashlib
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePath

import numpy as np

from scoring.data import Outcomes, Texts
from scoring.errors import InputError
from scoring.inputs.cells import to_numbers, try_numbers
from scoring.inputs.header import name_key
from scoring.inputs.outcomes import (
    GROUP_ROLES,
    id_order,
    outcome_columns,
    outcomes_from,
    resolve_columns,
    shared_columns,
    with_classes,
)
from scoring.inputs.problems import counted, listed, quoted
from scoring.inputs.table import UNNAMED, Table
from scoring.inputs.writing import csv_bytes, template_csv
from scoring.preparation.splitting import FINAL, LEADERBOARD, TRAINING, Split, assign_sets
from scoring.settings import Columns, Settings


@dataclass(frozen=True)
class EventTable:
    """A table with any number of dated rows for each patient, such as laboratory values."""

    table: Table
    id: str
    day: str
    baseline: float = 0
    """The last day whose rows are released for hidden patients."""


@dataclass
class Release:
    columns: Columns
    settings: Settings
    downloads: dict[str, bytes] = field(default_factory=dict)
    """For participants, by file name."""
    outcome_files: dict[str, bytes] = field(default_factory=dict)
    """By hidden set. Never served."""
    outcomes: dict[str, Outcomes] = field(default_factory=dict)
    id_key: bytes | None = None
    """Each neutral id beside its original. For the organiser alone."""
    notices: list[str] = field(default_factory=list)

    @property
    def hidden(self) -> dict[str, Outcomes]:
        return {name: outcomes for name, outcomes in self.outcomes.items() if name != TRAINING}


def prepare(
    table: Table,
    columns: Columns,
    settings: Settings,
    split: Split,
    *,
    withheld: Collection[str] = (),
    neutral_ids: bool = False,
    event_tables: Sequence[EventTable] = (),
) -> Release:
    """Split one table, and write each set's files."""
    settings = with_classes(table, columns, settings)
    sets = assign_sets(outcomes_from(table, columns, settings), split)
    table = _plain_numbers(_sorted(table, columns.id), _labels(resolve_columns(table, columns)))
    tables = {
        name: replace(table.take(sets == name), source=f"{table.source} ({name} set)", separator=",")
        for name in (TRAINING, LEADERBOARD, FINAL)
        if (sets == name).any()
    }
    return prepare_separate(
        tables, columns, settings, withheld=withheld, neutral_ids=neutral_ids, event_tables=event_tables
    )


def prepare_separate(
    tables: Mapping[str, Table],
    columns: Columns,
    settings: Settings,
    *,
    withheld: Collection[str] = (),
    neutral_ids: bool = False,
    event_tables: Sequence[EventTable] = (),
) -> Release:
    """Write the files for sets that are already apart. Every set but `training` is hidden."""
    first = tables.get(TRAINING) or next(iter(tables.values()))
    hidden = [table for name, table in tables.items() if name != TRAINING]
    release = Release(shared_columns(hidden, columns), with_classes(first, columns, settings))
    own = {name: resolve_columns(table, columns) for name, table in tables.items()}
    _check_withheld(
        withheld, columns, settings, [*tables.values(), *(events.table for events in event_tables)]
    )
    original = {name: outcomes_from(table, columns, release.settings) for name, table in tables.items()}
    renamed: dict[str, dict[str, str]] = {}
    if neutral_ids:
        renamed = _neutral_names(original.values())
        pairs = [(role, new, old) for role, names in renamed.items() for old, new in names.items()]
        release.id_key = csv_bytes(["column", "neutral", "original"], sorted(pairs))
    for name, table in tables.items():
        table = _plain_numbers(table, _labels(own[name]))
        for role, names in renamed.items():
            table = _rename(table, getattr(own[name], role), names)
        _write_set(release, name, _sorted(table, columns.id), own[name], withheld)
    for events in event_tables:
        _write_events(release, events, original, renamed, withheld)
    return release


def _labels(columns: Columns) -> list[str]:
    return [name for name in (columns.id, columns.patient, columns.cohort, columns.outcome) if name]


def _check_withheld(
    withheld: Collection[str], columns: Columns, settings: Settings, tables: list[Table]
) -> None:
    if unknown := [name for name in withheld if not any(name in table for table in tables)]:
        raise InputError(f"There is no column {listed(unknown)} to withhold.")
    needed = set(map(name_key, (columns.id, *outcome_columns(columns, settings))))
    if clash := [name for name in withheld if name_key(name) in needed]:
        raise InputError(f"Participants need {listed(clash)} to train, so it cannot be withheld.")


def _sorted(table: Table, id_column: str) -> Table:
    return table.take(id_order(table.column(id_column).cells))


def _plain_numbers(table: Table, labels: Collection[str]) -> Table:
    """Decimal commas become points, while the whole column and its separator can vouch for them."""
    cells, keys = table.cells.copy(), set(map(name_key, labels))
    for place, name in enumerate(table.header):
        if name_key(name) in keys or not re.search("[,−]", "".join(cells[:, place])):
            continue
        if (values := try_numbers(table.column(place))) is not None:
            cells[:, place] = ["" if value != value else repr(value) for value in values.tolist()]
    return replace(table, cells=cells)


def _neutral_names(sets: Collection[Outcomes]) -> dict[str, dict[str, str]]:
    """Shuffled by a hash of the hidden data: with a seed that can be guessed, the shuffle could be undone."""
    digest = hashlib.sha256()
    for outcomes in sets:
        digest.update("\n".join(outcomes.ids).encode() + outcomes.event.tobytes())
        digest.update(b"" if outcomes.time is None else outcomes.time.tobytes())
    rng = np.random.default_rng(list(digest.digest()))

    def shuffled(prefix: str, labels: list[Texts]) -> dict[str, str]:
        old = sorted({label for some in labels for label in some})
        numbers = rng.permutation(len(old)) + 1
        return {label: f"{prefix}{n:0{len(str(len(old)))}}" for label, n in zip(old, numbers, strict=True)}

    return {
        "id": shuffled("ID-", [outcomes.ids for outcomes in sets]),
        "patient": shuffled("PT-", [outcomes.patient for outcomes in sets if outcomes.patient is not None]),
    }


def _rename(table: Table, column: str | None, names: Mapping[str, str]) -> Table:
    if column is None:
        return table
    cells, place = table.cells.copy(), table.index(column)
    cells[:, place] = [names.get(cell, cell) for cell in cells[:, place]]
    return replace(table, cells=cells)


def _csv(table: Table, places: Sequence[int]) -> bytes:
    return csv_bytes([table.header[at] for at in places], table.cells[:, places].tolist())


def _released(table: Table, left_out: Collection[str], needed: Collection[str]) -> list[int]:
    """An unnamed first column of row numbers stays out too: it would give away the original order."""
    keys = set(map(name_key, left_out))
    first = table.header[0]
    is_counter = UNNAMED.fullmatch(first) and first not in needed and all(map(str.isdigit, table.cells[:, 0]))
    return [
        at for at, name in enumerate(table.header) if name_key(name) not in keys and (at or not is_counter)
    ]


def _write_set(
    release: Release, name: str, table: Table, columns: Columns, withheld: Collection[str]
) -> None:
    outcome = outcome_columns(columns, release.settings)
    release.outcomes[name] = outcomes_from(table, columns, release.settings)
    if name == TRAINING:
        release.downloads["training.csv"] = _csv(table, _released(table, withheld, [columns.id, *outcome]))
        return
    kept = filter(None, [columns.id, *outcome, *(getattr(columns, role) for role in GROUP_ROLES)])
    release.outcome_files[name] = _csv(table, list(dict.fromkeys(map(table.index, kept))))
    release.downloads[f"{name}-features.csv"] = _csv(
        table, _released(table, [*withheld, *outcome], [columns.id])
    )
    id_name = table.header[table.index(columns.id)]
    release.downloads[f"{name}-template.csv"] = template_csv(
        release.outcomes[name].ids, release.settings, id_name
    )


def _write_events(
    release: Release,
    events: EventTable,
    sets: Mapping[str, Outcomes],
    renamed: Mapping[str, Mapping[str, str]],
    withheld: Collection[str],
) -> None:
    table = _plain_numbers(events.table, [events.id])
    days = to_numbers(events.table.column(events.day), allow_missing=True)
    keys = table.column(events.id).cells
    owners = {
        "id": {key: name for name, outcomes in sets.items() for key in outcomes.ids},
        "patient": {key: name for name, o in sets.items() if o.patient is not None for key in o.patient},
    }
    by_patient = name_key(events.id) == name_key(release.columns.patient or "")
    role = max(
        owners, key=lambda role: (by_patient and role == "patient", len(owners[role].keys() & set(keys)))
    )
    owner = np.array([owners[role].get(key, "") for key in keys], dtype=object)
    if (owner == "").all():
        raise InputError(f"Column {quoted(events.id)} holds none of the patients' ids.", source=table.source)
    late = (owner != TRAINING) & (owner != "") & ~(days <= events.baseline)
    for rows, cause in (
        (owner == "", "with ids that are in no set"),
        (late, "of hidden patients, after baseline or without a day"),
    ):
        if rows.any():
            release.notices.append(f"{table.source}: left out {counted(int(rows.sum()), 'row')} {cause}.")
    table = _rename(table, events.id, renamed.get(role, {}))
    other = "id" if role == "patient" else "patient"
    if (
        (column := getattr(release.columns, other))
        and column in table
        and table.index(column) != table.index(events.id)
    ):
        table = _rename(table, column, renamed.get(other, {}))
    stem = re.sub(r"[^\w-]+", "-", PurePath(table.source).name.split(".")[0]).strip("-").lower() or "events"
    places = _released(table, withheld, [events.id])
    for name in sets:
        if (file_name := f"{name}-{stem}.csv") in release.downloads:
            raise InputError(f"Two files would be called {file_name}. Rename this one.", source=table.source)
        release.downloads[file_name] = _csv(_sorted(table.take((owner == name) & ~late), events.id), places)
