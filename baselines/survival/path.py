"""The elastic-net Cox path, as glmnet defines it: Breslow ties, and the loss divided by n."""

from dataclasses import dataclass

import numpy as np

from baselines.survival.design import Design
from baselines.survival.risk_sets import RiskSets
from scoring.data import Floats

TUNING_TOLERANCE = 1e-4
"""On the gradient of a standardised term; glmnet's default stops at about 3e-4."""
FINAL_TOLERANCE = 1e-6


@dataclass(frozen=True)
class Path:
    coefficients: Floats
    """Penalties × standardised terms."""
    converged: bool

    def notices(self, step: int, subject: str) -> list[str]:
        """What a user should know about the fit at one penalty."""
        found = (
            [] if self.converged else [f"{subject} stopped short of full precision: look for extreme values."]
        )
        if not self.coefficients[step].any():
            found.append(f"{subject} keeps no feature: in cross-validation none did better than chance.")
        return found


def largest_penalty(design: Design, sets: RiskSets, weights: Floats | float = 1.0) -> float:
    """The least L1 penalty at which every coefficient is zero."""
    return float(np.max(np.abs(_null_gradient(design, sets)) / weights)) * (1 + 1e-5) + 1e-12


def _null_gradient(design: Design, sets: RiskSets) -> Floats:
    rows = len(sets.event)
    hazard = np.append(0, np.cumsum(sets.deaths / (rows - sets.first)))
    return design.correlations((sets.event - hazard[sets.passed]) / rows)


def fit_path(
    design: Design,
    sets: RiskSets,
    alpha: float,
    penalties: Floats,
    *,
    weights: Floats | None = None,
    tolerance: float = TUNING_TOLERANCE,
) -> Path:
    """Minimise loss + λ (α Σ weight |β| + (1 − α) Σ β² / 2) for each λ of a falling geometric series.

    Only terms that the strong rule picks are built. The optimality conditions of all the others are
    checked after each fit, and any that fail join the working set, so the screening changes no result.
    """
    from baselines.survival.descent import descend  # predicting from a saved model needs no Numba

    count, rows = design.terms.shape[1], len(sets.event)
    lasso = alpha * (np.ones(count) if weights is None else weights)
    path = np.zeros((len(penalties), count))
    working = np.empty(0, np.int64)
    outside = design.scale > 0
    built = np.empty((0, rows), np.float32)
    gradient = _null_gradient(design, sets)
    converged = True
    for step, penalty in enumerate(penalties):
        if step:
            path[step] = _extrapolate(path[step - 1], path[max(step - 2, 0)])
        bar = 2 * penalty - penalties[max(step - 1, 0)]
        joining = np.flatnonzero(outside & (np.abs(gradient) >= lasso * bar))
        while True:
            size = len(working) + len(joining)
            if size > len(built):
                built, old = np.empty((min(2 * size, count), rows), np.float32), built
                built[: len(working)] = old[: len(working)]
            built[len(working) : size] = design.rows_of(joining)
            working = np.append(working, joining)
            outside[joining] = False
            beta = path[step, working]
            residual, settled = descend(
                built[:size],
                beta,
                penalty * lasso[working],
                penalty * (1 - alpha),
                tolerance,
                sets.event,
                sets.first,
                sets.deaths,
                sets.passed,
            )
            path[step, working] = beta
            gradient = design.correlations(residual)
            joining = np.flatnonzero(outside & (np.abs(gradient) > lasso * penalty))
            if not len(joining):
                break
        converged &= settled
    return Path(path, converged)


def _extrapolate(last: Floats, before: Floats) -> Floats:
    """The path is nearly straight from one penalty to the next, except where a term crosses zero."""
    guess = 2 * last - before
    return np.where(guess * last > 0, guess, 0)
