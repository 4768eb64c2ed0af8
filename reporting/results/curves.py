"""Curves, kept in the results so that a report can be drawn from them alone."""

import math

import numpy as np

from reporting.figures.survival import tick_step
from reporting.formatting import SMALLEST_GROUP
from scoring.arrays import are_probabilities
from scoring.binary.curves import decision_curve, precision_recall_curve, roc_curve
from scoring.binary.quantile_groups import quantile_groups
from scoring.data import DAYS_PER_MONTH, Flags, Floats, Ints, Outcomes, Texts
from scoring.repeats import rate_design_effect, repeats_among
from scoring.survival.kaplan_meier import kaplan_meier
from scoring.survival.median_split import high_risk
from scoring.undefined import Result

MOST_POINTS = 400
"""A curve with more steps is kept at this many of them, which is finer than it can be drawn."""
DIGITS = 5


def plain(values: Floats, digits: int = DIGITS) -> list[float | None]:
    return [None if math.isnan(value) else value for value in values.round(digits).tolist()]


def thinned(length: int) -> Ints:
    return np.linspace(0, length - 1, min(length, MOST_POINTS)).round().astype(np.int64)


def time_axis(time: Floats) -> list[int]:
    """The months at which an axis has ticks and numbers at risk."""
    longest = max(float(time.max()) / DAYS_PER_MONTH, 1)
    step = tick_step(longest)
    return list(range(0, math.ceil(longest / step) * step + 1, step))


def survival_curve(outcomes: Outcomes, rows: Flags, axis: list[int]) -> Result:
    assert outcomes.time is not None
    patient = repeats_among(outcomes.patient_numbers, rows)
    curve = kaplan_meier(outcomes.time[rows], outcomes.event[rows], patient)
    months = curve.time / DAYS_PER_MONTH
    steps = np.union1d(np.flatnonzero(curve.events), [len(months) - 1])
    steps = steps[thinned(len(steps))]
    censored = np.flatnonzero(curve.censored)
    censored = censored[thinned(len(censored))]
    grid = np.arange(axis[-1] + 1) * DAYS_PER_MONTH
    names, values = ("survival", "lower", "upper"), (curve.survival, curve.lower, curve.upper)
    return {
        "steps": {
            "month": [0, *plain(months[steps], 3)],
            **{name: [1, *plain(column[steps])] for name, column in zip(names, values, strict=True)},
        },
        "censored": {"month": plain(months[censored], 3), "survival": plain(curve.survival[censored])},
        "at_risk": curve.at_risk_at(grid[axis]).tolist(),
        "monthly": {
            **dict(zip(names, map(plain, curve.at(grid)), strict=True)),
            "at_risk": curve.at_risk_at(grid).tolist(),
        },
    }


def floor_of(outcomes: Outcomes) -> Result:
    """For the public form, where patients have several rows: so many rows hold ten patients for certain."""
    if outcomes.patient_numbers is None:
        return {}
    most_repeated = np.sort(np.bincount(outcomes.patient_numbers))[::-1][: SMALLEST_GROUP - 1]
    return {"floor": max(int(most_repeated.sum()) + 1, SMALLEST_GROUP)}


def with_curves(comparison: Result, outcomes: Outcomes, labels: Texts, axis: list[int]) -> Result:
    """A comparison of groups, in which each gains its curve if the outcome has times."""
    comparison = comparison | floor_of(outcomes)
    if outcomes.time is None:
        return comparison
    groups = {
        name: group | {"curve": survival_curve(outcomes, labels == name, axis)}
        for name, group in comparison["groups"].items()
    }
    return comparison | {"groups": groups}


def set_curves(outcomes: Outcomes) -> Result:
    if outcomes.time is not None:
        return {"time_axis": time_axis(outcomes.time)}
    everyone = decision_curve(outcomes.event, np.ones(len(outcomes)))
    found: Result = {"treat_all": [plain(everyone.thresholds), plain(everyone.treat_all)]}
    if outcomes.patient_numbers is not None:
        # The public form merges groups of risk without the rows at hand, so it widens intervals by this.
        found["design_effect"] = rate_design_effect(outcomes.event, outcomes.patient_numbers)
    return found


def model_curves(outcomes: Outcomes, score: Floats, model: Result, results: Result) -> Result:
    """What to add to a model's results."""
    time, event = outcomes.time, outcomes.event
    if time is None:
        return {"curves": binary_curves(event, score), "deciles": _deciles(event, score)}
    high = high_risk(score)
    if high is None:
        return {}
    split = dict(model["median_split"])
    for half, rows in (("low", ~high), ("high", high)):
        split[half] = split[half] | {"curve": survival_curve(outcomes, rows, results["time_axis"])}
    return {"median_split": split}


def binary_curves(event: Flags, score: Floats) -> Result:
    """Each curve as [x values, y values]."""
    pairs = {"roc": roc_curve(event, score), "precision_recall": precision_recall_curve(event, score)}
    if are_probabilities(score):
        pairs["net_benefit"] = decision_curve(event, score)[:2]
    return {name: [plain(side[thinned(len(side))]) for side in pair] for name, pair in pairs.items()}


def _deciles(event: Flags, score: Floats) -> list[Result]:
    """From the lowest scores up. The public form traces all its curves from these."""
    groups = quantile_groups(event, score, 10)
    deciles = [
        {"n": int(n), "events": int(events)} for n, events in zip(groups.n, groups.observed, strict=True)
    ]
    if not are_probabilities(score):
        return deciles
    lowest = np.sort(score)[np.cumsum(groups.n) - groups.n]
    return [
        decile | {"expected": float(expected), "from": float(start)}
        for decile, expected, start in zip(deciles, groups.expected, lowest, strict=True)
    ]
