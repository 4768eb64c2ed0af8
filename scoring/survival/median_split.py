"""High-risk against low-risk patients, divided at the median score."""

import numpy as np

from scoring.data import Flags, Floats, Ints
from scoring.repeats import repeats_among
from scoring.survival.groups import describe_group
from scoring.survival.hazard_ratio import hazard_ratio
from scoring.survival.logrank import logrank_result
from scoring.undefined import Result, UndefinedError, leave_undefined


def high_risk(score: Floats) -> Flags | None:
    """Who is above the median; None if all scores are equal.

    Patients at the median stay together, on the side that makes the groups more even, and high on a draw.
    """
    # An observed score, since the mean of two neighbouring floats can round to either.
    middle = np.partition(score, len(score) // 2)[len(score) // 2]
    above, below = score > middle, score < middle
    if not above.any() and not below.any():
        return None
    return above if above.sum() > below.sum() else ~below


def median_split(time: Floats, event: Flags, score: Floats, patient: Ints | None = None) -> Result:
    high = high_risk(score)
    if high is None:
        raise UndefinedError("All scores are equal, so there is no median split.")
    split = logrank_result(time, event, high, patient)
    try:
        split["hazard_ratio"], split["hazard_ratio_ci"] = hazard_ratio(time, event, high, patient)
    except UndefinedError as error:
        leave_undefined(split, str(error), "hazard_ratio", "hazard_ratio_ci")
    for half, rows in (("low", ~high), ("high", high)):
        split[half] = describe_group(time[rows], event[rows], repeats_among(patient, rows))
    return split
