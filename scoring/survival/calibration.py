"""Predicted survival against the Kaplan-Meier estimate, in groups of like prediction."""

import numpy as np

from scoring.data import Flags, Floats, Ints
from scoring.midranks import midranks
from scoring.repeats import repeats_among
from scoring.survival.groups import BEYOND_FOLLOW_UP
from scoring.survival.kaplan_meier import kaplan_meier
from scoring.undefined import Result, leave_undefined

GROUPS = 7


def calibration(
    time: Floats, event: Flags, predicted: Floats, at: float, patient: Ints | None = None
) -> list[Result]:
    """Seven equal groups by rank, from the lowest predicted survival at time `at` up.

    Equal predictions stay in one group, so that the order of the rows decides nothing.
    """
    group = np.ceil(midranks(predicted) * GROUPS / len(predicted))
    points = []
    for index in np.unique(group):
        rows = group == index
        curve = kaplan_meier(time[rows], event[rows], repeats_among(patient, rows))
        observed, lower, upper = map(float, curve.at(at))
        point: Result = {
            "n": int(rows.sum()),
            "predicted": float(predicted[rows].mean()),
            "observed": observed,
            "ci": [lower, upper],
        }
        if np.isnan(observed):
            leave_undefined(point, BEYOND_FOLLOW_UP, "observed", "ci")
        elif observed in (0, 1):
            leave_undefined(point, "A survival of exactly 0 or 1 has no log-log interval.", "ci")
        elif np.isnan(lower):
            leave_undefined(point, "The group has too few different patients for an interval.", "ci")
        points.append(point)
    return points
