"""A bundle's files, read and checked against its manifest."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial

from challenge.bundle.manifest import Manifest, ValidationEntry
from challenge.bundle.reading import MANIFEST, Bundle, located
from challenge.data_files import Download, Role, patient_table, role_of, template, variables_in
from challenge.review import HiddenSet, Review, leaks_in, review_all
from scoring.errors import InputError, TooLargeError
from scoring.inputs.outcomes import outcomes_from, read_outcomes_table, shared_columns, with_classes
from scoring.inputs.predictions import read_predictions
from scoring.inputs.table import Table
from scoring.preparation.leaks import Finding
from scoring.settings import Columns, Settings


@dataclass(frozen=True)
class Contents:
    manifest: Manifest
    settings: Settings
    sets: list[HiddenSet]
    downloads: list[Download]
    variables: list[str]
    columns: Columns
    """The manifest's, and those that have a role by their name alone."""
    notices: list[str]
    """What the reader passed over or assumed."""
    findings: dict[Download, list[Finding]]

    def review(self) -> Review:
        manifest = self.manifest
        return review_all(manifest.columns, self.sets, self.downloads, manifest.acknowledged, self.findings)


@dataclass
class _Downloads:
    """Asks all its questions of one download before the next, so each is parsed once and then let go."""

    manifest: Manifest
    settings: Settings
    sets: list[HiddenSet]
    hidden_ids: set[str]
    findings: dict[Download, list[Finding]] = field(default_factory=dict)
    variables: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)

    def add(self, download: Download) -> None:
        columns = self.manifest.columns
        file = download.opened(columns)
        table = cache(partial(patient_table, file, columns))
        role = download.role or (
            Role.EVENTS if download.day_column else role_of(table(), columns, self.settings, self.hidden_ids)
        )
        if role == Role.TRAINING and self.manifest.variables is None and (training := table()):
            self.variables += variables_in(training, columns, self.settings)
        # Their words are published too, in baselines and the table of cohorts.
        if role in (Role.TRAINING, Role.FEATURES) and not download.data.isascii():
            with suppress(TooLargeError):
                self.notices += _notices(filter(None, [table()]))
        self.findings[replace(download, role=role)] = leaks_in(file, columns, self.sets)


def contents_of(bundle: Bundle) -> Contents:
    """Raises one InputError with the faults of all files."""
    manifest, columns = bundle.manifest, bundle.manifest.columns
    problems: list[str] = []
    for _, path in manifest.text_paths():
        with _noting(problems):
            bundle.text(path)
    for baseline in manifest.baseline:
        with _noting(problems):
            bundle.model_of(baseline)
    settings, tables, sets = _with_classes(bundle), [], {}
    for entry in manifest.validation:
        with _noting(problems):
            tables.append(read_outcomes_table(bundle.files[entry.outcomes], entry.outcomes, columns))
            sets[entry.name] = _hidden_set(bundle, entry, tables[-1], settings)
    hidden_ids = {id_ for hidden in sets.values() for id_ in hidden.outcomes.ids}
    if len(sets) == len(manifest.validation):
        known = hidden_ids.union(*(entry.retired_ids for entry in manifest.validation))
        for entry in manifest.validation:
            hidden = sets[entry.name]
            for file in filter(None, [entry.reference, *entry.baselines.values()]):
                with _noting(problems):
                    read_predictions(
                        bundle.files[file.path],
                        file.path,
                        hidden.outcomes,
                        hidden.settings,
                        other_ids=known,
                        score_column=file.score_column or None,
                    )
    read = _Downloads(manifest, settings, list(sets.values()), hidden_ids)
    for e in manifest.files:
        with _noting(problems):
            read.add(
                Download(e.download_name, bundle.files[e.path], e.role or "", e.description, e.id, e.day)
            )
    if problems:
        raise InputError(*problems, source="The bundle")
    downloads = list(read.findings)
    if not any(download.role == Role.TEMPLATE for download in downloads):
        taken = {download.name.casefold() for download in downloads}
        templates = (template(name, hidden.outcomes, columns, settings) for name, hidden in sets.items())
        downloads += [made for made in templates if made.name.casefold() not in taken]
    variables = list(dict.fromkeys(read.variables) if manifest.variables is None else manifest.variables)
    columns, notices = shared_columns(tables, columns), _notices(tables) + read.notices
    return Contents(manifest, settings, read.sets, downloads, variables, columns, notices, read.findings)


def _notices(tables: Iterable[Table]) -> list[str]:
    return [f"{table.source}: {notice}" for table in tables for notice in table.notices]


@contextmanager
def _noting(problems: list[str]) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        problems += located(error)


def _with_classes(bundle: Bundle) -> Settings:
    """Where the manifest names no classes, every set must hold the same ones, in an evident order."""
    manifest, columns = bundle.manifest, bundle.manifest.columns
    if manifest.type != "categories" or manifest.scoring.classes:
        return manifest.scoring
    advice = 'scoring.classes: list the classes from the mildest up, as in classes = ["none", "low", "high"].'
    found = set()
    for entry in manifest.validation:
        table = read_outcomes_table(bundle.files[entry.outcomes], entry.outcomes, columns)
        table.index(columns.outcome)
        try:
            found.add(with_classes(table, columns, manifest.scoring))
        except InputError as error:
            raise InputError(*located(error), advice, source=MANIFEST) from error
    if len(found) != 1:
        raise InputError(f"{advice} The sets do not all hold the same ones.", source=MANIFEST)
    return found.pop()


def _hidden_set(bundle: Bundle, entry: ValidationEntry, table: Table, shared: Settings) -> HiddenSet:
    seed = shared.seed if entry.seed is None else entry.seed
    settings = shared.model_copy(update={"months": entry.months or shared.months, "seed": seed})
    kinds = {phase.kind for phase in bundle.manifest.phase if phase.validation == entry.name}
    return HiddenSet(
        entry.name,
        outcomes_from(table, bundle.manifest.columns, settings),
        settings,
        entry.allow_few_events,
        is_sealed=bool(kinds & {"final", "further"}),
        shows_scores="leaderboard" in kinds,
    )
