"""Everything that a report is made from. Files are kept as sent, so the archive holds the true inputs."""

import hashlib
from collections import Counter
from functools import cached_property
from typing import Literal, Self

from pydantic import ConfigDict, Field, model_validator

from scoring.settings import Columns, Settings, Strict

EntryKind = Literal["team", "reference", "baseline", "late"]


class File(Strict):
    name: str
    data: bytes = Field(repr=False)

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.data).hexdigest()


class Entry(Strict):
    model_config = ConfigDict(allow_inf_nan=False)

    name: str = Field(min_length=1)
    file: File
    kind: EntryKind = "team"
    """A late entry is scored and compared, but not ranked."""
    score_column: str | None = None
    wide: bool = False
    """The file has one model a column, and this one is `score_column`."""
    simulated: bool = False
    write_up: str = ""
    """Markdown."""
    code_url: str = ""
    variables: tuple[str, ...] = ()
    leaderboard_score: float | None = None
    """Its score in a leaderboard phase, which should be on other patients."""


class ValidationSet(Strict):
    name: str = ""
    settings: Settings = Settings()
    columns: Columns = Columns()
    outcomes: File
    entries: tuple[Entry, ...]
    other_ids: tuple[str, ...] = ()
    """Ids of the challenge's other sets, which a prediction file may hold too."""

    @model_validator(mode="after")
    def _check_entries(self) -> Self:
        if all(entry.kind == "late" for entry in self.entries):
            raise ValueError("A report needs at least one entry that is not late")
        if sum(entry.kind == "reference" for entry in self.entries) > 1:
            raise ValueError("Only one entry can be the reference")
        name, times = Counter(entry.name for entry in self.entries).most_common(1)[0]
        if times > 1:
            raise ValueError(f"Two entries are named {name}")
        return self


class CohortData(Strict):
    """Tables of baseline variables, with one row a patient."""

    files: tuple[File, ...] = Field(min_length=1)
    cohort: str | None = None
    """The column that names each patient's cohort. A file without it is one cohort, named after the file."""
    variables: tuple[str, ...] = ()
    """The rows of the baseline table; by default every variable."""
    labels: dict[str, str] = {}
    release_patients: bool = False
    """Let the public form show each patient's point on the principal components."""


class Excluded(Strict):
    name: str
    reason: str


class ReportInputs(Strict):
    title: str
    validation: ValidationSet
    further: tuple[ValidationSet, ...] = ()
    cohorts: CohortData | None = None
    simulated: bool = False
    credit: str = ""
    caution: str = ""
    """What a reader of any page must know."""
    version: int = 1
    date: str = ""
    correction: str = ""
    excluded: tuple[Excluded, ...] = ()
