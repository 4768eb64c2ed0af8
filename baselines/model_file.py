"""The model file: which method to fit, to which columns. It is data; nothing in it is evaluated."""

import re
import tomllib
from collections import Counter
from collections.abc import Collection
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from baselines.terms import MAX_LEVELS, Equation, Factor, Month, Name, Names, Number, Positive
from scoring.errors import InputError, TooLargeError
from scoring.settings import Columns, OutcomeKind, Settings, checked

Method = Literal["logistic", "recalibrated", "cox", "adaptive-lasso-cox", "epcr", "published"]
Shape = Literal["linear", "log", "fp1", "fp2", "rcs3", "rcs5"]
Missing = Literal[
    "available-cases", "iterative-bic", "cohort-ensemble", "categorisation", "indicator", "imputation"
]

MAX_BYTES = 2_000_000
SURVIVAL_MONTHS = (18, 24, 30, 36)
ALPHAS = (0.1, 0.5, 1.0)

_SURVIVAL_KEYS = {"features", "required", "shapes", "survival_months"}
TUNING_KEYS = {"folds", "repeats", "lambdas", "lambda_ratio", "alphas", "months"}
_PUBLISHED_KEYS = {"required", "classes", "endpoint", "submodels", *Equation.model_fields}
_OWN_KEYS: dict[Method, set[str]] = {
    "logistic": {"features", "required", "shapes", "missing", "cuts", "imputations", "classes", "endpoint"},
    "recalibrated": _PUBLISHED_KEYS | {"features"},
    "cox": _SURVIVAL_KEYS,
    "adaptive-lasso-cox": _SURVIVAL_KEYS | TUNING_KEYS - {"alphas", "months"},
    "epcr": _SURVIVAL_KEYS | TUNING_KEYS | {"components"},
    "published": _PUBLISHED_KEYS,
}
# tomllib's memory grows with the square of a dotted key's length.
_DEEP_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){20}""")


class ModelFile(Equation):
    method: Method
    title: Name | None = None

    id: Name = "id"
    outcome: Name = "outcome"
    time: Name = "time"
    event: Name = "event"
    event_value: str | None = Field(default=None, coerce_numbers_to_str=True)
    time_unit: Literal["days", "months", "years"] = "days"
    cohort: Name | None = None
    year: Name | None = None
    patient: Name | None = None
    classes: tuple[Name, ...] = Field(default=(), max_length=MAX_LEVELS)
    endpoint: tuple[Name, ...] = Field(default=(), max_length=MAX_LEVELS)
    labels: dict[Name, Name] = {}
    """What the calculator calls each class, or the outcome or event column."""
    seed: int = Field(default=0, ge=0, lt=2**63)

    submodels: tuple[Equation, ...] = Field(default=(), max_length=4096)
    features: Names = ()
    """By default, every column that has no other role."""
    required: Names = ()
    factors: dict[Name, Factor] = {}
    shapes: dict[Name, Shape] = {}
    missing: Missing | None = None
    cuts: dict[Name, Annotated[tuple[Number, ...], Field(min_length=1, max_length=MAX_LEVELS)]] = {}
    imputations: int = Field(default=30, ge=1, le=1000)

    survival_months: tuple[Month, ...] = Field(default=SURVIVAL_MONTHS, min_length=1, max_length=120)
    folds: int = Field(default=10, ge=2, le=100)
    repeats: int = Field(default=3, ge=1, le=100)
    lambdas: int = Field(default=30, ge=2, le=200)
    lambda_ratio: Annotated[Positive, Field(ge=1e-6, lt=1)] | None = None
    alphas: tuple[Annotated[float, Field(ge=0.01, le=1)], ...] = Field(ALPHAS, min_length=1, max_length=21)
    components: Names = ()
    """ePCR: the cohorts that get a component; by default all. The rest serve imputation only."""
    months: str | None = None
    """ePCR: the window of the cross-validated iAUC."""

    @field_validator("required", "factors", "shapes", "cuts")
    @classmethod
    def _respell(cls, value: Any, info: ValidationInfo) -> Any:
        """Letter case does not matter in column names, so take the spelling that the model uses."""
        equations = [
            Equation.model_construct(terms=info.data.get("terms", ())),
            *info.data.get("submodels", ()),
        ]
        known = [*info.data.get("features", ()), *(name for part in equations for name in part.variables)]
        spelling = {name.casefold(): name for name in reversed(known)}
        _check_distinct(value)
        for name in value:
            if known and name.casefold() not in spelling:
                raise ValueError(f"{name} is not among the model's features")
        names = tuple(spelling.get(name.casefold(), name) for name in value)
        return dict(zip(names, value.values(), strict=True)) if isinstance(value, dict) else names

    @field_validator("features", "classes", "components")
    @classmethod
    def _distinct(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        _check_distinct(names)
        return names

    @field_validator("cuts")
    @classmethod
    def _rising(cls, cuts: dict[str, tuple[float, ...]]) -> dict[str, tuple[float, ...]]:
        for name, points in cuts.items():
            if any(low >= high for low, high in pairwise(points)):
                raise ValueError(f"the cuts of {name} must rise")
        return cuts

    @model_validator(mode="after")
    def _check_method(self) -> Self:
        for key in sorted(self.model_fields_set & set().union(*_OWN_KEYS.values()) - _OWN_KEYS[self.method]):
            if getattr(self, key) != type(self).model_fields[key].default:
                raise ValueError(f"The method {self.method} does not take {key}")
        if len(self.classes) == 1:
            raise ValueError("Name at least two classes")
        if self.method == "published" or self.terms or self.intercept or self.submodels:
            self._check_published()
        elif any(factor.fill is not None for factor in self.factors.values()):
            raise ValueError("Only a published model takes fill: the others learn what to do with gaps")
        elif self.kind == "survival" and not set(self.shapes.values()) <= {"linear", "log"}:
            raise ValueError("Survival models take the shapes linear and log")
        probability_columns = 0 if self.terms else max(len(self.classes), 1)
        if self.method == "recalibrated" and len(self.features) != probability_columns:
            raise ValueError(
                "Give the existing model as terms, or as features with its probabilities, one a class"
            )
        if self.cohort is None and (self.components or self.missing == "cohort-ensemble"):
            raise ValueError('Name the cohort column, as in cohort = "trial"')
        outcomes = {name.casefold() for name in self.outcome_columns}
        for name in self.predictors:
            if name.casefold() in outcomes:
                raise ValueError(f"{name} holds the id or the outcome, so it cannot be a feature")
        named = self.classes or self.outcome_columns[-1:]
        if unknown := [name for name in self.labels if name not in named]:
            raise ValueError(f"A label is for {', '.join(named)}, not {unknown[0]}")
        try:
            _ = self.settings
        except InputError as error:
            raise ValueError(str(error).removesuffix(".")) from error
        return self

    def _check_published(self) -> None:
        given = self.model_fields_set
        if self.kind == "survival" and "outcome" in given and not {"time", "event"} & given:
            raise ValueError("A model of a binary outcome needs an intercept")
        for equation in self.equations:
            equation.check_against(self.kind, len(self.classes))
            if equation.baseline_survival.keys() != self.baseline_survival.keys():
                raise ValueError("Every submodel needs a baseline_survival for the same months")
        if self.kind == "survival" and self.submodels and not self.baseline_survival:
            raise ValueError("Submodels need a baseline_survival each, or their scores cannot be compared")
        patterns = {frozenset(name.casefold() for name in part.variables) for part in self.equations}
        if len(patterns) < len(self.equations):
            raise ValueError("Two submodels use the same columns")

    @property
    def kind(self) -> OutcomeKind:
        """What the model predicts. A logistic model with classes predicts their endpoint."""
        if self.classes and self.method != "logistic":
            return "categories"
        return "binary" if self.intercept or self.method in ("logistic", "recalibrated") else "survival"

    @property
    def needs_training(self) -> bool:
        return self.method != "published"

    @property
    def equations(self) -> tuple[Equation, ...]:
        return (self, *self.submodels)

    @property
    def predictors(self) -> tuple[str, ...]:
        """The features and the terms' columns, each once, as first spelt."""
        spelling: dict[str, str] = {}
        for name in (*self.features, *(name for part in self.equations for name in part.variables)):
            spelling.setdefault(name.casefold(), name)
        return tuple(spelling.values())

    @property
    def outcome_columns(self) -> tuple[str, ...]:
        """The id and what is to be predicted: never features."""
        return (self.id, self.time, self.event) if self.kind == "survival" else (self.id, self.outcome)

    @property
    def columns(self) -> Columns:
        return Columns(**{key: getattr(self, key) for key in Columns.model_fields})

    @property
    def settings(self) -> Settings:
        """How the outcome is read."""
        kind = "categories" if self.classes else self.kind
        values = {"type": kind, "classes": self.classes, "endpoint": self.endpoint, "seed": self.seed}
        return checked(Settings, values | ({} if self.months is None else {"months": self.months}))

    def endpoint_label(self, classes: Collection[str]) -> str:
        """What to call these classes together; without any, the binary outcome."""
        return " or ".join(self.labels.get(name, name) for name in classes or [self.outcome])


def _check_distinct(names: Any) -> None:
    counts = Counter(name.casefold() for name in names)
    if repeated := [name for name in names if counts[name.casefold()] > 1]:
        raise ValueError(f"{repeated[0]} is named twice")


def read_toml(data: bytes, name: str) -> dict[str, Any]:
    """Parse TOML, within limits of size and nesting."""
    if len(data) > MAX_BYTES:
        raise TooLargeError(f"The file is larger than the limit of {MAX_BYTES // 10**6} MB.", source=name)
    too_deep = TooLargeError("The settings are nested too deeply.", source=name)
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError("The file is not UTF-8 text. Save it as UTF-8.", source=name) from error
    if _DEEP_KEY.search(text):
        raise too_deep
    try:
        return tomllib.loads(text)
    except RecursionError as error:
        raise too_deep from error
    except ValueError as error:
        raise InputError(f"This is not valid TOML: {error}.", source=name) from error


def read_model_file(data: bytes, name: str) -> ModelFile:
    return checked(ModelFile, read_toml(data, name), source=name)
