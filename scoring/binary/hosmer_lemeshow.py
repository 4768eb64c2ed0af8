"""Observed against expected events in tenths of predicted risk."""

import numpy as np
from scipy.special import chdtrc

from scoring.binary.quantile_groups import quantile_groups
from scoring.data import Flags, Floats
from scoring.intervals import wilson_interval
from scoring.undefined import Result, UndefinedError

GROUPS = 10


def hosmer_lemeshow(event: Flags, p: Floats) -> Result:
    """χ² = Σ (O − E)² / (E (1 − E / n)). Nothing was fitted here, so degrees of freedom = groups."""
    n, observed, expected = quantile_groups(event, p, GROUPS)
    missed = observed != expected
    with np.errstate(divide="ignore", over="ignore"):
        chi2 = float(((observed - expected)[missed] ** 2 / (expected * (1 - expected / n))[missed]).sum())
    if not np.isfinite(chi2):
        raise UndefinedError("Infinite: a group with probabilities of 0 or 1 holds the opposite outcome.")
    return {"chi2": chi2, "groups": len(n), "p": float(chdtrc(len(n), chi2))}


def calibration_curve(event: Flags, p: Floats) -> list[Result]:
    """Each group's mean prediction and event rate, with the rate's Wilson interval."""
    columns = (column.tolist() for column in quantile_groups(event, p, GROUPS))
    return [
        {
            "n": n,
            "events": events,
            "predicted": expected / n,
            "observed": events / n,
            "ci": wilson_interval(events, n),
        }
        for n, events, expected in zip(*columns, strict=True)
    ]
