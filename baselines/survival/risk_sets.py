"""Who is at risk at each event time, and the Breslow sums that follow from it."""

import numpy as np

from scoring.data import Flags, Floats


class RiskSets:
    """For rows in rising order of time."""

    def __init__(self, time: Floats, event: Flags) -> None:
        self.event = event.astype(float)
        self.times, self.deaths = np.unique(time[event], return_counts=True)
        self.first = np.searchsorted(time, self.times)
        """For each event time, the first row that is still at risk."""
        self.passed = np.searchsorted(self.times, time, side="right")
        """For each row, the number of event times up to and including its own."""

    def at_risk(self, values: Floats) -> Floats:
        """Sums over the rows at risk at each event time."""
        return np.cumsum(values[::-1], axis=0)[::-1][self.first]

    def log_likelihood(self, predictors: Floats) -> Floats:
        """Breslow's log partial likelihood for each column of rows × models."""
        predictors = predictors - predictors.max(axis=0)
        totals = np.logaddexp.accumulate(predictors[::-1], axis=0)[::-1][self.first]
        return self.event @ predictors - self.deaths @ totals

    def cumulative_hazard(self, predictor: Floats, times: Floats) -> Floats:
        """Breslow's estimate for a linear predictor of zero."""
        steps = np.cumsum(self.deaths / self.at_risk(np.exp(predictor)))
        return np.append(0, steps)[np.searchsorted(self.times, times, side="right")]
