"""DeLong's variance and interval of the AUC, in O(n log n) time and O(n) memory."""

from typing import NamedTuple

import numpy as np

from scoring.binary.tally import tally
from scoring.data import Flags, Floats, Ints
from scoring.intervals import Z_95
from scoring.threads import one_thread

NO_INTERVAL = "An interval needs two patients with each outcome."


class DeLong(NamedTuple):
    auc: float
    variance: float | None
    """None if a single patient has the outcome, or a single one lacks it."""
    ci: list[float] | None


def delong(event: Flags, score: Floats, patient: Ints | None = None) -> DeLong:
    """The AUC (ties count ½) and its normal interval, cut off at 0 and 1.

    `patient` says whose each row is, where patients have several.
    """
    with one_thread(len(score)):
        return _delong(event, score, patient)


def _delong(event: Flags, score: Floats, patient: Ints | None) -> DeLong:
    cases, controls = tally(event, score)
    case_count, control_count = cases.sum(), controls.sum()
    controls_below = control_count - np.cumsum(controls) + controls / 2
    cases_above = np.cumsum(cases) - cases / 2
    auc = float(cases @ controls_below / (case_count * control_count))
    if min(case_count, control_count) < 2:
        return DeLong(auc, None, None)
    # What one case, or one control, at each distinct score adds to the AUC's error.
    of_case = (controls_below / control_count - auc) / case_count
    of_control = (cases_above / case_count - auc) / control_count
    if patient is None:
        variance = float(
            cases @ of_case**2 * _bessel(case_count) + controls @ of_control**2 * _bessel(control_count)
        )
    else:
        level = np.unique(-score, return_inverse=True)[1]
        clustered = _obuchowski(event, np.where(event, of_case[level], of_control[level]), patient)
        if clustered is None:
            return DeLong(auc, None, None)
        variance = clustered
    reach = Z_95 * variance**0.5
    return DeLong(auc, variance, [max(auc - reach, 0.0), min(auc + reach, 1.0)])


def _obuchowski(event: Flags, errors: Floats, patient: Ints) -> float | None:
    """The variance for clustered rows (Biometrics 1997; 53: 567). With a row a patient it is DeLong's."""
    with_case, with_control, patients = (
        int(np.count_nonzero(np.bincount(one))) for one in (patient[event], patient[~event], patient)
    )
    if min(with_case, with_control) < 2:
        return None
    cases, controls = np.bincount(patient, errors * event), np.bincount(patient, errors * ~event)
    apart = cases @ cases * _bessel(with_case) + controls @ controls * _bessel(with_control)
    return max(float(apart + 2 * cases @ controls * _bessel(patients)), 0.0)


def _bessel(count: float) -> float:
    return count / (count - 1)
