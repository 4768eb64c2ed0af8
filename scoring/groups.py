"""Outcomes of labelled groups of patients, and a test of whether they differ."""

import numpy as np
from scipy.special import chdtrc

from scoring.data import Flags, Ints, Outcomes, Texts
from scoring.intervals import wilson_interval
from scoring.repeats import (
    design_effects,
    rao_scott,
    rate_design_effect,
    repeats_among,
    require_enough_patients,
)
from scoring.survival.groups import describe_group
from scoring.survival.logrank import logrank_result
from scoring.undefined import Result, UndefinedError, leave_undefined


def compare_groups(outcomes: Outcomes, labels: Texts) -> Result:
    """Survival and the log-rank test where there are times; else event rates and Pearson's χ²."""
    names = sorted(set(labels))
    members = {str(name): labels == name for name in names}
    group = np.argmax(list(members.values()), axis=0)
    time, event, patient = outcomes.time, outcomes.event, outcomes.patient_numbers
    if time is None:
        groups = {
            name: _event_rate(event[rows], repeats_among(patient, rows)) for name, rows in members.items()
        }
        result: Result = {"groups": groups}
        try:
            result["chi2"], result["p"] = _pearson(event, group, patient)
        except UndefinedError as error:
            leave_undefined(result, str(error), "chi2", "p")
        return result
    groups = {
        name: describe_group(time[rows], event[rows], repeats_among(patient, rows))
        for name, rows in members.items()
    }
    return {"groups": groups, **logrank_result(time, event, group, patient)}


def _event_rate(event: Flags, patient: Ints | None) -> Result:
    n, events = len(event), int(event.sum())
    interval = wilson_interval(events, n, rate_design_effect(event, patient))
    return {"n": n, "events": events, "event_rate": events / n, "ci": interval}


def _pearson(event: Flags, group: Ints, patient: Ints | None) -> tuple[float, float]:
    sizes, rate = np.bincount(group), float(event.mean())
    if len(sizes) < 2 or rate in (0, 1):
        raise UndefinedError("The test needs two groups and both outcomes.")
    excess = np.bincount(group, weights=event) - sizes * rate
    chi2 = float((excess**2 / sizes).sum() / (rate * (1 - rate)))
    if patient is None:
        return chi2, float(chdtrc(len(sizes) - 1, chi2))
    require_enough_patients(patient)
    # An error that all groups share goes into the common rate, and not into χ².
    apart = np.eye(len(sizes)) - np.sqrt(np.outer(sizes, sizes)) / len(event)
    effects = design_effects(np.where(event, 1 - rate, -rate), group, patient)
    return rao_scott(chi2, np.linalg.multi_dot([apart, effects, apart]), len(sizes) - 1)
