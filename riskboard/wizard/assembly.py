"""From a finished set-up to a bundle in memory."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

from challenge.bundle.manifest import Manifest
from challenge.bundle.reading import Bundle
from challenge.data_files import Role, template
from challenge.review import FEW_EVENTS
from riskboard.bundles.exporting import Files
from riskboard.wizard.columns import MADE_ID, ColumnsForm, OutcomeForm
from riskboard.wizard.plan import Plan
from riskboard.wizard.rules import AboutForm, PhasesForm
from riskboard.wizard.split import FilesForm, SplitForm
from riskboard.wizard.step import one_line
from scoring.errors import InputError
from scoring.inputs.header import name_key
from scoring.inputs.outcomes import outcome_columns
from scoring.preparation.leaks import check_overlap
from scoring.preparation.release import Release
from scoring.preparation.splitting import TRAINING
from scoring.settings import Settings, checked
from scoring.window import suggest_window, window_text

SHORTEST_TRIMMED_WINDOW = 12


@dataclass(frozen=True)
class Decisions:
    """What the organiser has chosen on the check page."""

    withheld: list[str] = field(default_factory=list)
    neutral_ids: bool = False
    acknowledged: list[str] = field(default_factory=list)


def withholdable(plan: Plan) -> list[str]:
    """Every released column that participants can do without."""
    outcome, events = plan.answer(OutcomeForm), plan.answer(FilesForm).event_tables
    needed = [outcome.columns.id, *outcome_columns(outcome.columns, outcome.settings)]
    needed += [name for table in events for name in (table.id, table.day)]
    tables = [*plan.tables, *(each.table for each in events)]
    names = {name_key(name): one_line(name) for table in tables for name in table.header}
    return [name for key, name in names.items() if key not in set(map(name_key, needed))]


def release_of(plan: Plan, decisions: Decisions) -> Release:
    known = set(withholdable(plan))
    release = plan.answer(SplitForm).release(
        withheld=[name for name in decisions.withheld if name in known],
        neutral_ids=decisions.neutral_ids or plan.answer(ColumnsForm).columns.id == MADE_ID,
        event_tables=plan.answer(FilesForm).event_tables,
    )
    # A bundle does not say who trains, so the review could miss a patient whose column is withheld.
    pairs = (pair for pair in combinations(release.outcomes.items(), 2) if TRAINING in dict(pair))
    if shared := [found.message for one, other in pairs for found in check_overlap(*one, *other)]:
        raise InputError(*shared)
    return release


def bundle_of(plan: Plan, release: Release, decisions: Decisions, *, draft: bool = False) -> Bundle:
    about, files = plan.answer(AboutForm), Files()
    scoring = release.settings.model_dump(exclude_defaults=True, exclude={"type"})
    if (
        release.settings.type == "survival"
        and "months" not in plan.answer(OutcomeForm).settings.model_fields_set
    ):
        scoring["months"] = _sound_window(release)
    downloads = [
        {"path": files.add("downloads", name, release.downloads[name]), "name": name, **details}
        for name, details in _described(plan, release)
    ]
    for upload, description in plan.answer(FilesForm).attached:
        path = files.add("downloads", upload.name, bytes(upload.data))
        downloads.append({"path": path, "name": upload.name, "role": "other", "description": description})
    values = {
        **about.manifest,
        **{key: files.add("texts", f"{key}.md", text.encode()) for key, text in about.texts.items()},
        "draft": draft,
        "type": release.settings.type,
        "columns": release.columns,
        "scoring": scoring,
        "files": downloads,
        "id_key": release.id_key and files.add("hidden", "id-key.csv", release.id_key),
        "acknowledged": [key for key in decisions.acknowledged if not key.startswith(FEW_EVENTS)],
        "validation": [
            {
                "name": name,
                "outcomes": files.add("hidden", f"{name}.csv", data),
                "allow_few_events": FEW_EVENTS + name in decisions.acknowledged,
            }
            for name, data in release.outcome_files.items()
        ],
        "phase": plan.answer(PhasesForm).phases,
    }
    manifest = checked(Manifest, values)
    if problems := list(manifest.contradictions()):
        raise InputError(*problems)
    return Bundle(manifest, files)


def _sound_window(release: Release) -> str:
    """The usual window, trimmed to what all hidden sets support; if little is left, all they support."""
    usual = Settings().month_grid
    own = [
        suggest_window(o.time, o.event, patient=o.patient_numbers) or usual
        for o in release.hidden.values()
        if o.time is not None
    ]
    supported = range(max(window.start for window in own), min(window.stop for window in own))
    trimmed = range(max(usual.start, supported.start), min(usual.stop, supported.stop))
    return window_text(trimmed if len(trimmed) >= SHORTEST_TRIMMED_WINDOW else supported or usual)


def _described(plan: Plan, release: Release) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each download's name, with its role and a line for participants."""
    columns, settings = release.columns, release.settings
    outcome = f"The outcome is in {' and '.join(outcome_columns(columns, settings))}"
    outcome += f"; time is in {columns.time_unit}" * (settings.type == "survival")
    outcome += f"; {columns.event_value} marks the event" * (columns.event_value is not None)
    known: dict[str, dict[str, Any]] = {
        "training.csv": {
            "role": Role.TRAINING.value,
            "description": f"Patients to learn from. {outcome}."[:400],
        }
    }
    for name, outcomes in release.hidden.items():
        about = f"The {len(outcomes):,} rows of the {name} set, without their outcomes."
        known[f"{name}-features.csv"] = {"role": Role.FEATURES.value, "description": about}
        made = template(name, outcomes, columns, settings)
        known[made.name] = {"role": Role.TEMPLATE.value, "description": made.description}
    yield from ((name, known[name]) for name in release.downloads if name in known)
    # The rest were written table by table, and for each table set by set.
    rest = iter(name for name in release.downloads if name not in known)
    for events in plan.answer(FilesForm).event_tables:
        for set_name, name in zip(release.outcomes, rest, strict=False):
            if len(release.downloads[name].splitlines()) > 1:
                until = "" if set_name == TRAINING else f", up to day {events.baseline:g}"
                about = f"Rows of {events.table.source} for the {set_name} set{until}."
                yield (
                    name,
                    {"role": Role.EVENTS.value, "description": about, "id": events.id, "day": events.day},
                )
