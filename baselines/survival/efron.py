"""The Cox model by Newton's method, with Efron's handling of ties."""

from dataclasses import dataclass

import numpy as np

from baselines.survival.risk_sets import RiskSets
from scoring.data import Flags, Floats

MAX_STEPS = 25
MAX_HALVINGS = 30
TOLERANCE = 1e-8


@dataclass(frozen=True)
class CoxFit:
    coefficients: Floats
    standard_errors: Floats
    unsettled: Flags
    """Coefficients still moving at the end: the likelihood has no finite maximum along them."""


class _Likelihood:
    def __init__(self, values: Floats, sets: RiskSets, ridge: Floats) -> None:
        self.values, self.sets, self.ridge = values, sets, ridge
        self.dead = np.flatnonzero(sets.event)
        self.starts = np.cumsum(sets.deaths) - sets.deaths
        self.time_of = np.repeat(np.arange(len(sets.deaths)), sets.deaths)
        self.gone = (np.arange(len(self.dead)) - self.starts[self.time_of]) / sets.deaths[self.time_of]

    def _totals(self, values: Floats) -> Floats:
        """For each event, the sum over its risk set, less the share of the tied events that went before."""
        tied = np.add.reduceat(values[self.dead], self.starts, axis=0)[self.time_of]
        return self.sets.at_risk(values)[self.time_of] - (tied.T * self.gone).T

    def _risk(self, beta: Floats) -> Floats:
        predictor = self.values @ beta
        return np.exp(np.maximum(predictor - predictor.max(), -300))

    def value(self, beta: Floats) -> float:
        risk = self._risk(beta)
        return np.log(risk[self.dead] / self._totals(risk)).sum() - self.ridge @ beta**2 / 2

    def derivatives(self, beta: Floats) -> tuple[Floats, Floats]:
        """The score and the information."""
        risk = self._risk(beta)
        totals = self._totals(risk)
        hazard = np.append(0, np.cumsum(np.add.reduceat(1 / totals, self.starts)))[self.sets.passed]
        hazard[self.dead] -= np.add.reduceat(self.gone / totals, self.starts)[self.time_of]
        expected = risk * hazard
        means = self._totals(self.values * risk[:, None]) / totals[:, None]
        score = (self.sets.event - expected) @ self.values - self.ridge * beta
        return score, (self.values.T * expected) @ self.values - means.T @ means + np.diag(self.ridge)


def fit_cox(values: Floats, sets: RiskSets, ridge: Floats) -> CoxFit:
    """`values` are standardised and linearly independent; `ridge` is each one's prior precision."""
    likelihood = _Likelihood(values, sets, ridge)
    beta = np.zeros(values.shape[1])
    best = likelihood.value(beta)
    for _ in range(MAX_STEPS):
        score, information = likelihood.derivatives(beta)
        # The jitter keeps a diverging coefficient moving once its information has vanished.
        covariance = np.linalg.inv(information + 1e-11 * np.eye(len(beta)))
        step = covariance @ score
        if np.abs(step).max() < TOLERANCE:
            break
        for halving in range(MAX_HALVINGS):
            trial = beta + step / 2**halving
            if (reached := likelihood.value(trial)) >= best - 1e-12 * abs(best):
                beta, best = trial, reached
                break
    variance = np.diag(covariance)
    unsettled = (np.abs(step) > 1e-4) | (variance <= 0) | (variance > 1e6)
    return CoxFit(beta, np.sqrt(np.abs(variance)), unsettled)
