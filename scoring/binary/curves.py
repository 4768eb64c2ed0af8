"""The ROC, precision-recall and decision curves."""

from typing import NamedTuple

import numpy as np

from scoring.binary.tally import tally
from scoring.data import Flags, Floats

THRESHOLDS = np.arange(1, 100) / 100


class DecisionCurve(NamedTuple):
    """Net benefit at each threshold. That of treating nobody is 0."""

    thresholds: Floats
    model: Floats
    treat_all: Floats


def roc_curve(event: Flags, score: Floats) -> tuple[Floats, Floats]:
    """False and true positive rates: (0, 0), then a point for each distinct score from the highest."""
    cases, controls = tally(event, score)
    return np.append(0, np.cumsum(controls)) / controls.sum(), np.append(0, np.cumsum(cases)) / cases.sum()


def precision_recall_curve(event: Flags, score: Floats) -> tuple[Floats, Floats]:
    """Recall and precision at each distinct score, from the highest."""
    cases, controls = tally(event, score)
    found = np.cumsum(cases)
    return found / found[-1], found / np.cumsum(cases + controls)


def decision_curve(event: Flags, p: Floats, thresholds: Floats = THRESHOLDS) -> DecisionCurve:
    """TP / n − FP / n × t / (1 − t), where everyone with p ≥ t is treated."""
    cases, controls = np.sort(p[event]), np.sort(p[~event])
    true = len(cases) - np.searchsorted(cases, thresholds)
    false = len(controls) - np.searchsorted(controls, thresholds)
    odds = thresholds / (1 - thresholds)
    return DecisionCurve(
        thresholds, (true - false * odds) / len(p), (len(cases) - len(controls) * odds) / len(p)
    )
