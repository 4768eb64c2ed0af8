"""The Brier score of predicted survival, weighted for censoring."""

import numpy as np

from scoring.data import Flags, Floats
from scoring.survival.kaplan_meier import kaplan_meier
from scoring.undefined import UndefinedError


def weighted_brier(time: Floats, event: Flags, predicted: Floats, at: float) -> float:
    """Mean of S² / G(T−) for events up to time `at`, and (1 − S)² / G(at) for those followed beyond it.

    S is the predicted survival and G the Kaplan-Meier curve of censoring. Lower is better.
    """
    failed, survived = event & (time <= at), time > at
    if not survived.any():
        raise UndefinedError("No patient was followed beyond this month.")
    curve = kaplan_meier(time, event)
    # Events leave before the censorings of the same time.
    uncensored = np.append(1, np.cumprod(1 - curve.censored / np.maximum(curve.at_risk - curve.events, 1)))
    failures = predicted[failed] ** 2 / uncensored[np.searchsorted(curve.time, time[failed])]
    survivals = (1 - predicted[survived]) ** 2 / uncensored[np.searchsorted(curve.time, at, side="right")]
    return float(failures.sum() + survivals.sum()) / len(time)
