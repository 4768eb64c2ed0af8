"""Average precision."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from scoring.arrays import as_both_classes, as_models
from scoring.data import Floats, Predictions
from scoring.kernels.lanes import vectors
from scoring.kernels.sums import sum_precision
from scoring.statistic import (
    Counts,
    Ranking,
    Shuffles,
    into_lanes,
    out_of_lanes,
    rank,
    score_table,
    unshuffled,
)


class AveragePrecision:
    def __init__(self, event: ArrayLike) -> None:
        self._event = as_both_classes(event).astype(np.uint8)
        self.rows = len(self._event)

    def prepare(self, models: Sequence[Predictions]) -> Ranking:
        return rank(score_table(models, self.rows))

    def resampled(self, prepared: Ranking, counts: Counts) -> Floats:
        hits = counts * self._event[:, None]
        cases = hits.sum(axis=1, dtype=np.uint32).reshape(-1, 1)
        rows = counts.sum(axis=1, dtype=np.uint32).reshape(-1, 1)
        return _sums(prepared, counts, hits) / np.where((cases > 0) & (cases < rows), cases, np.nan)

    def shuffled(self, prepared: Ranking, shuffles: Shuffles) -> Floats:
        hits = into_lanes(self._event[shuffles])
        return _sums(prepared, np.ones_like(hits), hits)[: len(shuffles)] / self._event.sum()


def _sums(ranking: Ranking, counts: Counts, hits: Counts) -> Floats:
    sums = vectors(len(counts), len(ranking.order))
    sum_precision(counts, hits, ranking.order, ranking.tied, sums)
    return out_of_lanes(sums)


def average_precision(event: ArrayLike, score: ArrayLike) -> Any:
    """Σ precision × the rise in recall, over the distinct scores from the highest down.

    A float for one model's `score`; an array for models × patients.
    """
    statistic = AveragePrecision(event)
    values = statistic.shuffled(rank(as_models(score, statistic.rows)), unshuffled(statistic.rows))[0]
    return float(values[0]) if np.ndim(score) == 1 else values
