"""Outcomes of labelled groups of patients, and a test of whether they differ."""

import numpy as np
from scipy.special import chdtrc

from scoring.data import Flags, Ints, Outcomes, Texts
from scoring.intervals import wilson_interval
from scoring.survival.groups import describe_group
from scoring.survival.logrank import logrank_result
from scoring.undefined import Result, leave_undefined


def compare_groups(outcomes: Outcomes, labels: Texts) -> Result:
    """Survival and the log-rank test where there are times; else event rates and Pearson's χ²."""
    names, group = np.unique(labels, return_inverse=True)
    members = {str(name): group == index for index, name in enumerate(names)}
    time, event = outcomes.time, outcomes.event
    if time is None:
        groups = {name: event_rate(event[rows]) for name, rows in members.items()}
        return {"groups": groups, **_pearson(event, group)}
    groups = {name: describe_group(time[rows], event[rows]) for name, rows in members.items()}
    return {"groups": groups, **logrank_result(time, event, group)}


def event_rate(event: Flags) -> Result:
    n, events = len(event), int(event.sum())
    return {"n": n, "events": events, "event_rate": events / n, "ci": wilson_interval(events, n)}


def _pearson(event: Flags, group: Ints) -> Result:
    sizes, rate = np.bincount(group), float(event.mean())
    if len(sizes) < 2 or rate in (0, 1):
        result: Result = {}
        leave_undefined(result, "The test needs two groups and both outcomes.", "chi2", "p")
        return result
    excess = np.bincount(group, weights=event) - sizes * rate
    chi2 = float((excess**2 / sizes).sum() / (rate * (1 - rate)))
    return {"chi2": chi2, "p": float(chdtrc(len(sizes) - 1, chi2))}
