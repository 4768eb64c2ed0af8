"""The log-rank test of equal survival in several groups."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from scoring.data import Flags, Floats
from scoring.undefined import Result, UndefinedError, leave_undefined

Groups = NDArray[np.integer] | Flags
"""Each patient's group, counted from 0."""


def risk_table(time: Floats, event: Flags, group: Groups) -> tuple[Floats, Floats]:
    """Patients at risk and events, each as distinct event times × groups."""
    times, step = np.unique(time, return_inverse=True)
    width = int(group.max()) + 1
    cell, cells = step * width + group, len(times) * width
    leaving = np.bincount(cell, minlength=cells).reshape(-1, width)
    events = np.bincount(cell[event], minlength=cells).reshape(-1, width)
    at_risk = np.cumsum(leaving[::-1], axis=0)[::-1]
    eventful = events.any(axis=1)
    return at_risk[eventful].astype(float), events[eventful].astype(float)


def logrank(time: Floats, event: Flags, group: Groups) -> tuple[float, float]:
    """χ² and p. A group that is at risk at no event time adds no degree of freedom."""
    at_risk, events = risk_table(time, event, group)
    everyone, all_events = at_risk.sum(axis=1), events.sum(axis=1)
    share = at_risk / everyone[:, None]
    weight = all_events * (everyone - all_events) / np.maximum(everyone - 1, 1)
    tested = np.flatnonzero(weight @ share > 0)[1:]
    if not len(tested):
        raise UndefinedError(
            "The log-rank test needs an event while two groups are at risk, and a survivor of it."
        )
    share = share[:, tested]
    excess = events[:, tested].sum(axis=0) - all_events @ share
    covariance = np.diag(weight @ share) - (share.T * weight) @ share
    chi2 = float(excess @ np.linalg.solve(covariance, excess))
    return chi2, float(chdtrc(len(tested), chi2))


def logrank_result(time: Floats, event: Flags, group: Groups) -> Result:
    result: Result = {}
    try:
        result["logrank_chi2"], result["logrank_p"] = logrank(time, event, group)
    except UndefinedError as error:
        leave_undefined(result, str(error), "logrank_chi2", "logrank_p")
    return result
