"""DeLong's variance and interval of the AUC, in O(n log n) time and O(n) memory."""

from typing import NamedTuple

import numpy as np

from scoring.binary.tally import tally
from scoring.data import Flags, Floats
from scoring.intervals import Z_95


class DeLong(NamedTuple):
    auc: float
    variance: float | None
    """None with a single case or a single control."""
    ci: list[float] | None


def delong(event: Flags, score: Floats) -> DeLong:
    """The AUC (ties count ½) and its normal interval, cut off at 0 and 1."""
    cases, controls = tally(event, score)
    case_count, control_count = cases.sum(), controls.sum()
    controls_below = control_count - np.cumsum(controls) + controls / 2
    cases_above = np.cumsum(cases) - cases / 2
    auc = float(cases @ controls_below / (case_count * control_count))
    if min(case_count, control_count) < 2:
        return DeLong(auc, None, None)
    variance = float(
        cases @ (controls_below / control_count - auc) ** 2 / (case_count * (case_count - 1))
        + controls @ (cases_above / case_count - auc) ** 2 / (control_count * (control_count - 1))
    )
    reach = Z_95 * variance**0.5
    return DeLong(auc, variance, [max(auc - reach, 0.0), min(auc + reach, 1.0)])
