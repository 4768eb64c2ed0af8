"""The Cox hazard ratio between two groups."""

import math

import numpy as np

from scoring.data import Flags, Floats, Ints
from scoring.intervals import Z_95
from scoring.logistic import fit_logistic
from scoring.repeats import require_enough_patients, score_covariance
from scoring.survival.risk_table import RiskTable, each_event, risk_table, score_residuals
from scoring.undefined import UndefinedError


def hazard_ratio(
    time: Floats, event: Flags, high: Flags, patient: Ints | None = None
) -> tuple[float, list[float]]:
    """The hazard of the `high` group over that of the rest, with Efron's ties, and its Wald interval.

    Where patients have several rows, the variance is Lin and Wei's sandwich.
    """
    table = risk_table(time, event, high)
    shared = RiskTable(*(part[..., (table.at_risk > 0).all(axis=0)] for part in table))
    if len(shared.events) < 2 or not shared.events.any(axis=1).all():
        raise UndefinedError("Not estimable: one group has no event while the other is still at risk.")

    # With one binary covariate the partial likelihood is that of a logistic regression: a row for each
    # event, asking whether it fell in the high group, with the log odds of the risk set as offset.
    step, place, tied = each_event(shared)
    remaining = shared.at_risk[:, step] - place / tied * shared.events[:, step]
    in_high = (place < shared.events[1, step]).astype(float)
    fit = fit_logistic(np.ones((len(step), 1)), in_high, offset=np.log(remaining[1] / remaining[0]))
    if not fit.converged:
        raise UndefinedError("Not estimable: the Cox model did not converge.")
    log_ratio, error = float(fit.coefficients[0]), float(fit.standard_errors[0])
    if patient is not None:
        if min(np.ptp(patient[high]), np.ptp(patient[~high])) == 0:
            raise UndefinedError("Not estimable: one group's rows are all one patient's.")
        require_enough_patients(patient)
        residuals = score_residuals(time, event, high, table, np.exp([0, log_ratio]), efron=True)
        error = error**2 * math.sqrt(score_covariance(residuals[1:], patient)[0, 0])
    return math.exp(log_ratio), [math.exp(log_ratio - Z_95 * error), math.exp(log_ratio + Z_95 * error)]
