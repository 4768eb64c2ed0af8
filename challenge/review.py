"""The check before opening, on data in memory: can each set carry a challenge, and do the downloads leak?"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np

from challenge.data_files import Download
from scoring.data import Outcomes
from scoring.errors import InputError
from scoring.inputs.cells import to_numbers
from scoring.inputs.problems import counted, quoted
from scoring.inputs.table import Opened, read_table
from scoring.preparation import leaks
from scoring.preparation.leaks import Finding
from scoring.settings import Columns, Settings
from scoring.window import ENOUGH

if TYPE_CHECKING:
    from scoring.readiness import Readiness

FEW_EVENTS = "few events: "
"""With a set's name, the key of the question about its size."""


@dataclass(frozen=True)
class HiddenSet:
    name: str
    outcomes: Outcomes
    settings: Settings
    allow_few_events: bool = False
    is_sealed: bool = False
    """A phase on it keeps its scores secret."""
    shows_scores: bool = False
    """It has a leaderboard, or published results."""
    is_published: bool = False
    """Its results are out and it takes no late entries, so its outcomes may be released too."""


@dataclass(frozen=True)
class Question:
    key: str
    """What `acknowledged` holds once it is answered."""
    text: str
    source: str = ""
    column: str = ""
    """The released column that it is about, if any."""
    about_ids: bool = False
    thin_set: str = ""
    """The set that has few events, if that is the question."""


@dataclass(frozen=True)
class SetFigures:
    name: str
    settings: Settings
    readiness: "Readiness"


class UnansweredError(InputError):
    """Nothing is certainly wrong, but the organiser must answer these first."""

    def __init__(self, questions: Sequence[Question]) -> None:
        super().__init__(*(question.text for question in questions))
        self.questions = questions


@dataclass
class Review:
    sets: list[SetFigures] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    leaks: list[Finding] = field(default_factory=list)
    """Those of the faults that lie in a download."""
    questions: list[Question] = field(default_factory=list)
    answered: set[str] = field(default_factory=set)

    @property
    def unanswered(self) -> list[Question]:
        return [question for question in self.questions if question.key not in self.answered]

    @property
    def can_open(self) -> bool:
        return not self.faults and not self.unanswered

    def require_passed(self) -> None:
        if self.faults:
            raise InputError(*self.faults)
        if self.unanswered:
            raise UnansweredError(self.unanswered)


def review_all(
    columns: Columns,
    sets: Sequence[HiddenSet],
    downloads: Sequence[Download],
    acknowledged: Collection[str],
    checked: Mapping[Download, list[Finding]] | None = None,
) -> Review:
    """`checked` holds `leaks_in` of downloads that were looked through when they were first read."""
    review = Review(answered=set(acknowledged))
    if not any(hidden.is_sealed or hidden.shows_scores for hidden in sets):
        review.faults.append("A challenge needs a phase, with a validation set, before it can open.")
    for hidden in sets:
        review_set(review, hidden)
    review.faults += overlaps(sets)
    review_ids(review, sets)
    review_downloads(review, columns, sets, downloads, checked)
    return review


def review_set(review: Review, hidden: HiddenSet) -> None:
    from scoring.readiness import readiness  # Loads the kernel.

    try:
        figures = readiness(hidden.outcomes, hidden.settings)
    except InputError as error:
        review.faults += [f"The set {hidden.name} cannot be scored. {text}" for text in error.problems]
        return
    review.sets.append(SetFigures(hidden.name, hidden.settings, figures))
    remedy = "Give it more patients."
    if figures.suggested_months:
        remedy = f"The window {figures.suggested_months} has {ENOUGH} of each throughout."
    if not figures.is_usable:
        review.faults.append(
            f"The set {hidden.name} cannot be scored: {figures.unusable_share:.0%} of its resamples "
            f"lack a case or a control. {remedy}"
        )
    elif figures.is_thin:
        during = f" at some point in months {hidden.settings.months}" * (hidden.outcomes.time is not None)
        cases, controls = figures.fewest_cases, figures.fewest_controls
        fewest = counted(cases, "case") if cases <= controls else counted(controls, "control")
        question = Question(
            key=FEW_EVENTS + hidden.name,
            text=f"The set {hidden.name} has only {fewest}{during}. With fewer than {ENOUGH}, "
            f"its intervals will be too narrow. {remedy}",
            thin_set=hidden.name,
        )
        review.questions.append(question)
        if hidden.allow_few_events:
            review.answered.add(question.key)


def overlaps(sets: Sequence[HiddenSet]) -> Iterator[str]:
    """A sealed set may share no patient with another in use: sooner or later, that one's scores show."""
    in_use = [hidden for hidden in sets if hidden.is_sealed or hidden.shows_scores]
    for one, other in combinations(in_use, 2):
        if one.is_sealed or other.is_sealed:
            for finding in leaks.check_overlap(one.name, one.outcomes, other.name, other.outcomes):
                yield f"{finding.message} A sealed set needs patients, and ids, of its own."


def review_ids(review: Review, sets: Sequence[HiddenSet]) -> None:
    for finding in leaks.check_ids({hidden.name: hidden.outcomes for hidden in sets}):
        review.questions.append(Question(finding.key, finding.message, about_ids=True))


def leaks_in(file: Opened, columns: Columns, sets: Sequence[HiddenSet]) -> list[Finding]:
    outcomes = {hidden.name: hidden.outcomes for hidden in sets if not hidden.is_published}
    return leaks.check_opened(file, outcomes, columns)


def review_downloads(
    review: Review,
    columns: Columns,
    sets: Sequence[HiddenSet],
    downloads: Sequence[Download],
    checked: Mapping[Download, list[Finding]] | None = None,
) -> None:
    sets = [hidden for hidden in sets if not hidden.is_published]
    for download in downloads:
        found = (checked or {}).get(download)
        for finding in leaks_in(download.opened(columns), columns, sets) if found is None else found:
            if finding.refuse:
                review.faults.append(finding.message)
                review.leaks.append(finding)
            else:
                review.questions.append(
                    Question(finding.key, finding.message, finding.source, finding.column)
                )
        if download.day_column:
            try:
                review.questions += _rows_after_baseline(download, sets)
            except InputError as error:
                review.faults.append(str(error))


def _rows_after_baseline(download: Download, sets: Sequence[HiddenSet]) -> Iterator[Question]:
    table = read_table(download.data, download.name, expect=[download.id_column, download.day_column])
    ids = table.column(download.id_column).cells
    days = to_numbers(table.column(download.day_column), allow_missing=True)
    for hidden in sets:
        labels = {*hidden.outcomes.ids, *(() if hidden.outcomes.patient is None else hidden.outcomes.patient)}
        late = days[np.array([id_ in labels for id_ in ids]) & ~(days <= 0)]
        if len(late):
            until = "without a day" if np.isnan(late).any() else f"up to day {late.max():g}"
            yield Question(
                f"late rows: {download.name}, {hidden.name}, {until}",
                f"{download.name} holds {counted(len(late), 'row')} after day 0 ({until}) "
                f"for patients in the hidden set {quoted(hidden.name)}. "
                "Such a row shows that its patient was still being followed.",
            )
