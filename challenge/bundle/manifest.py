"""What `challenge.toml` may say."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from baselines.model_file import ModelFile
from scoring.errors import InputError
from scoring.settings import Columns, OutcomeKind, Settings, Strict, checked

MAX_DEPTH = 8
MAX_FILES = 200
MAX_SETS = 50
LEAST_BOOTSTRAPS = 100
RESERVED_SLUGS = ("new", "import")
"""These stand in organisers' addresses where a challenge's slug would."""


def inside(path: str) -> str:
    """The tidy form of a path that cannot leave the bundle."""
    parts = PurePosixPath(path.replace("\\", "/"))
    if parts.is_absolute() or ".." in parts.parts or re.match(r"[A-Za-z]:", path):
        raise ValueError(f"{path[:80]!r} points outside the bundle")
    if not parts.parts or not path.isprintable() or len(path) > 200:
        raise ValueError("a path has 1 to 200 visible characters")
    if len(parts.parts) > MAX_DEPTH:
        raise ValueError(f"a path has at most {MAX_DEPTH} levels")
    return str(parts)


def file_name(name: str) -> str:
    if inside(name) != name or "/" in name:
        raise ValueError("a file's name cannot hold a folder")
    return name


def _slug(slug: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,50}", slug):
        raise ValueError("use 1 to 50 letters, digits, hyphens and underscores")
    return slug


def _line(text: str) -> str:
    if not (line := " ".join(text.split())).isprintable():
        raise ValueError("this holds an invisible character")
    return line


def _instant(value: Any) -> datetime:
    example = "give a date and a time with its zone, such as 2027-03-01T23:59:59-08:00 (Z for UTC)"
    try:
        moment = datetime.fromisoformat(value) if isinstance(value, str) else value
        if isinstance(moment, datetime) and moment.tzinfo and 1970 <= moment.year < 9000:
            return moment.astimezone(UTC)
    except ValueError as error:
        raise ValueError(example) from error
    raise ValueError(example)


def _path_or_table(value: Any) -> Any:
    return {"path": value} if isinstance(value, str) else value


def _one_or_many(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


Path = Annotated[str, AfterValidator(inside)]
FileName = Annotated[str, AfterValidator(file_name)]
Slug = Annotated[str, AfterValidator(_slug)]
Line = Annotated[str, AfterValidator(_line)]
Instant = Annotated[datetime, BeforeValidator(_instant)]
Quota = Annotated[int, Field(ge=1, le=1_000_000, strict=True)]
ModelName = Annotated[Line, Field(min_length=1, max_length=80)]
Role = Literal["training", "features", "events", "template", "other"]


class FileEntry(Strict):
    """A download."""

    path: Path
    name: FileName | None = None
    role: Role | None = None
    """By default, it follows from the file's ids and columns."""
    description: Line = Field(default="", max_length=400)
    id: Line = Field(default="", max_length=200)
    day: Line = Field(default="", max_length=200)
    """With `id`, the columns of an event-level table."""

    @model_validator(mode="after")
    def _check_events(self) -> Self:
        if bool(self.id) != bool(self.day):
            raise ValueError("an event-level table names both its id and its day column")
        return self

    @property
    def download_name(self) -> str:
        return self.name or PurePosixPath(self.path).name


class PredictionsEntry(Strict):
    path: Path
    score_column: Line = Field(default="", max_length=200)


Predicted = Annotated[PredictionsEntry, BeforeValidator(_path_or_table)]


class ValidationEntry(Strict):
    name: Slug
    outcomes: Path
    reference: Predicted | None = None
    baselines: dict[ModelName, Predicted] = Field(default={}, max_length=50)
    months: str | None = None
    seed: int | None = Field(default=None, ge=0, lt=2**63, strict=True)
    allow_few_events: bool = False
    retired_ids: tuple[Line, ...] = ()

    @field_validator("months")
    @classmethod
    def _check_months(cls, months: str) -> str:
        try:
            return checked(Settings, {"months": months}).months
        except InputError as error:
            raise ValueError(str(error).removeprefix("months: ").removesuffix(".")) from error


class PhaseEntry(Strict):
    slug: Slug
    title: Line = Field(default="", max_length=100)
    kind: Literal["leaderboard", "final", "further", "late"] = "leaderboard"
    validation: Slug
    opens: Instant | None = None
    closes: Instant | None = None
    per_day: Quota = 5
    total: Quota = 15
    feedback: Literal["ladder", "exact"] = "ladder"


class PageEntry(Strict):
    slug: Slug
    title: Line = Field(min_length=1, max_length=100)
    text: Path


class BaselineEntry(Strict):
    """A model for a worker to fit. Keys that are not listed here are those of a model file."""

    name: ModelName
    reference: bool = False
    calculator: bool = False
    training: FileName | None = None
    """The download to fit it on; by default the one with the role `training`."""
    fit: Path | None = None
    """The model as it was fitted before, so that the fit need not be repeated."""
    file: Path | None = None
    model: ModelFile | None = None

    @model_validator(mode="before")
    @classmethod
    def _gather_model(cls, values: Any) -> Any:
        if not isinstance(values, dict) or "model" in values:
            return values
        own = {key: value for key, value in values.items() if key in cls.model_fields}
        inline = {key: value for key, value in values.items() if key not in own}
        if not inline or "file" in own:
            return values
        return {"name": inline.get("title") or inline.get("method"), **own, "model": inline}

    @model_validator(mode="after")
    def _check_source(self) -> Self:
        if (self.file is None) == (self.model is None):
            raise ValueError("give either a model's settings, or the file that holds them")
        return self


