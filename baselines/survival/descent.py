"""Compiled coordinate descent for the elastic-net Cox model, on a working set of terms."""

import numba
import numpy as np
from numpy.typing import NDArray

from scoring.data import Floats, Ints
from scoring.kernels.lanes import kernel

Singles = NDArray[np.float32]
"""The sweeps are bound by memory traffic, which single precision halves."""

MAX_STEPS = 500
MAX_SWEEPS = 200
MAX_HALVINGS = 30

_vectorised = numba.njit(fastmath={"reassoc", "contract"}, error_model="numpy")


@_vectorised
def _breslow(
    predictor: Floats, event: Floats, first: Ints, deaths: Ints, passed: Ints, expected: Floats
) -> float:
    """The negative log partial likelihood per row. Fills in each row's expected number of events."""
    rows, top = len(predictor), predictor.max()
    loss = 0.0
    for row in range(rows):
        expected[row] = np.exp(max(predictor[row] - top, -600.0))
        loss -= event[row] * (predictor[row] - top)
    hazard = np.zeros(len(first) + 1)
    total, end = 0.0, rows
    for time in range(len(first) - 1, -1, -1):
        for row in range(first[time], end):
            total += expected[row]
        end = first[time]
        hazard[time + 1] = deaths[time] / total
        loss += deaths[time] * np.log(total)
    hazard = np.cumsum(hazard)
    for row in range(rows):
        expected[row] *= hazard[passed[row]]
    return loss / rows


@_vectorised
def _sweep(
    terms: Singles,
    weight: Singles,
    residual: Singles,
    curvature: Floats,
    beta: Floats,
    lasso: Floats,
    ridge: float,
    active_only: bool,
) -> float:
    """Minimise the quadratic model along each term in turn; return the largest gradient removed."""
    worst = 0.0
    for index in range(len(beta)):
        if active_only and beta[index] == 0:
            continue
        term = terms[index]
        gradient = np.float32(0)
        for row in range(len(term)):
            gradient += term[row] * residual[row]
        if beta[index] == 0 and abs(gradient) <= lasso[index]:
            continue
        if curvature[index] == 0:
            total = np.float32(1e-12)
            for row in range(len(term)):
                total += weight[row] * term[row] * term[row]
            curvature[index] = total
        pull = gradient + curvature[index] * beta[index]
        moved = np.sign(pull) * max(abs(pull) - lasso[index], 0.0) / (curvature[index] + ridge)
        change = np.float32(moved - beta[index])
        beta[index] = moved
        worst = max(worst, abs(change) * (curvature[index] + ridge))
        for row in range(len(term)):
            residual[row] -= change * weight[row] * term[row]
    return worst


@_vectorised
def _predict(terms: Singles, beta: Floats, rows: int) -> Floats:
    predictor = np.zeros(rows)
    for index in range(len(beta)):
        term, coefficient = terms[index], beta[index]
        if coefficient != 0:
            for row in range(rows):
                predictor[row] += coefficient * term[row]
    return predictor


@_vectorised
def _penalty(beta: Floats, lasso: Floats, ridge: float) -> float:
    total = 0.0
    for index in range(len(beta)):
        total += lasso[index] * abs(beta[index]) + ridge / 2 * beta[index] ** 2
    return total


@kernel
def descend(
    terms: Singles,
    beta: Floats,
    lasso: Floats,
    ridge: float,
    tolerance: float,
    event: Floats,
    first: Ints,
    deaths: Ints,
    passed: Ints,
) -> tuple[Floats, bool]:
    """Move `beta` to the optimum; return the martingale residuals over n, and whether it got there.

    Each step minimises a quadratic model whose weights are the expected events, and is halved until
    the objective falls. It has converged when a fresh model moves no term by more than `tolerance`.
    """
    rows = len(event)
    expected = np.empty(rows)
    weight, residual = np.empty(rows, np.float32), np.empty(rows, np.float32)
    start, best, settled = beta.copy(), np.inf, False
    for _ in range(MAX_STEPS):
        for _halving in range(MAX_HALVINGS):
            objective = _breslow(_predict(terms, beta, rows), event, first, deaths, passed, expected)
            objective += _penalty(beta, lasso, ridge)
            if objective <= best + 1e-9:
                break
            for index in range(len(beta)):
                beta[index] = (beta[index] + start[index]) / 2
        if settled:
            break
        start, best = beta.copy(), objective
        for row in range(rows):
            weight[row] = expected[row] / rows
            residual[row] = (event[row] - expected[row]) / rows
        curvature = np.zeros(len(beta))
        worst = _sweep(terms, weight, residual, curvature, beta, lasso, ridge, False)
        settled = worst < tolerance
        enough = max(tolerance, worst / 5)
        for _again in range(0 if settled else MAX_SWEEPS):
            if _sweep(terms, weight, residual, curvature, beta, lasso, ridge, True) < enough:
                break
    return (event - expected) / rows, settled
