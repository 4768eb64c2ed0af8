"""A report's inputs, with every file loaded."""

from collections.abc import Iterator
from pathlib import PurePath

from challenge import storage
from challenge.data_files import Download
from leaderboard.publication.contents import LATE, Contents, Counted
from leaderboard.publication.scope import Part
from reporting.inputs import CohortData, Entry, Excluded, File, ReportInputs, ValidationSet
from scoring.errors import InputError
from scoring.inputs.header import name_key
from scoring.inputs.outcomes import outcome_columns, resolve_columns
from scoring.inputs.table import Table
from scoring.settings import checked
from submissions.files import data_of
from submissions.models import WriteUp

MOST_VARIABLES = 200
"""Rows of the baseline table, unless the organiser names them."""
CHOSEN_HERE = (
    "This challenge had no sealed final phase. Each team's standing entry was chosen by its score on these "
    "same patients, so the scores are optimistic and the intervals too narrow."
)


def report_inputs(found: Contents, *, version: int, date: str, note: str) -> ReportInputs:
    challenge = found.challenge
    main, *further = (_validation_set(found, part, counted) for part, counted in found.sets)
    cohorts, left_out = _cohorts(found)
    return ReportInputs(
        title=challenge.title,
        validation=main,
        further=tuple(further),
        cohorts=cohorts,
        simulated=challenge.is_simulated,
        credit=" ".join([challenge.credit, *left_out]).strip(),
        caution=CHOSEN_HERE if found.sets[0][0].ranked.has_live_board else "",
        version=version,
        date=date,
        correction=note,
        excluded=tuple(Excluded(name=name, reason=reason) for name, reason in found.excluded),
    )


def _validation_set(found: Contents, part: Part, counted: list[Counted]) -> ValidationSet:
    validation = part.validation
    entries = []
    for each in counted:
        entry = each.entry
        write_up = found.write_ups.get(entry.team_id) or WriteUp()
        # The exact report names its files and may be released, but a team's own file name is private.
        file_name = f"entry-{entry.number}{PurePath(entry.file_name).suffix}"
        values = {
            "name": each.name,
            "kind": each.kind,
            "file": File(name=file_name, data=data_of(entry)),
            "score_column": entry.score_column or None,
            "simulated": entry.team.is_simulated,
            "write_up": write_up.text,
            "code_url": write_up.code_url,
            "variables": write_up.variables,
            "leaderboard_score": None if each.kind == LATE else found.leaderboard_scores.get(entry.team_id),
        }
        entries.append(checked(Entry, values, source=each.name))
    settings = validation.settings
    return ValidationSet(
        name=validation.name if part is found.sets[0][0] else str(part.ranked),
        settings=settings.model_copy(update={"clusters": found.options.groups or settings.clusters}),
        columns=found.challenge.outcome_columns,
        outcomes=File(name=validation.outcomes_name, data=storage.load(validation.outcomes_hash)),
        entries=tuple(entries),
        other_ids=tuple(sorted(validation.other_ids())),
    )


def _cohorts(found: Contents) -> tuple[CohortData | None, list[str]]:
    """The tables, in which no patient counts twice, and a sentence on each download that is left out."""
    options, columns = found.options, found.challenge.outcome_columns
    seen: set[str] = set()
    files, tables, left_out = [], [], []
    for download in map(Download.of, found.cohort_files):
        table = download.table(columns)
        ids = set(table.column(columns.id).cells) if table else set()
        if table and len(ids) == len(table) and seen.isdisjoint(ids):
            seen |= ids
            files.append(File(name=download.name, data=download.data))
            tables.append(table)
        else:
            why = "repeats patients" if table else "is not a table of patients"
            left_out.append(f"The cohorts are described without {download.name}, which {why}.")
    variables = list(_variables(found, tables))
    if not variables:
        return None, []
    if options.cohort_column and not any(options.cohort_column in table for table in tables):
        raise InputError(f"No training or features download has a column called {options.cohort_column}.")
    if len(variables) > MOST_VARIABLES and not options.variables:
        left_out.append(f"The baseline table has the first {MOST_VARIABLES} of {len(variables):,} variables.")
        options = options.model_copy(update={"variables": tuple(variables[:MOST_VARIABLES])})
    cohorts = CohortData(
        files=tuple(files),
        cohort=options.cohort_column or None,
        variables=options.variables,
        labels=options.labels,
        release_patients=options.patient_points,
    )
    return cohorts, left_out


def _variables(found: Contents, tables: list[Table]) -> Iterator[str]:
    taken: set[str] = set()
    for table in tables:
        columns = resolve_columns(table, found.challenge.outcome_columns)
        roles = [columns.id, columns.cohort, columns.patient, columns.year, found.options.cohort_column]
        taken |= {
            name_key(name) for name in (*roles, *outcome_columns(columns, found.challenge.settings)) if name
        }
        for name in table.header:
            if name_key(name) not in taken:
                taken.add(name_key(name))
                yield name
