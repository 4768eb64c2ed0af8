"""AUC(t), the integrated AUC, and the binary AUC as their special case."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from scoring.arrays import as_both_classes, as_follow_up, as_models, as_times
from scoring.data import Floats, Predictions
from scoring.kernels import concordance
from scoring.kernels.lanes import LANES, vectors
from scoring.statistic import Counts, Ranking, Shuffles, out_of_lanes, rank, score_table, unshuffled
from scoring.window import censoring_survival, check_window, quadrature_weights, window_counts

_MASKS = vectors(2, LANES + 1)
_MASKS[0] = np.tri(LANES + 1, LANES, -1)
_MASKS[1] = 1 - _MASKS[0]


class TimeAuc:
    """AUC(t) and iAUC on fixed outcomes. Build it once to score many models."""

    def __init__(self, time: ArrayLike, event: ArrayLike, times: ArrayLike) -> None:
        time, event = as_follow_up(time, event)
        times = as_times(times)
        check_window(time, event, times)
        self.rows = len(time)
        self._quadrature = quadrature_weights(times)

        is_case = event & (time < times[-1])
        by_time = np.lexsort((~event, time))
        self._by_time = by_time[: np.flatnonzero(is_case[by_time])[-1] + 1].astype(np.uint32)
        follows_censoring = np.diff(event[by_time].astype(np.int8), prepend=0) == 1
        self._roles = np.empty((self.rows, 4), dtype=np.int32)
        case_from = np.where(event, np.searchsorted(times, time, side="right"), len(times))
        self._roles[:, concordance.CASE_FROM] = case_from
        self._roles[:, concordance.CONTROL_UNTIL] = np.searchsorted(times, time, side="left")
        self._roles[by_time, concordance.STEP] = np.cumsum(follows_censoring) - 1
        self._roles[:, concordance.IS_EVENT] = event
        self._steps = int(self._roles[self._by_time[-1], concordance.STEP]) + 1

        self._weights = np.zeros(self.rows)
        self._weights[is_case] = 1 / censoring_survival(time, event, time[is_case], before=True)
        cases = np.cumsum(np.bincount(case_from, self._weights, len(times) + 1))[:-1]
        self._pairs = cases * window_counts(time, event, times)[1]

    @classmethod
    def binary(cls, event: ArrayLike) -> Self:
        """One time, with every case before it, every control after it and nobody censored in between."""
        event = as_both_classes(event)
        return cls(np.where(event, 0.0, 2.0), event, [1.0])

    def curves(self, scores: ArrayLike) -> Floats:
        """AUC(t), as models × times, for `scores` as models × patients."""
        return self._curves(rank(as_models(scores, self.rows)), unshuffled(self.rows))[0]

    def integrated(self, scores: ArrayLike) -> Floats:
        """The iAUC of each model."""
        return self.shuffled(rank(as_models(scores, self.rows)), unshuffled(self.rows))[0]

    def prepare(self, models: Sequence[Predictions]) -> Ranking:
        return rank(score_table(models, self.rows))

    def shuffled(self, prepared: Ranking, shuffles: Shuffles) -> Floats:
        # An observed score is always summed in the same way, whichever models stand beside it.
        if len(shuffles) == 1 or prepared.rising_runs is None:
            return (self._curves(prepared, shuffles) * self._quadrature).sum(axis=2)
        values, below = np.zeros((len(shuffles), len(prepared.order))), vectors(self.rows + 1, 2)
        worth = np.append(self._quadrature / self._pairs, np.zeros(LANES))
        for first in range(0, len(self._pairs), LANES):
            concordance.sweep_runs(
                shuffles,
                *prepared.rising_runs,
                self._roles,
                self._weights,
                first,
                _MASKS,
                worth[first:],
                below,
                values,
            )
        return values

    def resampled(self, prepared: Ranking, counts: Counts) -> Floats:
        blocks, edges = len(counts), len(self._quadrature) + 1
        weights, worth, scratch = vectors(blocks, self._steps), vectors(blocks, edges), vectors(2 * edges)
        values, usable = vectors(blocks, len(prepared.order)), vectors(blocks, 1)
        concordance.weigh(
            counts, self._by_time, self._roles, self._quadrature, scratch, weights, worth, usable
        )
        concordance.sweep(counts, prepared.order, prepared.tied, self._roles, weights, worth, scratch, values)
        return out_of_lanes(np.where(usable > 0, values, np.nan))

    def _curves(self, ranking: Ranking, shuffles: Shuffles) -> Floats:
        times = len(self._pairs)
        curves = np.empty((len(shuffles), len(ranking.order), times))
        wins = vectors(len(shuffles), len(ranking.order))
        for first in range(0, times, LANES):
            concordance.sweep_times(
                shuffles, ranking.order, ranking.tied, self._roles, self._weights, first, _MASKS, wins
            )
            curves[:, :, first : first + LANES] = wins[:, :, : times - first]
        # A perfect ranking adds the same weights in another order, and may pass 1 by a rounding error.
        return np.minimum(curves / self._pairs, 1)


def auc_curve(time: ArrayLike, event: ArrayLike, score: ArrayLike, times: ArrayLike) -> Floats:
    """The cumulative/dynamic AUC at each of `times`, in the unit of `time`. A higher score is a higher risk.

    AUC(t) = Σ wᵢ ([sᵢ > sⱼ] + ½ [sᵢ = sⱼ]) / Σ wᵢ, over cases i (event at Tᵢ < t) and controls j (Tⱼ > t),
    with wᵢ = 1 / G(Tᵢ−). `score` is one model's, or models × patients for a result of models × times.
    """
    curves = TimeAuc(time, event, times).curves(score)
    return curves[0] if np.ndim(score) == 1 else curves


def iauc(time: ArrayLike, event: ArrayLike, score: ArrayLike, times: ArrayLike) -> Any:
    """The mean of AUC(t) from the first of `times` to the last, by Simpson's rule.

    A float for one model's `score`; an array for models × patients. A higher score is a higher risk.
    """
    values = TimeAuc(time, event, times).integrated(score)
    return float(values[0]) if np.ndim(score) == 1 else values


def auc(event: ArrayLike, score: ArrayLike) -> Any:
    """The share of case-control pairs in which the case scores higher, a tie counting ½.

    A float for one model's `score`; an array for models × patients.
    """
    values = TimeAuc.binary(event).integrated(score)
    return float(values[0]) if np.ndim(score) == 1 else values
