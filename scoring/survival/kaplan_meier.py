"""The Kaplan-Meier estimate, with log-log bands."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from scoring.data import Flags, Floats, Ints
from scoring.intervals import Z_95
from scoring.kernels.lanes import kernel

ROUNDING = float(np.finfo(float).eps ** 0.5)
"""A product of fractions can miss exactly ½ by rounding; R allows this much."""
_ONE = np.uint64(1)


@dataclass(frozen=True, eq=False)
class Curve:
    """One row for each distinct time. The band is NaN where survival is 0 or 1, or rests on one patient."""

    time: Floats
    survival: Floats
    lower: Floats
    upper: Floats
    at_risk: Ints
    events: Ints
    censored: Ints

    def at(self, times: ArrayLike) -> tuple[Floats, Floats, Floats]:
        """Survival and its band; NaN beyond the longest follow-up, unless the curve has reached 0."""
        step = np.searchsorted(self.time, times, side="right")
        unknown = (np.asarray(times) > self.time[-1]) & (self.survival[-1] > 0)

        def read(start: float, values: Floats) -> Floats:
            return np.where(unknown, np.nan, np.append(start, values)[step])

        return read(1, self.survival), read(np.nan, self.lower), read(np.nan, self.upper)

    def at_risk_at(self, times: ArrayLike) -> Ints:
        """How many patients were followed for at least each time."""
        return np.append(self.at_risk, 0)[np.searchsorted(self.time, times)]

    def time_to(self, level: float) -> float | None:
        """When survival falls below `level`; None if it never does."""
        return _crossing(self.time, self.survival, level)

    def median_interval(self) -> list[float | None]:
        """When the two edges of the band fall below ½."""
        return [_crossing(self.time, edge, 0.5) for edge in (self.lower, self.upper)]


def kaplan_meier(time: Floats, event: Flags, patient: Ints | None = None) -> Curve:
    """S(t) = Π (1 − events / at risk) over the times up to t. Needs at least one patient.

    Where patients have several rows, the infinitesimal jackknife over patients replaces Greenwood's variance.
    """
    # Times are not negative, so their bits sort as they do and leave room for the event: far quicker than
    # an indirect sort.
    keys = np.asarray(time, np.float64).view(np.uint64) << _ONE | event
    keys.sort()
    times, survival, variance, at_risk, events, censored = _product_limit(
        (keys >> _ONE).view(np.float64), keys
    )
    if patient is not None:
        variance = _jackknife(times.searchsorted(time), event, patient, variance, at_risk - events)
    inside = np.where(np.isnan(variance), np.nan, survival)
    power = np.exp(Z_95 * np.sqrt(variance) / -np.log(inside))
    return Curve(times, survival, inside**power, inside ** (1 / power), at_risk, events, censored)


@kernel
def _product_limit(time: Floats, keys: NDArray[np.uint64]) -> tuple[Floats, Floats, Floats, Ints, Ints, Ints]:
    """The columns of a curve, for rows in order of time. The variance is Greenwood's, of log survival."""
    rows = len(time)
    times, survival, variance = np.empty(rows), np.empty(rows), np.empty(rows)
    at_risk, events, censored = np.empty(rows, np.int64), np.empty(rows, np.int64), np.empty(rows, np.int64)
    step, first, failed, product, greenwood = 0, 0, 0, 1.0, 0.0
    for row in range(rows):
        failed += bool(keys[row] & _ONE)
        if row + 1 == rows or time[row + 1] != time[row]:
            hazard = failed / (rows - first)
            product *= 1 - hazard
            greenwood += hazard / (rows - first - failed)
            times[step], survival[step] = time[row], product
            variance[step] = greenwood if 0 < product < 1 else np.nan
            at_risk[step], events[step], censored[step] = rows - first, failed, row + 1 - first - failed
            step, first, failed = step + 1, row + 1, 0
    return times[:step], survival[:step], variance[:step], at_risk[:step], events[:step], censored[:step]


def _jackknife(step: Ints, event: Flags, patient: Ints, greenwood: Floats, surviving: Ints) -> Floats:
    """The sum over patients of their squared influence on log survival, at each time.

    A row at risk has Greenwood's sum g(t) for its influence, and keeps what it had on leaving, less
    1 / survivors if that was by the event. So a patient's is `kept + staying × g(t)`, and the three sums in
    its square change only as rows leave.
    """
    order = np.lexsort((step, patient))
    step, event, patient = step[order], event[order], patient[order]
    own = np.nan_to_num(greenwood)[step] - event / np.maximum(surviving[step], 1)
    first, end = patient.searchsorted(patient), patient.searchsorted(patient, side="right")
    before = own.cumsum() - own
    kept, staying = before - before[first], end - np.arange(len(step))  # as each row is about to leave

    def so_far(changes: Floats | Ints) -> Floats:
        return np.bincount(step, changes).cumsum()

    squares, products = so_far(own * (2 * kept + own)), so_far(own * (staying - 1) - kept)
    counts = (2 * staying - 1).sum() - so_far(2 * staying - 1)
    variance = squares + 2 * greenwood * products + greenwood**2 * counts
    # Influences add up to zero, so one patient alone would seem to fix the curve exactly.
    return np.where(variance > ROUNDING * greenwood, variance, np.nan)


def _crossing(time: Floats, values: Floats, level: float) -> float | None:
    """The first time below `level`, or the middle of a stretch at exactly that level."""
    reached, below = (values < level + ROUNDING).nonzero()[0], (values < level - ROUNDING).nonzero()[0]
    if not len(reached):
        return None
    return float(time[reached[0]] + time[below[0] if len(below) else -1]) / 2
