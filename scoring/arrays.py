"""Checks on arrays that callers hand to the metrics. The compiled kernels check nothing themselves."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from scoring.data import Flags, Floats, Outcomes, repeated_patients
from scoring.errors import InputError


def finite(values: ArrayLike, name: str) -> Floats:
    try:
        numbers = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"The {name} must be an array of numbers.") from error
    if not np.isfinite(numbers).all():
        place = ", ".join(map(str, np.argwhere(~np.isfinite(np.atleast_1d(numbers)))[0]))
        raise InputError(f"The {name} must be finite, but the one at index [{place}] is not.")
    return numbers


def as_events(event: ArrayLike) -> Flags:
    flags = np.asarray(event)
    if flags.ndim != 1 or (flags.dtype != bool and not np.isin(flags, (0, 1)).all()):
        raise InputError("The events must be one value for each patient: 1 or True, 0 or False.")
    return flags.astype(bool, copy=False)


def as_both_classes(event: ArrayLike) -> Flags:
    flags = as_events(event)
    if flags.all() or not flags.any():
        raise InputError(
            f"The outcomes hold one class only: {'every' if flags.any() else 'no'} patient has the outcome. "
            "Scoring needs patients with it and without it."
        )
    return flags


def as_follow_up(time: ArrayLike, event: ArrayLike) -> tuple[Floats, Flags]:
    days, flags = finite(time, "follow-up times"), as_events(event)
    if days.shape != flags.shape:
        raise InputError(f"There are {days.size} follow-up times but {flags.size} events.")
    if (days < 0).any():
        raise InputError(
            f"Follow-up times cannot be negative, but the one at index [{np.argmax(days < 0)}] is."
        )
    return days, flags


def as_times(times: ArrayLike) -> Floats:
    grid = np.atleast_1d(finite(times, "times"))
    if grid.ndim != 1 or not grid.size or (np.diff(grid) <= 0).any():
        raise InputError("The times must be one or more numbers in rising order, without repeats.")
    return grid


def as_models(scores: ArrayLike, rows: int) -> Floats:
    """Models × rows, from that or from one model's scores."""
    table = np.atleast_2d(finite(scores, "scores"))
    if table.ndim != 2 or table.shape[1] != rows:
        raise InputError(
            f"The scores must be models × patients, for {rows} patients, but their shape is {table.shape}."
        )
    return table


def check_outcomes(outcomes: Outcomes) -> None:
    """For outcomes that a caller put together without the readers."""
    for name in (part.name for part in fields(outcomes)):
        column = getattr(outcomes, name)
        if column is not None and (not isinstance(column, np.ndarray) or column.shape != (len(outcomes),)):
            raise InputError(f"The outcomes' {name} must be a NumPy array with a value for each of the ids.")
    if outcomes.event.dtype != bool:
        raise InputError("The outcomes' event must be an array of booleans.")


def are_probabilities(score: Floats) -> bool:
    """Whether all lie from 0 to 1. A sum over classes may pass 1 by a rounding error."""
    return bool(score.min(initial=0) >= 0 and score.max(initial=1) <= 1 + 1e-9)


def as_probabilities(values: ArrayLike) -> Floats:
    numbers = finite(values, "probabilities")
    if not are_probabilities(numbers):
        raise InputError(
            f"Probabilities lie between 0 and 1, but these run from {numbers.min():g} to {numbers.max():g}."
        )
    return np.minimum(numbers, 1)


def as_patients(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """A statistic's arguments, checked by their usual names: time, event, score, p, patient and so on."""
    found = dict(arguments)
    if "time" in found:
        found["time"], found["event"] = as_follow_up(found["time"], found["event"])
    else:
        found["event"] = as_both_classes(found["event"])
    if not (patients := len(found["event"])):
        raise InputError("There are no patients.")
    for name in found.keys() & {"p", "thresholds"}:
        found[name] = as_probabilities(found[name])
    for name in found.keys() & {"score", "p"}:
        found[name] = finite(found[name], "scores")
        if found[name].shape != (patients,):
            raise InputError(f"There are {patients} patients, but the scores' shape is {found[name].shape}.")
    if found.get("patient") is not None:
        if np.shape(found["patient"]) != (patients,):
            raise InputError(f"There are {patients} rows, so as many patients must be named.")
        found["patient"] = repeated_patients(np.asarray(found["patient"]).astype(str).astype(object))
    if "times" in found:
        found["times"] = as_times(found["times"])
    return found
