"""Checks, before a challenge opens, that nothing gives its hidden outcomes away."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from scoring.data import Floats, Outcomes
from scoring.errors import InputError, TooLargeError
from scoring.inputs.cells import leaves_mark_open, numbers_or_gaps
from scoring.inputs.header import name_key
from scoring.inputs.outcomes import DAYS_IN
from scoring.inputs.problems import counted, listed, quoted
from scoring.inputs.sheets import Sheet
from scoring.inputs.table import Opened, Table
from scoring.preparation.column_checks import Link, check_columns
from scoring.preparation.evidence import order_tells
from scoring.preparation.linking import count_mentions, find_links, labels_in, loose_table
from scoring.settings import Columns

DATA_FILE = re.compile(
    r"\.(csv|tsv|txt|xls.?|ods|parquet|feather|arrow|rds|rda|rdata|sas7bdat|xpt|dta|sav|pkl|pickle|npy|h5|hdf5"
    r"|mat|sqlite3?|db|accdb|mdb|numbers|7z|rar|zst)(\.(gz|bz2|xz))?$",
    re.IGNORECASE,
)
"""Files that may hold a table even though they cannot be read."""
LEAST_MENTIONS = 5
NEARLY_ALL = 0.98
SAMPLED_PATIENTS = 50
"""A random sample with room for so many of a set lacks all of its later half once in 10¹⁰ times."""
_NUMBER = re.compile(r"[1-9]\d{0,9999}")


@dataclass(frozen=True)
class Finding:
    key: str
    """The same whenever the same rule fires on the same set, file and column."""
    refuse: bool
    """If not, the organiser is asked, and may acknowledge it."""
    message: str
    source: str = ""
    column: str = ""


def _finding(
    rule: str, refuse: bool, message: str, set_name: str, source: str = "", column: str = ""
) -> Finding:
    key = hashlib.sha256(repr((rule, set_name, source, name_key(column))).encode()).hexdigest()[:20]
    return Finding(key, refuse, f"{source}: {message}" if source else message, source, column)


def check_overlap(first_name: str, first: Outcomes, second_name: str, second: Outcomes) -> list[Finding]:
    for thing, ours, theirs in (("id", first.ids, second.ids), ("patient", first.patient, second.patient)):
        if ours is not None and theirs is not None and (shared := sorted(set(ours) & set(theirs))):
            message = (
                f"The sets {quoted(first_name)} and {quoted(second_name)} share "
                f"{counted(len(shared), thing)}: {listed(shared)}. "
                "What is learnt about them in one would carry over to the other."
            )
            return [_finding("overlap", True, message, repr(sorted([first_name, second_name])))]
    return []


def check_ids(hidden: Mapping[str, Outcomes]) -> list[Finding]:
    """Ids are tried in the order of their text, of their numbers, and of their text read backwards."""
    findings = []
    for name, outcomes in hidden.items():
        ids = outcomes.ids.tolist()
        orders = (ids, list(map(_by_numbers, ids)), [id_[::-1] for id_ in ids])
        if any(
            order_tells(outcomes.take(np.array(sorted(range(len(keys)), key=keys.__getitem__))))
            for keys in orders
        ):
            message = (
                f"The ids of the set {quoted(name)} all but determine the outcome: patients with "
                "neighbouring ids have like outcomes. Replace them with neutral ids."
            )
            findings.append(_finding("ids", False, message, name))
    return findings


def _by_numbers(id_: str) -> str:
    """Sorts as its numbers do: each is led by its length."""
    return "".join([chr(len(digits)) + digits for digits in _NUMBER.findall(id_)])


def check_download(data: bytes, name: str, hidden: Mapping[str, Outcomes], columns: Columns) -> list[Finding]:
    return check_opened(Opened(data, name, [columns.id]), hidden, columns)


def check_opened(file: Opened, hidden: Mapping[str, Outcomes], columns: Columns) -> list[Finding]:
    """Look through every table in a file that participants can get, in any archive or sheet."""
    findings: dict[str, Finding] = {}
    for finding in _check_file(file, hidden, columns):
        findings.setdefault(finding.key, finding)
    return sorted(findings.values(), key=lambda finding: not finding.refuse)


def _check_file(file: Opened, hidden: Mapping[str, Outcomes], columns: Columns) -> Iterator[Finding]:
    data, name = file.data, file.name

    def unchecked(source: str, error: InputError) -> Finding:
        message = (
            f"This could not be checked. {error.problems[0]} Are you sure that it holds no hidden outcome?"
        )
        return _finding(f"unchecked:{hashlib.sha256(data).hexdigest()}", False, message, "", source)

    try:
        parts = file.parts
    except InputError as error:
        yield unchecked(name, error)
        return
    for part in parts:
        try:
            for sheet in file.sheets_of(part):
                table = loose_table(file, sheet)
                source = f"{name} ({sheet.name})" if sheet.name else name
                present = labels_in(table, hidden.values())
                for set_name, outcomes in hidden.items():
                    links = find_links(table, present, outcomes, columns)
                    yield from _check_table(sheet, table, links, source, set_name, outcomes, columns)
        except InputError as error:
            if isinstance(error, TooLargeError) or DATA_FILE.search(part.name or name):
                yield unchecked(f"{name} ({part.name})" if part.name else name, error)


def _check_table(
    sheet: Sheet,
    table: Table,
    links: Iterable[Link],
    source: str,
    set_name: str,
    outcomes: Outcomes,
    columns: Columns,
) -> Iterator[Finding]:
    whose = f"in the hidden set {quoted(set_name)}"
    is_linked = False
    for link in links:
        rows = np.array(list(dict.fromkeys(link.hidden.tolist())))
        is_linked |= link.is_sure
        # Where ids are numbers, a column of ages matches some too: only proof counts then, not suspicion.
        is_likely = link.is_sure or (2 * len(rows) > len(outcomes) and columns.id not in table)
        for fault in check_columns(table, link, outcomes, columns):
            if not (fault.refuse or is_likely):
                continue
            is_linked |= fault.refuse
            advice = (
                "Remove or withhold it." if fault.refuse else "Was it known at baseline? If not, withhold it."
            )
            if fault.refuse and len(rows) <= 5:
                advice = f"Remove the rows of {listed(outcomes.ids[rows])}."
            message = f"Column {quoted(fault.column)} {fault.cause} for patients {whose}. {advice}"
            yield _finding(fault.rule, fault.refuse, message, set_name, source, fault.column)
        if is_likely and (np.diff(rows) < 0).any() and order_tells(outcomes.take(rows)):
            message = f"The order of the rows all but determines the outcomes {whose}. Sort them by id."
            yield _finding("order", False, message, set_name, source)
    if is_linked:
        return
    for column in _columns_of_times(table, outcomes, columns):
        message = (
            f"Column {quoted(column)} holds the same follow-up times as the patients {whose}, "
            "without their ids. Are these the same patients?"
        )
        yield _finding("times", False, message, set_name, source, column)
    if (mentions := count_mentions(sheet, outcomes)) >= LEAST_MENTIONS:
        message = (
            f"This names {mentions:,} patients {whose}, but not in a column, so it could not be checked. "
            "Are you sure that it holds no outcome of theirs?"
        )
        yield _finding("mentions", False, message, set_name, source)


def _columns_of_times(table: Table, outcomes: Outcomes, columns: Columns) -> Iterator[str]:
    """Those that hold nearly all the set's times, though not nearly all the times one step later."""
    if outcomes.time is None:
        return
    times = (outcomes.time / DAYS_IN[columns.time_unit]).round(6)
    distinct, counts = np.unique(times, return_counts=True)
    if len(distinct) < max(30, len(times) / 2) or len(table) < len(times):
        return
    decoys = (distinct + np.diff(distinct).min()).round(6)

    def share(wanted: Floats, held: Floats) -> float:
        copies = np.searchsorted(held, wanted, "right") - np.searchsorted(held, wanted)
        return np.minimum(copies, counts).sum() / len(times)

    def rounded(values: Floats) -> Floats:
        return values.clip(-1, decoys[-1] + 1).round(6)

    # Reading every number would take longer than all other checks, so a sample picks the columns.
    sample = table.take(np.random.default_rng(0).random(len(table)) < SAMPLED_PATIENTS / len(times))
    values, late = rounded(sample.numbers), distinct[distinct >= np.median(times)]
    places, rows = np.nonzero(values >= late[0])
    likely = set(places[np.isin(values[places, rows], late)].tolist())
    for place in range(len(table.header)):
        if place not in likely and not leaves_mark_open(sample.column(place)):  # Other rows may settle it.
            continue
        held = np.sort(rounded(numbers_or_gaps(table.column(place))))
        if share(distinct, held) >= NEARLY_ALL and share(decoys, held) <= 0.8:
            yield table.header[place]
