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
    times = np.unique(time[event])
    at_risk, events = np.empty((2, int(group.max()) + 1, len(times)))
    for index in range(len(at_risk)):
        members = group == index
        followed, failed = np.sort(time.compress(members)), np.sort(time.compress(members & event))
        at_risk[index] = len(followed) - followed.searchsorted(times)
        events[index] = np.bincount(times.searchsorted(failed), minlength=len(times))
    return at_risk.T, events.T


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
