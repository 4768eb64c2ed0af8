"""The Brier score and the log loss: means of a loss for each row, so lower is better."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from scoring.arrays import as_probabilities, finite
from scoring.data import Floats, Ints, Outcomes, Predictions
from scoring.errors import InputError
from scoring.kernels.lanes import vectors
from scoring.kernels.sums import sum_resampled, sum_shuffled
from scoring.statistic import Counts, Shuffles, into_lanes, out_of_lanes

LEAST_PROBABILITY = float(np.finfo(np.float64).eps)
"""The log loss counts anything smaller as this, so a certain mistake costs 36.04 and not infinity."""

Loss = Callable[[Floats], Floats]
"""From probabilities to rows × classes: what each row would lose if that class were the true one."""


def squared_errors(probability: Floats) -> Floats:
    if probability.ndim == 1:
        return np.column_stack([probability, 1 - probability]) ** 2
    return (probability**2).sum(axis=1, keepdims=True) - probability**2 + (1 - probability) ** 2


def log_errors(probability: Floats) -> Floats:
    if probability.ndim == 1:
        probability = np.column_stack([1 - probability, probability])
    return -np.log(np.maximum(probability, LEAST_PROBABILITY))


def _loss_table(loss: Loss, label: Ints, probability: ArrayLike) -> Floats:
    values = as_probabilities(probability)
    if values.ndim not in (1, 2) or len(values) != len(label) or not len(label):
        raise InputError(f"There are {len(label)} outcomes, but the probabilities' shape is {values.shape}.")
    table = loss(values)
    if label.min() < 0 or label.max() >= table.shape[1]:
        raise InputError(f"With {table.shape[1]} classes, outcomes must run from 0 to {table.shape[1] - 1}.")
    return table


def _mean_loss(loss: Loss, label: ArrayLike, probability: ArrayLike) -> float:
    numbers = finite(label, "outcomes")
    if numbers.ndim != 1 or (numbers % 1).any():
        raise InputError("The outcomes must be one whole number for each patient.")
    classes = numbers.astype(np.int64)
    return float(_loss_table(loss, classes, probability)[np.arange(len(classes)), classes].mean())


def brier(label: ArrayLike, probability: ArrayLike) -> float:
    """The mean of (p − y)² for 0/1 labels and one probability a patient.

    For class numbers and patients × classes, the squares are summed over classes, so it runs from 0 to 2.
    """
    return _mean_loss(squared_errors, label, probability)


def log_loss(label: ArrayLike, probability: ArrayLike) -> float:
    """The mean of −ln(the probability given to the true class). Takes the same shapes as `brier`."""
    return _mean_loss(log_errors, label, probability)


class _Losses(NamedTuple):
    possible: Floats
    """Models × rows × classes."""
    summed: Floats
    """Each model's actual loss for each row; then the events and a row of ones, to count a resample by."""


class MeanLoss:
    def __init__(self, loss: Loss, outcomes: Outcomes) -> None:
        self._loss, self._event = loss, outcomes.event
        self._has_classes = outcomes.label is not None
        self._label = outcomes.event.astype(np.int64) if outcomes.label is None else outcomes.label

    def prepare(self, models: Sequence[Predictions]) -> _Losses:
        possible = np.array([_loss_table(self._loss, self._label, self._pick(model)) for model in models])
        rows = len(self._label)
        actual = possible[:, np.arange(rows), self._label]
        return _Losses(possible, np.ascontiguousarray(np.vstack([actual, self._event, np.ones(rows)])))

    def resampled(self, prepared: _Losses, counts: Counts) -> Floats:
        sums = vectors(len(counts), len(prepared.summed))
        sum_resampled(counts, prepared.summed, sums)
        losses, cases, rows = np.split(out_of_lanes(sums), [-2, -1], axis=1)
        return losses / np.where((cases > 0) & (cases < rows), rows, np.nan)

    def shuffled(self, prepared: _Losses, shuffles: Shuffles) -> Floats:
        labels = into_lanes(self._label.astype(np.uint32)[shuffles])
        sums = vectors(len(labels), len(prepared.possible))
        sum_shuffled(labels, prepared.possible, sums)
        return out_of_lanes(sums)[: len(shuffles)] / len(self._label)

    def _pick(self, model: Predictions) -> Floats:
        if not self._has_classes:
            return model.score
        if model.probabilities is None:
            raise InputError("This score needs one probability for each class.")
        return model.probabilities
