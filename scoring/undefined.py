"""Numbers that do not exist for the data at hand: null in a result, with the reason beside them."""

import math
from collections.abc import Callable
from typing import Any

from scoring.errors import InputError

Result = dict[str, Any]
"""Plain JSON data, with no NaN or infinity."""


class UndefinedError(InputError):
    """The statistic does not exist for these data. The text says why."""


def leave_undefined(result: Result, reason: str, *keys: str) -> None:
    for key in keys:
        result[key] = None
        result.setdefault("undefined", {})[key] = reason


def record(result: Result, key: str, statistic: Callable[..., Any], *arguments: Any) -> None:
    """Store a statistic under `key`, or else the reason why there is none."""
    try:
        result[key] = statistic(*arguments)
    except UndefinedError as error:
        leave_undefined(result, str(error), key)


def extend(result: Result, more: Result) -> None:
    """Like `dict.update`, but keeps the reasons of both."""
    reasons = result.get("undefined", {}) | more.get("undefined", {})
    result.update(more)
    if reasons:
        result["undefined"] = reasons


def or_none(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
