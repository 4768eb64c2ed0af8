"""Who is at risk and who has the event at each event time, by group."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scoring.data import Flags, Floats, Ints
from scoring.kernels.lanes import kernel

Groups = NDArray[np.integer] | Flags
"""Each row's group, counted from 0."""


class RiskTable(NamedTuple):
    times: Floats
    """The distinct event times."""
    at_risk: Floats
    """Groups × times, like `events`."""
    events: Floats


def risk_table(time: Floats, event: Flags, group: Groups) -> RiskTable:
    order = time.argsort()
    return RiskTable(*_count(time[order], event[order], group[order].astype(np.int64, copy=False)))


@kernel
def _count(time: Floats, event: Flags, group: Ints) -> tuple[Floats, Floats, Floats]:
    """Rows are in order of time."""
    groups, steps, last = 0, 0, -np.inf
    for row in range(len(time)):
        groups = max(groups, group[row] + 1)
        steps += event[row] & (time[row] != last)
        last = time[row] if event[row] else last
    times, at_risk, events = np.empty(steps), np.empty((groups, steps)), np.empty((groups, steps))
    staying, failing = np.zeros(groups, np.int64), np.zeros(groups, np.int64)
    has_event = False
    for row in range(len(time) - 1, -1, -1):
        staying[group[row]] += 1
        failing[group[row]] += event[row]
        has_event |= event[row]
        if has_event and (row == 0 or time[row - 1] != time[row]):
            steps -= 1
            times[steps], has_event = time[row], False
            for index in range(groups):
                at_risk[index, steps], events[index, steps] = staying[index], failing[index]
                failing[index] = 0
    return times, at_risk, events


def score_residuals(
    time: Floats, event: Flags, group: Groups, table: RiskTable, ratios: Floats, *, efron: bool
) -> Floats:
    """Groups × rows: what each row adds to a group's observed minus expected events (Lin and Wei, 1989).

    `ratios` are the groups' relative hazards. Tied events are handled as by Efron, or else by Breslow.
    """
    step, place, tied = each_event(table)
    gone = place / tied * efron
    weights = ratios[:, None] * (table.at_risk[:, step] - gone * table.events[:, step])
    hazard = 1 / weights.sum(axis=0)
    shares = weights * hazard
    group, passed = group.astype(np.int64), table.times.searchsorted(time, side="right")

    def by_time(values: Floats) -> Floats:
        """Sums at each event time, after a zero for the rows that left before the first."""
        return np.append(0.0, np.bincount(step, values))

    def expected(values: Floats) -> Floats:
        return ratios[group] * (by_time(values).cumsum()[passed] - event * by_time(values * gone)[passed])

    martingale = event - expected(hazard)
    return np.array(
        [
            (group == index) * martingale - event * by_time(share / tied)[passed] + expected(share * hazard)
            for index, share in enumerate(shares)
        ]
    )


def each_event(table: RiskTable) -> tuple[Ints, Ints, Ints]:
    """For each event: its time's column, how many tied events come before it, and how many are tied."""
    tied = table.events.sum(axis=0).astype(np.int64)
    step = np.repeat(np.arange(len(tied)), tied)
    return step, np.arange(len(step)) - (np.cumsum(tied) - tied)[step], tied[step]
