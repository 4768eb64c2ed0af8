"""High-risk against low-risk patients, divided at the median score."""

import numpy as np

from scoring.data import Flags, Floats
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


def median_split(time: Floats, event: Flags, score: Floats) -> Result:
    high = high_risk(score)
    if high is None:
        raise UndefinedError("All scores are equal, so there is no median split.")
    split = logrank_result(time, event, high)
    try:
        split["hazard_ratio"], split["hazard_ratio_ci"] = hazard_ratio(time, event, high)
    except UndefinedError as error:
        leave_undefined(split, str(error), "hazard_ratio", "hazard_ratio_ci")
    split["low"] = describe_group(time[~high], event[~high])
    split["high"] = describe_group(time[high], event[high])
    return split
