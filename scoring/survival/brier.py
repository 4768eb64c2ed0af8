"""The Brier score of predicted survival, weighted for censoring."""

from scoring.data import Flags, Floats
from scoring.undefined import UndefinedError
from scoring.window import censoring_survival


def weighted_brier(time: Floats, event: Flags, predicted: Floats, at: float) -> float:
    """Mean of S² / G(T−) for events up to time `at`, and (1 − S)² / G(at) for those followed beyond it.

    S is the predicted survival and G the Kaplan-Meier curve of censoring. Lower is better.
    """
    failed, survived = event & (time <= at), time > at
    if not survived.any():
        raise UndefinedError("No patient was followed beyond this month.")
    failures = predicted[failed] ** 2 / censoring_survival(time, event, time[failed], before=True)
    survivals = (1 - predicted[survived]) ** 2 / censoring_survival(time, event, at)
    return float(failures.sum() + survivals.sum()) / len(time)
