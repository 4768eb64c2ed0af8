"""Logistic regression, binary or multinomial, by Newton's method."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from scoring.data import Flags, Floats, Ints
from scoring.threads import one_thread

MAX_STEPS = 30
MAX_HALVINGS = 30
PRECISE = 1e-5
"""Newton's method squares the error, so a last step of this size leaves about 1e-10."""
BLOCK_ROWS = 16_384

_Derivatives = Callable[[Floats], tuple[float, Floats, Floats]]
"""From the linear predictors to the deviance, the score and the information."""


@dataclass(frozen=True, eq=False)
class LogisticFit:
    coefficients: Floats
    """One for each column of the design; multinomial: a row of them for each class but the first."""
    deviance: float
    """Minus twice the log likelihood, without any prior."""
    information: Floats
    converged: bool
    """False where the likelihood has no single peak: the classes are separated, or columns collinear."""

    @property
    def covariance(self) -> Floats:
        return np.linalg.inv(self.information).astype(np.float64, copy=False)

    @property
    def standard_errors(self) -> Floats:
        return np.sqrt(np.diag(self.covariance)).reshape(self.coefficients.shape)


def fit_logistic(
    design: Floats,
    y: Flags | Floats | Ints,
    *,
    offset: Floats | None = None,
    start: Floats | None = None,
    precision: Floats | None = None,
    tolerance: float = PRECISE,
) -> LogisticFit:
    """Regress `y` (0 or 1) on `design`, rows × columns, which holds the intercept's ones if one is wanted.

    `precision` gives each coefficient a normal prior about zero. The fit has converged once a step moves no
    row's log odds by more than `tolerance`; under separation the steps never shrink.
    """
    columns = np.ascontiguousarray(design.T)
    against = 1.0 - 2.0 * y

    def derivatives(linear: Floats) -> tuple[float, Floats, Floats]:
        # Working with the odds of the class that did not happen keeps tiny residuals exact.
        wrong = against * (linear if offset is None else linear + offset)
        odds = np.exp(np.minimum(wrong, 300.0))
        total = 1.0 + odds
        miss = odds / total
        deviance = 2 * float(np.maximum(np.log(total), wrong).sum())
        return deviance, -(columns @ (against * miss)), _weighted_products(columns, miss / total)

    start = np.zeros(len(columns)) if start is None else start
    with one_thread(len(design)):
        return _newton(derivatives, columns, start, precision, tolerance)


def fit_multinomial(
    design: Floats,
    y: Ints,
    classes: int,
    *,
    start: Floats | None = None,
    precision: Floats | None = None,
    tolerance: float = PRECISE,
) -> LogisticFit:
    """As `fit_logistic`, for the log relative risk of each class against class 0."""
    columns = np.ascontiguousarray(design.T)
    happened = y == np.arange(classes)[:, None]
    observed = np.flatnonzero(happened)

    def derivatives(linear: Floats) -> tuple[float, Floats, Floats]:
        logs = _log_probabilities(linear)
        risks = np.exp(logs[1:])
        rest = -np.expm1(logs[1:])
        score = np.where(happened[1:], rest, -risks) @ columns.T
        information = np.empty((classes - 1, len(columns)) * 2)
        for a, b in combinations_with_replacement(range(classes - 1), 2):
            products = _weighted_products(columns, risks[a] * (rest[a] if a == b else risks[b]))
            information[a, :, b] = information[b, :, a] = products if a == b else -products
        return -2 * float(logs.take(observed).sum()), score.ravel(), information.reshape(score.size, -1)

    start = np.zeros((classes - 1, len(columns))) if start is None else start
    with one_thread(len(design)):
        return _newton(derivatives, columns, start, precision, tolerance)


def class_probabilities(design: Floats, coefficients: Floats) -> Floats:
    """Rows × classes, from the coefficients of either kind of fit."""
    return np.exp(_log_probabilities(np.atleast_2d(coefficients) @ design.T)).T


def _weighted_products(columns: Floats, weights: Floats) -> Floats:
    """X′WX for weights of zero or more, from as many rows at a time as stay in the processor's cache."""
    products = np.zeros((len(columns), len(columns)))
    for start in range(0, len(weights), BLOCK_ROWS):
        block, weight = columns[:, start : start + BLOCK_ROWS], weights[start : start + BLOCK_ROWS]
        if len(weight) > 30 * len(block) ** 2:  # On a long, thin block BLAS is faster column by column.
            for at, column in enumerate(block):
                products[at, at:] = products[at:, at] = products[at, at:] + block[at:] @ (column * weight)
        else:
            scaled = block * np.sqrt(weight)
            products += scaled @ scaled.T  # Of a matrix times its own transpose, BLAS computes only half.
    return products


def _log_probabilities(linear: Floats) -> Floats:
    logs = np.vstack([np.zeros(linear.shape[1]), linear])
    logs -= logs.max(axis=0)
    return logs - np.log(np.exp(logs).sum(axis=0))


def _newton(
    derivatives: _Derivatives, columns: Floats, start: Floats, precision: Floats | None, tolerance: float
) -> LogisticFit:
    prior = np.zeros(start.size) if precision is None else np.broadcast_to(precision, start.shape).ravel()
    ridge = np.diag(prior)
    beta, linear = start.ravel(), start @ columns
    deviance, score, information = derivatives(linear)
    for _ in range(MAX_STEPS):
        try:
            step = np.linalg.solve(information + ridge, score - prior * beta)
        except np.linalg.LinAlgError:
            break
        if not np.isfinite(step).all():
            break
        change = step.reshape(start.shape) @ columns
        if np.abs(change).max() < tolerance:
            deviance -= float(step @ (2 * score - information @ step))
            information = information + ridge
            return LogisticFit(
                (beta + step).reshape(start.shape), deviance, information, _is_peak(information)
            )
        ceiling = (deviance + prior @ beta**2) * (1 + 1e-12)
        for _ in range(MAX_HALVINGS):
            trial = derivatives(linear + change)
            if trial[0] + prior @ (beta + step) ** 2 <= ceiling:
                break
            step, change = step / 2, change / 2
        else:
            break
        beta, linear = beta + step, linear + change
        deviance, score, information = trial
    return LogisticFit(beta.reshape(start.shape), deviance, information + ridge, False)


def _is_peak(information: Floats) -> bool:
    """Steps also vanish along a ridge, or where rounding hides the last separated rows."""
    scale = np.sqrt(information.diagonal())
    return bool(scale.all() and np.linalg.eigvalsh(information / scale / scale[:, None])[0] > 1e-12)
