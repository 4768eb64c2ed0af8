"""The parts of a model file that describe one predictor, or one term of a published equation."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, StringConstraints, model_validator

from scoring.settings import MAX_MONTH, OutcomeKind, Strict

MAX_FEATURES = 2000
MAX_LEVELS = 100

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Names = Annotated[tuple[Name, ...], Field(max_length=MAX_FEATURES)]
Number = Annotated[float, Field(allow_inf_nan=False)]
Positive = Annotated[Number, Field(gt=0)]
Month = Annotated[int, Field(ge=1, le=MAX_MONTH)]


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


OneOrMore = BeforeValidator(_as_list)


class Factor(Strict):
    """What is known of a predictor before any data are seen."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    label: Name | None = None
    unit: Name | None = None
    type: Literal["number", "category", "yes-no", "flag"] | None = None
    """In a flag a blank means no; in the other types it is a gap."""
    range: tuple[Number, Number] | None = None
    """Plausible values; data outside them are refused."""
    levels: tuple[Name, ...] = Field(default=(), max_length=MAX_LEVELS)
    """A category's values, the reference first."""
    fill: Name | None = None
    """Published models: the value that a gap takes."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.range and self.range[0] >= self.range[1]:
            raise ValueError("give the range as [lowest, highest]")
        if self.range and (self.levels or self.type not in (None, "number")):
            raise ValueError("only a number has a range")
        if self.levels and self.type not in (None, "category"):
            raise ValueError("only a category has levels")
        if len({level.casefold() for level in self.levels}) < len(self.levels):
            raise ValueError("a level is named twice")
        return self


class Term(Strict):
    """An effect times `transform((value + add) / per) - centre`, or times a condition's 1 or 0."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    column: Annotated[Names, OneOrMore, Field(min_length=1)]
    """Several yes/no columns give 1 if any says yes."""
    unless: Annotated[Names, OneOrMore] = ()
    """Yes/no columns; the term is 0 if any says yes."""
    coefficient: Annotated[tuple[Number, ...], OneOrMore] = ()
    """With classes, one for each class after the first."""
    hazard_ratio: Positive | None = None
    odds_ratio: Annotated[tuple[Positive, ...], OneOrMore] = ()
    transform: Literal["linear", "log", "log2", "log10"] = "linear"
    power: Number = 1
    floor: Number | None = None
    """Lower values count as this one, as below a laboratory's limit of detection."""
    add: Number = 0
    per: Positive = 1
    centre: Number = 0
    above: Number | None = None
    at_least: Number | None = None
    level: Name | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if bool(self.coefficient) + bool(self.hazard_ratio) + bool(self.odds_ratio) != 1:
            raise ValueError("give one of coefficient, hazard_ratio and odds_ratio")
        reshaped = (self.transform, self.power, self.floor, self.add, self.per) != ("linear", 1, None, 0, 1)
        conditions = [self.above is not None, self.at_least is not None, self.level is not None]
        if sum([reshaped, len(self.column) > 1, *conditions]) > 1:
            raise ValueError("give only one of a transform, above, at_least, level and several columns")
        return self

    @property
    def effects(self) -> tuple[float, ...]:
        """The effect on the log scale."""
        ratios = (self.hazard_ratio,) if self.hazard_ratio else self.odds_ratio
        return self.coefficient or tuple(math.log(ratio) for ratio in ratios)

    @property
    def description(self) -> str:
        text = " or ".join(self.column)
        text = f"max({text}, {self.floor:g})" if self.floor is not None else text
        text = f"({text} + {self.add:g})" if self.add else text
        text = f"{text} / {self.per:g}" if self.per != 1 else text
        text = f"{self.transform}({text})" if self.transform != "linear" else text
        text = f"({text})^{self.power:g}" if self.power != 1 else text
        for sign, value in (
            ("=", self.level),
            (">", self.above),
            ("≥", self.at_least),
            ("−", self.centre or None),
        ):
            text += "" if value is None else f" {sign} {value}".removesuffix(".0")
        return f"{text}, without {' or '.join(self.unless)}" if self.unless else text


class Equation(Strict):
    """A published linear predictor."""

    intercept: Annotated[tuple[Number, ...], OneOrMore] = ()
    terms: tuple[Term, ...] = Field(default=(), max_length=MAX_FEATURES)
    baseline_survival: dict[Month, Annotated[Number, Field(gt=0, lt=1)]] = Field(default={}, max_length=120)
    """By month, for a patient whose terms add up to zero."""

    @property
    def variables(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for term in self.terms for name in (*term.column, *term.unless)))

    def check_against(self, kind: OutcomeKind, classes: int) -> None:
        wanted = classes - 1 if kind == "categories" else 1
        each = f"{wanted} numbers, one for each class after the first" if wanted > 1 else "one number"
        if not self.terms:
            raise ValueError("A published model needs terms")
        if kind == "survival" and self.intercept:
            raise ValueError("A survival model has no intercept")
        if kind != "survival" and len(self.intercept) != wanted:
            raise ValueError(f"The model needs an intercept of {each}")
        if kind != "survival" and (self.baseline_survival or any(term.hazard_ratio for term in self.terms)):
            raise ValueError("Hazard ratios and baseline_survival do not go with an intercept or classes")
        for term in self.terms:
            if kind == "survival" and term.odds_ratio:
                raise ValueError("A model with odds ratios needs an intercept")
            if len(term.effects) != wanted:
                raise ValueError(f"The effect of {term.column[0]} must be {each}")
        curve = [self.baseline_survival[month] for month in sorted(self.baseline_survival)]
        if curve != sorted(curve, reverse=True):
            raise ValueError("The baseline_survival may not rise with time")
