"""The size-weighted mean of an AUC or iAUC within cohorts."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from scoring.auc import TimeAuc
from scoring.data import Floats, Ints, Predictions
from scoring.statistic import Counts, Ranking, Shuffles, rank, score_table


def covers_enough(scored_rows: Floats | int, rows: Floats | int) -> Any:
    """Whether the cohorts that can be scored may speak for the whole set."""
    return 2 * scored_rows >= rows


class CohortMean:
    """Only patients of one cohort are compared, so telling cohorts apart earns nothing.

    A resample is treated as the data are: a cohort that lacks a case or a control in it is left out of its
    mean, and it is unusable if such cohorts hold over half of its rows.
    """

    def __init__(self, cohorts: Sequence[tuple[Ints, TimeAuc]], rows: int) -> None:
        """`cohorts` has the rows and the statistic of each cohort that can be scored."""
        self._cohorts, self._rows = cohorts, rows
        self._place_in_cohort = np.zeros(rows, dtype=np.uint32)
        for members, _ in cohorts:
            self._place_in_cohort[members] = np.arange(len(members))

    def prepare(self, models: Sequence[Predictions]) -> list[Ranking]:
        scores = score_table(models, self._rows)
        return [rank(scores[:, members]) for members, _ in self._cohorts]

    def resampled(self, prepared: list[Ranking], counts: Counts) -> Floats:
        total, scored_rows = np.zeros(1), np.zeros(1)
        for (members, statistic), ranking in zip(self._cohorts, prepared, strict=True):
            own = counts.take(members, axis=1)
            values = statistic.resampled(ranking, own)
            size = np.where(np.isnan(values[:, :1]), 0.0, _sizes(own))
            total = total + np.where(size > 0, values, 0) * size
            scored_rows = scored_rows + size
        return total / np.where(covers_enough(scored_rows, _sizes(counts)), scored_rows, np.nan)

    def shuffled(self, prepared: list[Ranking], shuffles: Shuffles) -> Floats:
        total = np.zeros(1)
        for (members, statistic), ranking in zip(self._cohorts, prepared, strict=True):
            own = self._place_in_cohort.take(shuffles.take(members, axis=1))
            total = total + statistic.shuffled(ranking, own) * len(members)
        return total / sum(len(members) for members, _ in self._cohorts)


def _sizes(counts: Counts) -> Floats:
    return counts.sum(axis=1, dtype=np.uint32).reshape(-1, 1).astype(np.float64)
