"""The log-rank test of equal survival in several groups."""

import numpy as np
from scipy.special import chdtrc

from scoring.data import Flags, Floats, Ints
from scoring.repeats import require_enough_patients, robust_chi2, score_covariance
from scoring.survival.risk_table import Groups, risk_table, score_residuals
from scoring.threads import one_thread
from scoring.undefined import Result, UndefinedError, leave_undefined

LEAST_EXPECTED = 5
"""A group that happens to have no event gets a robust variance near zero, and so a tiny p."""


def logrank(time: Floats, event: Flags, group: Groups, patient: Ints | None = None) -> tuple[float, float]:
    """χ² and p. A group that is at risk at no event time adds no degree of freedom.

    Where patients have several rows it is the robust score test, as of R's coxph with Breslow's ties.
    """
    with one_thread(len(time)):
        return _logrank(time, event, group, patient)


def _logrank(time: Floats, event: Flags, group: Groups, patient: Ints | None) -> tuple[float, float]:
    table = risk_table(time, event, group)
    everyone, all_events = np.add.reduce(table.at_risk), np.add.reduce(table.events)
    share = table.at_risk / everyone
    weight = all_events * (everyone - all_events) / np.maximum(everyone - 1, 1)
    variance = share @ weight
    tested = variance.nonzero()[0][1:]
    if not len(tested):
        raise UndefinedError(
            "The log-rank test needs an event while two groups are at risk, and a survivor of it."
        )
    expected = share @ all_events
    excess = (np.add.reduce(table.events, axis=1) - expected)[tested]
    if patient is None:
        share = share.take(tested, axis=0)
        covariance = np.diag(variance[tested]) - (share * weight) @ share.T
        chi2 = float(excess @ np.linalg.solve(covariance, excess))
    elif expected[variance > 0].min() < LEAST_EXPECTED:
        raise UndefinedError(
            f"With repeated rows, the log-rank test needs {LEAST_EXPECTED} expected events in each group."
        )
    else:
        require_enough_patients(patient)
        errors = score_residuals(time, event, group, table, np.ones(len(share)), efron=False)
        chi2 = robust_chi2(excess, score_covariance(errors[tested], patient))
    return chi2, float(chdtrc(len(tested), chi2))


def logrank_result(time: Floats, event: Flags, group: Groups, patient: Ints | None) -> Result:
    result: Result = {}
    try:
        result["logrank_chi2"], result["logrank_p"] = logrank(time, event, group, patient)
    except UndefinedError as error:
        leave_undefined(result, str(error), "logrank_chi2", "logrank_p")
    return result
