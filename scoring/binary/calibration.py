"""Whether predicted probabilities are too high, too low or too extreme."""

import numpy as np
from scipy.special import logit

from scoring.binary.quantile_groups import quantile_groups
from scoring.data import Flags, Floats
from scoring.logistic import LogisticFit, fit_logistic
from scoring.undefined import UndefinedError

PATIENTS_PER_GROUP = 100


def calibration_in_the_large(event: Flags, p: Floats) -> float:
    """Mean p − mean y: above 0, risks are overestimated."""
    return float(p.mean() - event.mean())


def brier_calibration(event: Flags, p: Floats) -> float:
    """Mean over patients of (their group's mean p − its event rate)², in groups of about 100."""
    n, observed, expected = quantile_groups(event, p, max(round(len(p) / PATIENTS_PER_GROUP), 2))
    return float(((expected - observed) ** 2 / n).sum() / len(p))


def calibration_intercept(event: Flags, p: Floats) -> float:
    """The intercept of a logistic regression with logit p as offset: below 0, risks are overestimated."""
    y, log_odds = _uncertain(event, p)
    # Starting where the likelihood is curved lets the fit cope with probabilities that are far off.
    start = logit(y.mean()) - np.quantile(log_odds, [1 - y.mean()], method="lower")
    return _last_coefficient(fit_logistic(np.ones((len(y), 1)), y, offset=log_odds, start=start))


def calibration_slope(event: Flags, p: Floats) -> float:
    """The coefficient of logit p in a logistic regression: below 1, risks are too extreme."""
    y, log_odds = _uncertain(event, p)
    if log_odds.min() == log_odds.max():
        raise UndefinedError("Not estimable: the probabilities do not vary.")
    cases, controls = log_odds[y == 1], log_odds[y == 0]
    if cases.min() >= controls.max() or cases.max() <= controls.min():
        raise UndefinedError("Not estimable: the probabilities separate the two outcomes perfectly.")
    standard = (log_odds - log_odds.mean()) / log_odds.std()
    fit = fit_logistic(np.column_stack([np.ones(len(y)), standard]), y)
    return _last_coefficient(fit) / float(log_odds.std())


def _uncertain(event: Flags, p: Floats) -> tuple[Floats, Floats]:
    """Outcome and logit where 0 < p < 1. A certainty that came true adds nothing to the likelihood."""
    if (p == ~event).any():
        raise UndefinedError("Not estimable: a probability of exactly 0 or 1 met the opposite outcome.")
    rows = p != event
    if event[rows].all() or not event[rows].any():
        raise UndefinedError("Not estimable: the probabilities between 0 and 1 do not cover both outcomes.")
    return event[rows].astype(float), logit(p[rows])


def _last_coefficient(fit: LogisticFit) -> float:
    if not fit.converged:
        raise UndefinedError("Not estimable: the logistic regression did not converge.")
    return float(fit.coefficients[-1])
