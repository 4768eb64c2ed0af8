"""How a value may pass into the public form. What no rule names stays out."""

from collections.abc import Callable, Mapping
from typing import Any

from reporting.formatting import SMALLEST_GROUP, SMALLEST_P
from scoring.data import DAYS_PER_MONTH
from scoring.undefined import Result

Rule = Callable[[Any], Any] | Mapping[str, Any]
"""A function of the value, or a rule for each key that may pass."""

COUNT_STEP = 5


def keep(value: Any, rule: Rule) -> Any:
    """Apply a rule to a value, or to each item of a list."""
    if value is None:
        return None
    if isinstance(value, list | tuple):
        return [keep(item, rule) for item in value]
    if callable(rule):
        return rule(value)
    kept = {key: keep(value[key], inner) for key, inner in rule.items() if key in value}
    if reasons := {key: why for key, why in value.get("undefined", {}).items() if key in rule}:
        kept["undefined"] = reasons
    return kept


def same(value: str | float) -> str | float:
    if not isinstance(value, str | int | float):
        raise TypeError("Only a plain value passes into the public form as it is.")
    return value


def unchanged(*keys: str) -> dict[str, Rule]:
    return dict.fromkeys(keys, same)


def each(rule: Rule) -> Callable[[Result], Result]:
    """For a mapping from names or months to like values."""
    return lambda values: {key: keep(value, rule) for key, value in values.items() if key != "undefined"}


def decimals(digits: int) -> Callable[[float], float]:
    return lambda value: round(value, digits) + 0.0


def figures(digits: int) -> Callable[[float], float]:
    return lambda value: float(f"{value:.{digits}g}")


def whole_months(days: float) -> float:
    """An exact median is the day on which one patient had the event."""
    return round(days / DAYS_PER_MONTH) * DAYS_PER_MONTH


def floor(found: Result) -> int:
    """The fewest rows of a set, or of a comparison of groups, whose outcomes may be described."""
    return found.get("floor", SMALLEST_GROUP)


def size(count: int) -> int | None:
    return count if count >= SMALLEST_GROUP else None


def about(count: int, step: int = COUNT_STEP) -> int | None:
    """Exact counts for two groups that differ by one patient would give that patient away."""
    return step * round(count / step) if count >= SMALLEST_GROUP else None


def _p_value(p: float) -> float:
    """Rounding must not turn "<0.0001", the least that 10,000 shuffles give, into "0.0001"."""
    return min(figures(2)(p), 9.9e-5) if p < SMALLEST_P else figures(2)(p)


SCORE, ROUGH, CHI2, P, FACTOR = decimals(3), decimals(2), decimals(1), _p_value, figures(3)
