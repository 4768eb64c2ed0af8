"""The Kaplan-Meier estimate, with Greenwood's variance and log-log bands."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from scoring.data import Flags, Floats, Ints
from scoring.intervals import Z_95
from scoring.midranks import run_edges

ROUNDING = float(np.finfo(float).eps ** 0.5)
"""A product of fractions can miss exactly ½ by rounding; R allows this much."""


@dataclass(frozen=True, eq=False)
class Curve:
    """One row for each distinct time. The band is NaN where survival is 0 or 1."""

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


def kaplan_meier(time: Floats, event: Flags) -> Curve:
    """S(t) = Π (1 − events / at risk) over the times up to t. Needs at least one patient."""
    order = time.argsort()
    ordered = time[order]
    edges = run_edges(ordered)
    first, leaving = edges[:-1], edges[1:] - edges[:-1]
    times, at_risk = ordered[first], len(time) - first
    events = np.add.reduceat(event[order], first, dtype=np.int64)
    hazard = events / at_risk
    survival: Floats = (1 - hazard).cumprod(dtype=np.float64)
    with np.errstate(divide="ignore", invalid="ignore"):
        greenwood = (hazard / (at_risk - events)).cumsum()
        power = np.exp(Z_95 * np.sqrt(greenwood) / -np.log(survival))
        inside = np.where(np.isnan(power), np.nan, survival)
        lower, upper = inside**power, inside ** (1 / power)
    return Curve(times, survival, lower, upper, at_risk, events, leaving - events)


def _crossing(time: Floats, values: Floats, level: float) -> float | None:
    """The first time below `level`, or the middle of a stretch at exactly that level."""
    reached = np.flatnonzero(values < level + ROUNDING)
    if not len(reached):
        return None
    below = np.flatnonzero(values < level - ROUNDING)
    return float(time[reached[0]] + time[below[0] if len(below) else -1]) / 2
