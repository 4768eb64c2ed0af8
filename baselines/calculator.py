"""What a risk calculator asks for, and the checks on what was typed into it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from baselines.features import Feature, span_text
from baselines.terms import Factor
from scoring.errors import InputError


@dataclass(frozen=True)
class CalculatorFactor:
    name: str
    label: str
    unit: str
    mandatory: bool
    levels: tuple[str, ...]
    """The choices; empty for a number."""
    range: tuple[float, float] | None
    """The declared range or, failing that, the span of the training values."""


@dataclass(frozen=True)
class Risk:
    label: str
    probability: float


class FactorError(InputError):
    """Entries that the calculator refuses; `by_factor` has a message for each one's name."""

    def __init__(self, by_factor: Mapping[str, str], labels: Mapping[str, str]) -> None:
        super().__init__(*(f"{labels.get(name, name)}: {message}" for name, message in by_factor.items()))
        self.by_factor = dict(by_factor)


def describe(feature: Feature, factor: Factor, *, mandatory: bool) -> CalculatorFactor:
    return CalculatorFactor(
        name=feature.name,
        label=factor.label or feature.name,
        unit=factor.unit or "",
        # A blank flag would silently count as no.
        mandatory=mandatory or feature.type == "flag",
        levels=("no", "yes") if feature.is_binary else feature.levels,
        range=feature.range or feature.seen,
    )


def read_entries(
    asked: Sequence[tuple[Feature, CalculatorFactor]], values: Mapping[str, str]
) -> pd.DataFrame:
    """One patient's row, if every entry is possible."""
    labels = {factor.name: factor.label for _, factor in asked}
    row = pd.DataFrame([{name: str(values.get(name, "")).strip() for name in labels}], index=[1])
    faults = {name: "This model has no such factor." for name in values if name not in labels}
    for feature, factor in asked:
        if fault := _fault(feature, factor, row):
            faults[factor.name] = fault
    if faults:
        raise FactorError(faults, labels)
    if not any(row.iloc[0]):
        raise InputError("Enter at least one factor.")
    return row


def _fault(feature: Feature, factor: CalculatorFactor, row: pd.DataFrame) -> str:
    if factor.levels:
        wanted = f"Choose one of: {', '.join(factor.levels)}."
    elif factor.range:
        wanted = f"Enter a number from {span_text(factor.range, factor.unit)}."
    else:
        wanted = "Enter a number."
    if not row[factor.name].iloc[0]:
        return f"This factor is needed. {wanted}" if factor.mandatory else ""
    try:
        value = feature.encode(row)[0]
    except InputError:
        return wanted
    if np.isnan(value):
        return wanted if factor.mandatory else ""
    return wanted if factor.range and not factor.range[0] <= value <= factor.range[1] else ""
