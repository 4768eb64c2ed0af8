"""What tests and intervals need where patients have several rows.

A patient's rows err together, so their errors are added up before they are squared. `patient` numbers each
row's patient, and is None where every row is another patient's.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from scoring.data import Flags, Floats, Ints
from scoring.threads import one_thread
from scoring.undefined import UndefinedError
from scoring.window import ENOUGH

NEGLIGIBLE = 1e-10
COMFORTABLE = 30
"""Intervals are too narrow below so many equal patients, as when one has a fifth of the rows."""
TOO_FEW_PATIENTS = "There are too few different patients to allow for repeated rows, or a few hold most rows."


def repeats_among(patient: Ints | None, rows: NDArray[Any]) -> Ints | None:
    """The patients of some rows, numbered afresh; None if none of them has two of these rows."""
    if patient is None:
        return None
    chosen = patient[rows]
    counts = np.bincount(chosen)
    return (np.cumsum(counts > 0) - 1)[chosen] if counts.max(initial=0) > 1 else None


def _rests_on_few(patient: Ints, least: int) -> bool:
    """Whether the rows weigh as fewer than `least` equal patients (Kish)."""
    return len(patient) ** 2 < least * int((np.bincount(patient) ** 2).sum())


def is_lopsided(patient: Ints | None) -> bool:
    """A small set of like patients is not, unless it is too small for the tests."""
    if patient is None:
        return False
    return _rests_on_few(patient, max(ENOUGH, min(COMFORTABLE, int(patient.max() + 1) // 2)))


def require_enough_patients(patient: Ints) -> None:
    """Errors add up to zero, so those of a patient with most of the rows would seem to be tiny."""
    if _rests_on_few(patient, ENOUGH):
        raise UndefinedError(TOO_FEW_PATIENTS)


def score_covariance(errors: Floats, patient: Ints) -> Floats:
    """The filling of a sandwich variance, from what each row adds to each score: scores × rows."""
    summed = np.array([np.bincount(patient, row) for row in errors])
    with one_thread(summed.shape[1]):
        return summed @ summed.T


def design_effects(errors: Floats, group: Ints, patient: Ints) -> Floats:
    """Groups × groups: the covariance of the groups' summed errors, in units of what independent rows give.

    With a row a patient it is the identity matrix.
    """
    # Scaling by the largest error first keeps the squares of tiny ones from vanishing.
    by_group = np.where(group == np.arange(group.max() + 1)[:, None], errors, 0)
    largest = np.abs(by_group).max(axis=1, keepdims=True)
    by_group /= np.where(largest > 0, largest, 1)
    by_group /= np.maximum(np.linalg.norm(by_group, axis=1, keepdims=True), 1)
    return score_covariance(by_group, patient) + np.diag(largest[:, 0] == 0)


def rate_design_effect(event: Flags, patient: Ints | None) -> float:
    """How many rows are worth one independent patient to an event rate; at least 1."""
    if patient is None:
        return 1.0
    # Rows with one outcome only cannot show how alike a patient's are, so they count as copies.
    errors = event - event.mean() if event.any() and not event.all() else np.ones(len(event))
    with one_thread(len(errors)):
        return max(float(score_covariance(errors[None], patient)[0, 0] / (errors @ errors)), 1.0)


def rao_scott(chi2: float, effects: Floats, freedom: int) -> tuple[float, float]:
    """A Pearson χ² over its mean design effect, and p by Rao and Scott's second-order correction.

    The more the design effects differ, the fewer degrees of freedom p is read from (Satterthwaite).
    """
    total = float(effects.trace())
    if total < NEGLIGIBLE:
        raise UndefinedError(TOO_FEW_PATIENTS)
    scale = float((effects**2).sum()) / total
    return chi2 * freedom / total, float(chdtrc(total / scale, chi2 / scale))


def robust_chi2(excess: Floats, covariance: Floats) -> float:
    """excess′ covariance⁻¹ excess, for a covariance that was estimated from the patients."""
    sizes, axes = np.linalg.eigh(covariance)
    if sizes[0] < NEGLIGIBLE * max(sizes[-1], 1):
        raise UndefinedError(TOO_FEW_PATIENTS)
    return float(((excess @ axes) ** 2 / sizes).sum())
