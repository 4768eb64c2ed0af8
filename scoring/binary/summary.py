"""Every descriptive figure of a model that predicts a binary outcome or one of several classes."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from scoring.arrays import are_probabilities
from scoring.binary import calibration
from scoring.binary.delong import NO_INTERVAL, delong
from scoring.binary.hosmer_lemeshow import calibration_curve, hosmer_lemeshow
from scoring.data import Flags, Floats, Ints
from scoring.losses import brier, log_loss
from scoring.precision import average_precision
from scoring.undefined import Result, UndefinedError, extend, leave_undefined, record

NEED_PROBABILITIES: dict[str, Callable[..., Any]] = {
    "brier": brier,
    "log_loss": log_loss,
    "brier_calibration": calibration.brier_calibration,
    "calibration_in_the_large": calibration.calibration_in_the_large,
    "calibration_intercept": calibration.calibration_intercept,
    "calibration_slope": calibration.calibration_slope,
    "hosmer_lemeshow": hosmer_lemeshow,
    "calibration": calibration_curve,
}
NEED_PATIENTS = ("hosmer_lemeshow", "calibration")
"""The rest have no test or interval."""


def binary_summary(event: Flags, score: Floats, patient: Ints | None = None) -> Result:
    """Discrimination and, where the scores are probabilities, calibration. Needs both outcomes."""
    summary = {"average_precision": average_precision(event, score), **auc_figures(event, score, patient)}
    extend(summary, probability_figures(event, probabilities_or_none(score), patient, NEED_PROBABILITIES))
    return summary


def probabilities_or_none(score: Floats) -> Floats | None:
    return np.minimum(score, 1) if are_probabilities(score) else None


def probability_figures(event: Flags, p: Floats | None, patient: Ints | None, keys: Iterable[str]) -> Result:
    """Those of `NEED_PROBABILITIES` that `keys` names."""
    figures: Result = {}
    for key in keys:
        if p is None:
            leave_undefined(figures, "The scores are not probabilities: some lie outside 0 to 1.", key)
        else:
            record(
                figures, key, NEED_PROBABILITIES[key], event, p, *([patient] if key in NEED_PATIENTS else [])
            )
    return figures


def auc_figures(event: Flags, score: Floats, patient: Ints | None) -> Result:
    figures: Result = {}
    try:
        figures["auc"], variance, figures["auc_ci"] = delong(event, score, patient)
    except UndefinedError as error:
        leave_undefined(figures, str(error), "auc", "auc_ci")
    else:
        if variance is None:
            leave_undefined(figures, NO_INTERVAL, "auc_ci")
    return figures


def class_summary(
    label: Ints, probabilities: Floats, classes: Sequence[str], patient: Ints | None = None
) -> Result:
    """The multi-class Brier score and log loss, and each class against the rest."""
    return {
        "multiclass_brier": brier(label, probabilities),
        "multiclass_log_loss": log_loss(label, probabilities),
        "classes": {
            name: {
                "mean_predicted": float(probabilities[:, index].mean()),
                "observed": float((label == index).mean()),
                **auc_figures(label == index, probabilities[:, index], patient),
            }
            for index, name in enumerate(classes)
        },
    }
