"""The resamples and shuffles of a validation set, and the threads that work through them."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from scoring.data import Floats, Texts, number_groups
from scoring.kernels.draws import draw_counts, draw_shuffles
from scoring.kernels.lanes import LANES
from scoring.statistic import Counts, Shuffles, out_of_lanes

_CELLS_PER_BATCH = 1 << 20
"""Draws × rows in one batch: small enough for a core's cache, large enough to hide Python's share."""


class Resamples:
    """Draws of whole patients, within cohorts. Only the rows' grouping and the seed decide them."""

    def __init__(
        self, rows: int, seed: int, cohort: Texts | None = None, patient: Texts | None = None
    ) -> None:
        self.rows = rows
        self._resample_key, self._shuffle_key = np.random.SeedSequence(seed).generate_state(2, np.uint64)
        cohorts = np.zeros(rows, dtype=np.int64) if cohort is None else number_groups(cohort)
        patients = np.arange(rows) if patient is None else number_groups(patient)

        # A patient with rows in several cohorts is drawn with the cohort of the first.
        home = cohorts[np.unique(patients, return_index=True)[1]]
        place = np.empty(len(home), dtype=np.uint32)
        place[np.argsort(home, kind="stable")] = np.arange(len(home))
        self._patient_of_row = place[patients]
        self._cohort_bounds = np.concatenate([[0], np.cumsum(np.bincount(home))])
        self.patients = len(home)
        self._cohorts = cohorts

        # Patients can trade outcomes only if they have equally many rows in the same cohort.
        _, unit, sizes = np.unique(cohorts * rows + patients, return_inverse=True, return_counts=True)
        pool = cohorts * (rows + 1) + sizes[unit]
        self._pooled_rows = np.lexsort((unit, pool)).astype(np.uint32)
        pools, starts, lengths = np.unique(pool[self._pooled_rows], return_index=True, return_counts=True)
        size = pools % (rows + 1)
        self._pools = np.column_stack([starts, lengths // size, size])

    def in_score_order(self, score: Floats) -> Floats:
        """Ranks with the same ties in each cohort, rising along its rows. Needs one row for each patient.

        Shuffling these is as random as shuffling `score`, and all models without ties get the same ones.
        """
        ordered = score[np.lexsort((score, self._cohorts))]
        ranks = np.empty(self.rows)
        ranks[self._pooled_rows] = np.cumsum(np.concatenate([[0], ordered[1:] != ordered[:-1]]))
        return ranks

    def blocks(self, first: int, count: int) -> Counts:
        """Resamples from number `first` on, in as many whole blocks as hold `count`."""
        counts = np.empty((-(-count // LANES), self.rows, LANES), dtype=np.uint8)
        # An odd number of cache lines for each lane, or the lanes would evict each other.
        tally = np.empty((LANES, (self.patients // 64 + 1 | 1) * 64), dtype=np.uint8)
        draw_counts(self._resample_key, first, self._cohort_bounds, self._patient_of_row, tally, counts)
        return counts

    def counts(self, first: int, count: int) -> NDArray[np.uint8]:
        """Resamples × rows: how often each holds each row."""
        return out_of_lanes(self.blocks(first, count))[:count]

    def shuffles(self, first: int, count: int) -> Shuffles:
        shuffles = np.zeros((count, self.rows), dtype=np.uint32)
        draw_shuffles(self._shuffle_key, first, self._pools, self._pooled_rows, shuffles)
        return shuffles


def in_batches(
    work: Callable[[int, int], Floats], draws: int, width: int, threads: int, report: Callable[[float], None]
) -> list[Floats]:
    """`work(first, count)` over all draws, in order. A draw is `width` cells; `report` gets the share."""
    size = LANES * max(1, min(_CELLS_PER_BATCH // width, draws // (2 * threads)) // LANES)
    firsts = range(0, draws, size)
    results = []
    pool = ThreadPoolExecutor(threads)
    each = pool.map if threads > 1 else map
    try:
        for result in each(work, firsts, [min(size, draws - first) for first in firsts]):
            results.append(result)
            report(len(results) / len(firsts))
    finally:
        pool.shutdown(cancel_futures=True)  # so that Ctrl-C does not wait for the rest
    return results
