"""The times at which survival predictions are judged, and who counts at each."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from scoring.data import DAYS_PER_MONTH, Flags, Floats, Ints
from scoring.errors import InputError
from scoring.settings import MAX_MONTH

ENOUGH = 10
"""With fewer cases or controls than this, bootstrap intervals are too narrow."""
TOO_NARROW = "so the intervals are too narrow."
"""Ends a sentence that names no patient, and so may stand in the public report."""

SIMPSON_POINTS = 513


def month_times(months: Iterable[int]) -> Floats:
    """Months, as days."""
    return np.fromiter(months, np.float64) * DAYS_PER_MONTH


def window_text(months: range) -> str:
    return f"{months[0]}:{months[-1]}"


def window_counts(
    time: Floats, event: Flags, times: Floats, patient: Ints | None = None
) -> tuple[Ints, Ints]:
    """The number of cases (event before t) and of controls (followed beyond t) at each time t.

    Given each row's `patient`, it counts the patients who have such a row.
    """
    failed, followed = time[event], time
    if patient is not None:
        failed, followed = np.full(patient.max() + 1, np.inf), np.zeros(patient.max() + 1)
        np.minimum.at(failed, patient[event], time[event])
        np.maximum.at(followed, patient, time)
    cases = np.searchsorted(np.sort(failed), times, side="left")
    controls = len(followed) - np.searchsorted(np.sort(followed), times, side="right")
    return cases, controls


def suggest_window(
    time: Floats, event: Flags, least: int = ENOUGH, patient: Ints | None = None
) -> range | None:
    """The widest run of months with `least` cases and controls throughout, if there is one."""
    cases, controls = window_counts(time, event, month_times(range(1, MAX_MONTH + 1)), patient)
    months = np.flatnonzero(np.minimum(cases, controls) >= least) + 1
    return range(months[0], months[-1] + 1) if months.size else None


def window_gaps(time: Floats, event: Flags, times: Floats) -> list[str]:
    """Why the window cannot be scored on these patients; empty if it can."""
    cases, controls = window_counts(time, event, times)
    gaps = []
    if not cases.all():
        gaps.append(f"no patient has the event before {_moment(times[cases == 0][-1])}")
    if not controls.all():
        gaps.append(f"no patient is followed beyond {_moment(times[controls == 0][0])}")
    return gaps


def window_advice(time: Floats, event: Flags, patient: Ints | None = None) -> str:
    if months := suggest_window(time, event, patient=patient):
        return f"Try the months {window_text(months)}, which have {ENOUGH} cases and controls throughout."
    if months := suggest_window(time, event, least=1):
        return (
            f"The months {window_text(months)} have a case and a control throughout, "
            f"but no window has {ENOUGH} of each."
        )
    return "No month has both a case and a control: check the time unit and the coding of events."


def check_window(time: Floats, event: Flags, times: Floats) -> None:
    """Refuse a window in which some time lacks a case or a control."""
    if gaps := window_gaps(time, event, times):
        raise InputError(
            f"The window needs a case and a control at every time, but {' and '.join(gaps)}. "
            + window_advice(time, event)
        )


def _moment(day: float) -> str:
    months = day / DAYS_PER_MONTH
    return f"month {months:g} (day {day:g})" if months.is_integer() else f"day {day:g}"


def censoring_survival(time: Floats, event: Flags, at: ArrayLike, *, before: bool = False) -> Floats:
    """G(at), or G(at−) if `before`: Kaplan-Meier for censoring, with events leaving first on a tie."""
    days, censored = np.unique(time[~event], return_counts=True)
    later = len(time) - np.searchsorted(np.sort(time), days, side="right")
    curve = np.concatenate([[1.0], np.cumprod(later / (later + censored))])
    return curve[np.searchsorted(days, np.asarray(at), side="left" if before else "right")]


def quadrature_weights(times: Floats) -> Floats:
    """Weights q with iAUC = Σ q(t) AUC(t).

    Linear interpolation onto an even grid and Simpson's rule are both linear in AUC(t), so each grid
    point hands its Simpson weight to the two times around it.
    """
    if len(times) == 1:
        return np.ones(1)
    simpson = np.where(np.arange(SIMPSON_POINTS) % 2, 4.0, 2.0)
    simpson[[0, -1]] = 1
    simpson /= simpson.sum()
    place = np.interp(np.linspace(times[0], times[-1], SIMPSON_POINTS), times, np.arange(len(times)))
    left = np.minimum(place.astype(np.int64), len(times) - 2)
    to_right = simpson * (place - left)
    weights = np.zeros(len(times))
    np.add.at(weights, left, simpson - to_right)
    np.add.at(weights, left + 1, to_right)
    return weights
