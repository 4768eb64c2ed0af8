"""The Cox hazard ratio between two groups."""

import math

import numpy as np

from scoring.data import Flags, Floats
from scoring.intervals import Z_95
from scoring.logistic import fit_logistic
from scoring.survival.logrank import risk_table
from scoring.undefined import UndefinedError


def hazard_ratio(time: Floats, event: Flags, high: Flags) -> tuple[float, list[float]]:
    """The hazard of the `high` group over that of the rest, with Efron's ties, and its Wald interval."""
    at_risk, events = risk_table(time, event, high)
    shared = (at_risk > 0).all(axis=1)
    at_risk, events = at_risk[shared], events[shared]
    if events.shape[1] < 2 or not events.any(axis=0).all():
        raise UndefinedError("Not estimable: one group has no event while the other is still at risk.")

    # With one binary covariate the partial likelihood is that of a logistic regression: a row for each
    # event, asking whether it fell in the high group, with the log odds of the risk set as offset.
    tied = events.sum(axis=1).astype(np.int64)
    step = np.repeat(np.arange(len(tied)), tied)
    place = np.arange(len(step)) - (np.cumsum(tied) - tied)[step]
    remaining = at_risk[step] - (place / tied[step])[:, None] * events[step]
    in_high = (place < events[step, 1]).astype(float)
    fit = fit_logistic(np.ones((len(step), 1)), in_high, offset=np.log(remaining[:, 1] / remaining[:, 0]))
    if not fit.converged:
        raise UndefinedError("Not estimable: the Cox model did not converge.")
    log_ratio, reach = float(fit.coefficients[0]), Z_95 * float(fit.standard_errors[0])
    return math.exp(log_ratio), [math.exp(log_ratio - reach), math.exp(log_ratio + reach)]
