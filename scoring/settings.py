"""Which columns hold the outcome, and how predictions are scored."""

import re
from typing import Any, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from scoring.errors import InputError

OutcomeKind = Literal["survival", "binary", "categories"]
MetricName = Literal["iauc", "auc", "average_precision", "brier", "log_loss"]
MAX_RESAMPLES = 1_000_000
MAX_MONTH = 1200


class Strict(BaseModel):
    """Settings that people write by hand: a misspelt key is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid")


Checked = TypeVar("Checked", bound=BaseModel)


def checked(model: type[Checked], values: Any, *, source: str = "") -> Checked:
    """Validate `values`, and report every fault by its key."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problems = []
        for fault in error.errors():
            key = ".".join(str(part + 1) if isinstance(part, int) else part for part in fault["loc"])
            cause = fault["msg"].removeprefix("Value error, ")
            if fault["type"] == "extra_forbidden":
                cause = "this is not a known setting"
            problems.append(f"{key}: {cause}." if key else f"{cause}.")
        raise InputError(*problems, source=source) from error


class Columns(Strict):
    """Column names in an outcomes table. Letter case does not matter."""

    id: str = "id"
    time: str = "time"
    event: str = "event"
    outcome: str = "outcome"
    cohort: str | None = None
    year: str | None = None
    patient: str | None = None
    event_value: str | None = Field(default=None, coerce_numbers_to_str=True)
    time_unit: Literal["days", "months", "years"] = "days"


class Settings(Strict):
    """Everything besides the two files that decides a number."""

    type: OutcomeKind = "survival"
    months: str = "6:30"
    metric: MetricName | None = None
    """The primary score; by default the outcome type's own."""
    classes: tuple[str, ...] = ()
    """Categories: every class, from the mildest up."""
    endpoint: tuple[str, ...] = ()
    """Categories: the classes that count as the event; by default the last."""
    probabilities: bool = False
    """Binary: refuse scores outside [0, 1] even where the metric needs only ranks."""
    within_cohorts: bool = True
    bootstraps: int = Field(default=10_000, ge=0, le=MAX_RESAMPLES)
    permutations: int = Field(default=10_000, ge=0, le=MAX_RESAMPLES)
    seed: int = Field(default=0, ge=0, lt=2**63)
    clusters: int = Field(default=3, ge=2, le=26)

    @field_validator("months")
    @classmethod
    def _check_months(cls, months: str) -> str:
        match = re.fullmatch(r"\s*([0-9]{1,4})\s*(?:[:\-–]\s*([0-9]{1,4})\s*)?", months)
        if not match or not 1 <= int(match[1]) <= int(match[2] or match[1]) <= MAX_MONTH:
            raise ValueError(f"give the first and last month, such as 6:30, between 1 and {MAX_MONTH}")
        return f"{int(match[1])}:{int(match[2] or match[1])}"

    @model_validator(mode="after")
    def _check_fit(self) -> Self:
        if self.metric is not None and (self.metric == "iauc") != (self.type == "survival"):
            raise ValueError(f"The metric {self.metric} does not score {self.type} outcomes")
        if self.type != "categories" and (self.classes or self.endpoint):
            raise ValueError("Classes and an endpoint belong to the type categories")
        if len({name.casefold() for name in self.classes}) < len(self.classes):
            raise ValueError("A class is named twice")
        if self.classes and not set(self.endpoint_classes) < set(self.classes):
            raise ValueError(f"The endpoint must be some, not all, of the classes {', '.join(self.classes)}")
        return self

    @property
    def month_grid(self) -> range:
        first, last = self.months.split(":")
        return range(int(first), int(last) + 1)

    @property
    def endpoint_classes(self) -> tuple[str, ...]:
        return self.endpoint or self.classes[-1:]

    @property
    def metric_name(self) -> MetricName:
        return self.metric or ("iauc" if self.type == "survival" else "auc")

    @property
    def needs_probabilities(self) -> bool:
        return self.type == "categories" or self.probabilities or self.metric in ("brier", "log_loss")
