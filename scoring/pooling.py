"""Random-effects meta-analysis of one estimate from each cohort."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc, expit, logit, stdtrit

from scoring.data import Floats
from scoring.undefined import UndefinedError


@dataclass(frozen=True, eq=False)
class Pooled:
    estimate: float
    ci: tuple[float, float]
    tau2: float
    i2: float
    """The share of the variation that is between cohorts, from 0 to 1."""
    q: float
    q_p: float
    prediction_interval: tuple[float, float]
    """Where a new cohort's true value should fall."""
    weights: Floats
    """Each cohort's share of the estimate."""


def pool(estimates: ArrayLike, variances: ArrayLike) -> Pooled:
    """REML with the Hartung-Knapp interval. Both intervals use t with k − 1 degrees of freedom."""
    values, within = np.asarray(estimates, dtype=float), np.asarray(variances, dtype=float)
    freedom = len(values) - 1
    if freedom < 1:
        raise UndefinedError("Pooling needs estimates from at least two cohorts.")
    if not (np.isfinite(values) & np.isfinite(within) & (within > 0)).all():
        raise UndefinedError("Pooling needs finite estimates with positive variances.")

    tau2 = _reml_tau2(values, within)
    weights = 1 / (within + tau2)
    weights /= weights.sum()
    estimate = float(weights @ values)
    variance = float(weights @ (values - estimate) ** 2) / freedom
    t = float(stdtrit(freedom, 0.975))
    reach, new_reach = t * variance**0.5, t * (variance + tau2) ** 0.5

    precision = 1 / within
    q = float(precision @ (values - np.average(values, weights=precision)) ** 2)
    typical_within = freedom / (precision.sum() - precision @ precision / precision.sum())
    return Pooled(
        estimate=estimate,
        ci=(estimate - reach, estimate + reach),
        tau2=tau2,
        i2=float(tau2 / (tau2 + typical_within)),
        q=q,
        q_p=float(chdtrc(freedom, q)),
        prediction_interval=(estimate - new_reach, estimate + new_reach),
        weights=weights,
    )


def pool_aucs(aucs: ArrayLike, variances: ArrayLike) -> Pooled:
    """Pool on the logit scale. The estimate and intervals come back as AUCs; τ² stays on that scale."""
    values = np.asarray(aucs, dtype=float)
    if not ((values > 0) & (values < 1)).all():
        raise UndefinedError("An AUC of exactly 0 or 1 has no logit, so it cannot be pooled.")
    pooled = pool(logit(values), np.asarray(variances, dtype=float) / (values * (1 - values)) ** 2)
    estimate, low, high, new_low, new_high = expit(
        [pooled.estimate, *pooled.ci, *pooled.prediction_interval]
    ).tolist()
    return replace(pooled, estimate=estimate, ci=(low, high), prediction_interval=(new_low, new_high))


def _reml_tau2(values: Floats, within: Floats) -> float:
    # The likelihood can have two peaks, and Fisher scoring can cycle: search a grid, and close in on it.
    beyond = 2 * (np.ptp(values) ** 2 + within.max())
    grid = np.append(0.0, np.geomspace(within.min() * 1e-4, beyond, 200))
    for _ in range(6):
        weights = 1 / (within + grid[:, None])
        total = weights.sum(axis=1)
        residuals = values - (weights @ values / total)[:, None]
        best = int(np.argmin((weights * residuals**2 - np.log(weights)).sum(axis=1) + np.log(total)))
        tau2 = float(grid[best])
        if tau2 == 0 and grid[1] < within.min() * 1e-7:
            break
        grid = np.linspace(grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)], 33)
    return tau2