class Manifest(Strict):
    format: Literal[1]
    slug: Slug
    title: Line = Field(min_length=1, max_length=200)
    type: OutcomeKind = "survival"
    summary: Line = Field(default="", max_length=400)
    credit: Line = Field(default="", max_length=1000)
    draft: bool = False
    simulated: bool = False
    invitation_only: bool = False
    needs_approval: bool = False
    description: Path | None = None
    terms: Annotated[tuple[Path, ...], BeforeValidator(_one_or_many)] = Field(default=(), max_length=200)
    """Every version, the oldest first."""
    files: tuple[Annotated[FileEntry, BeforeValidator(_path_or_table)], ...] = Field((), max_length=MAX_FILES)
    variables: tuple[Line, ...] | None = Field(default=None, max_length=50_000)
    acknowledged: tuple[str, ...] = Field(default=(), max_length=5000)
    """The keys of the opening check's questions that the organiser has answered."""
    id_key: Path | None = None
    """Where ids were replaced, the table that leads back. Never served."""
    columns: Columns = Columns()
    scoring: Settings = Field(default_factory=dict, validate_default=True)
    page: tuple[PageEntry, ...] = Field(default=(), max_length=100)
    validation: tuple[ValidationEntry, ...] = Field(default=(), max_length=MAX_SETS)
    phase: tuple[PhaseEntry, ...] = Field(default=(), max_length=100)
    baseline: tuple[BaselineEntry, ...] = Field(default=(), max_length=50)

    @field_validator("slug")
    @classmethod
    def _check_slug(cls, slug: str) -> str:
        if slug in RESERVED_SLUGS:
            raise ValueError(f"the site keeps the name {slug} for itself")
        return slug

    @field_validator("scoring", mode="before")
    @classmethod
    def _add_type(cls, scoring: Any, info: ValidationInfo) -> Any:
        if not isinstance(scoring, dict):
            return scoring
        if "type" in scoring:
            raise ValueError("type belongs at the top of the file")
        return {**scoring, "type": info.data.get("type", "survival")}

    @field_validator("scoring")
    @classmethod
    def _check_bootstraps(cls, scoring: Settings) -> Settings:
        if scoring.bootstraps < LEAST_BOOTSTRAPS:
            raise ValueError(
                f"bootstraps cannot be {scoring.bootstraps}, since intervals and the ladder need at least "
                f"{LEAST_BOOTSTRAPS}"
            )
        return scoring

    def paths(self) -> Iterator[tuple[str, str]]:
        """Each file that the manifest names, after its key."""
        yield from self.text_paths()
        if self.id_key:
            yield "id_key", self.id_key
        yield from ((f"files.{n}", entry.path) for n, entry in enumerate(self.files, 1))
        yield from ((f"baseline.{n}.file", e.file) for n, e in enumerate(self.baseline, 1) if e.file)
        yield from ((f"baseline.{n}.fit", e.fit) for n, e in enumerate(self.baseline, 1) if e.fit)
        for n, entry in enumerate(self.validation, 1):
            yield f"validation.{n}.outcomes", entry.outcomes
            if entry.reference:
                yield f"validation.{n}.reference", entry.reference.path
            yield from ((f"validation.{n}.baselines.{k}", e.path) for k, e in entry.baselines.items())

    def text_paths(self) -> Iterator[tuple[str, str]]:
        if self.description:
            yield "description", self.description
        yield from (("terms", path) for path in self.terms)
        yield from ((f"page.{n}.text", entry.text) for n, entry in enumerate(self.page, 1))

    def contradictions(self) -> Iterator[str]:
        """Faults that lie between keys."""
        downloads = [entry.download_name for entry in self.files]
        sets = [entry.name for entry in self.validation]
        yield from _repeats("files", downloads)
        yield from _repeats("validation", sets)
        yield from _repeats("phase", (entry.slug for entry in self.phase))
        yield from _repeats("page", (entry.slug for entry in self.page))
        yield from _repeats("baseline", (entry.name for entry in self.baseline))
        for n, phase in enumerate(self.phase, 1):
            if phase.validation not in sets:
                yield f"phase.{n}.validation: no [[validation]] has the name {phase.validation}."
        for n, baseline in enumerate(self.baseline, 1):
            if baseline.training not in (None, *downloads):
                yield f"baseline.{n}.training: {baseline.training} is not among the files."
        references = sum(entry.reference for entry in self.baseline)
        if references + (bool(sets) and all(entry.reference for entry in self.validation)) > 1:
            yield "baseline: a challenge has one reference, either a model or prediction files."
        shown = {path for _, path in self.text_paths()} | {entry.path for entry in self.files}
        if self.id_key in shown:
            yield f"id_key: {self.id_key} is hidden, so it cannot also be served."
        for n, entry in enumerate(self.validation, 1):
            if entry.outcomes in shown:
                yield f"validation.{n}.outcomes: {entry.outcomes} is hidden, so it cannot also be served."


def _repeats(key: str, names: Iterable[str]) -> Iterator[str]:
    for name, count in Counter(name.casefold() for name in names).items():
        if count > 1:
            yield f"{key}: the name {name} is used {count} times."
