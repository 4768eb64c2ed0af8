"""Numbers as a journal prints them."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Self

from scoring.inputs.problems import counted as counted

MISSING = "–"
SMALLEST_P = 0.0001
SMALLEST_GROUP = 10

Interval = Sequence[float | None] | None


class Shown(str):
    """Text that remembers its numbers, so that a table can print the one and export the other."""

    values: tuple[float | None, ...]

    def __new__(cls, text: str, *values: float | None) -> Self:
        shown = super().__new__(cls, text)
        shown.values = tuple([value if is_known(value) else None for value in values])
        return shown


def is_known(value: float | None) -> bool:
    return value is not None and math.isfinite(value)


def number(value: float | None, digits: int = 3, *, missing: str = MISSING) -> Shown:
    return Shown(_text(value, digits, missing), value)


def _text(value: float | None, digits: int, missing: str) -> str:
    if value is None or not math.isfinite(value):
        return missing
    return (f"{value:.2e}" if abs(value) >= 1e9 else f"{value:z,.{digits}f}").replace("-", "−")


def count(value: int | None) -> Shown:
    return number(value, 0)


def patients(value: int | None) -> Shown:
    """A count of patients, which the public form leaves empty when it is small."""
    return Shown(f"<{SMALLEST_GROUP}") if value is None else count(value)


def set_size(rows: int, patients: int) -> str:
    return f"{rows:,} records of " * (rows != patients) + counted(patients, "patient")


def estimate(value: float | None, ci: Interval, digits: int = 3, *, missing: str = MISSING) -> Shown:
    low, high = ci or (None, None)
    text = _text(value, digits, missing)
    if is_known(low) or is_known(high):
        text += f" ({_text(low, digits, missing)} to {_text(high, digits, missing)})"
    return Shown(text, value, low, high)


def percent(share: float | None, digits: int = 0) -> Shown:
    """A share that is neither none nor all never prints as 0% or 100%."""
    if share is None or not math.isfinite(share):
        return Shown(MISSING, None)
    step = 10**-digits
    if 0 < 100 * share < step:
        return Shown(f"<{step:.{digits}f}%", share)
    if 100 - step < 100 * share < 100:
        return Shown(f">{100 - step:.{digits}f}%", share)
    return Shown(f"{number(100 * share, digits)}%", share)


def p_value(p: float | None) -> Shown:
    if p is None or not math.isfinite(p):
        return Shown(MISSING, None)
    if p < SMALLEST_P:
        return Shown(f"<{SMALLEST_P}", p)
    digits = 4 if p < 0.001 else 3 if p < 0.1 else 2
    return Shown(f"{p:.{digits}f}", p)


def p_phrase(p: float | None) -> str:
    text = p_value(p)
    return f"p {text[0]} {text[1:]}" if text.startswith("<") else f"p = {text}"


def bayes_factor(factor: Mapping[str, Any] | None) -> Shown:
    """A bound carries no number, so that a spreadsheet shows it as a bound too."""
    if factor is None or not is_known(value := factor["value"]):
        return Shown(MISSING, None)
    if factor["is_bound"]:
        return Shown(f">{value:,.0f}")
    if value < 0.01:
        return Shown("<0.01", value)
    return number(value, 2 if value < 10 else 1 if value < 100 else 0)


def listed(items: Sequence[str], most: int = 8) -> str:
    if len(items) > most:
        items = [*items[: most - 1], f"{len(items) - most + 1:,} others"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
