"""Observed against expected events in tenths of predicted risk."""

import numpy as np
from scipy.special import chdtrc

from scoring.binary.quantile_groups import group_of_rows, quantile_groups
from scoring.data import Flags, Floats, Ints
from scoring.intervals import wilson_interval
from scoring.repeats import design_effects, rao_scott, rate_design_effect, repeats_among
from scoring.undefined import Result, UndefinedError

GROUPS = 10


def hosmer_lemeshow(event: Flags, p: Floats, patient: Ints | None = None) -> Result:
    """χ² = Σ (O − E)² / (E (1 − E / n)). Nothing was fitted here, so degrees of freedom = groups.

    Where patients have several rows, χ² and p get Rao and Scott's correction.
    """
    n, observed, expected = quantile_groups(event, p, GROUPS)
    missed = observed != expected
    with np.errstate(divide="ignore", over="ignore"):
        chi2 = float(((observed - expected)[missed] ** 2 / (expected * (1 - expected / n))[missed]).sum())
    if not np.isfinite(chi2):
        raise UndefinedError("Infinite: a group with probabilities of 0 or 1 holds the opposite outcome.")
    chance = float(chdtrc(len(n), chi2))
    if patient is not None:
        chi2, chance = rao_scott(chi2, design_effects(event - p, group_of_rows(p, n), patient), len(n))
    return {"chi2": chi2, "groups": len(n), "p": chance}


def calibration_curve(event: Flags, p: Floats, patient: Ints | None = None) -> list[Result]:
    """Each group's mean prediction and event rate, with the rate's Wilson interval."""
    groups = quantile_groups(event, p, GROUPS)
    effects = [1.0] * len(groups.n)
    if patient is not None:
        members = group_of_rows(p, groups.n) == np.arange(len(groups.n))[:, None]
        effects = [rate_design_effect(event[rows], repeats_among(patient, rows)) for rows in members]
    return [
        {
            "n": n,
            "events": events,
            "predicted": expected / n,
            "observed": events / n,
            "ci": wilson_interval(events, n, effect),
        }
        for n, events, expected, effect in zip(*(column.tolist() for column in groups), effects, strict=True)
    ]
