"""Random resamples and shuffles.

Each has its own SplitMix64 stream, keyed by the seed and its number, so any one of them can be made
without the others, on any thread.
"""

import numpy as np
from numpy.typing import NDArray

from scoring.data import Ints
from scoring.kernels.lanes import LANES, kernel

_STEP = np.uint64(0x9E3779B97F4A7C15)


@kernel
def _mix(state: np.uint64) -> np.uint64:
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


@kernel
def _below(state: np.uint64, limit: np.int64) -> np.uint64:
    # 53 random bits make a fraction under 1, and its product with `limit` never rounds up to `limit`.
    return np.uint64(np.int64(np.int64(_mix(state) >> np.uint64(11)) * (limit * 2.0**-53)))


@kernel
def draw_counts(
    key: np.uint64,
    first: int,
    cohort_bounds: Ints,
    patient_of_row: NDArray[np.uint32],
    tally: NDArray[np.uint8],
    counts: NDArray[np.uint8],
) -> None:
    """Fill counts[block, row, lane] with how often resample `first + block × LANES + lane` holds the row.

    A byte is enough: the chance that a patient is drawn 256 times is below 1 / 256!.
    """
    picks = np.empty(16 * LANES, np.uint32)
    for block in range(counts.shape[0]):
        for lane in range(LANES):
            state = _mix(key + np.uint64(first + block * LANES + lane) * _STEP)
            drawn = tally[lane]
            for patient in range(len(drawn)):
                drawn[patient] = 0
            for cohort in range(len(cohort_bounds) - 1):
                start = np.uint64(cohort_bounds[cohort])
                size = cohort_bounds[cohort + 1] - cohort_bounds[cohort]
                for done in range(0, size, len(picks)):
                    # Apart from the counting, and in whole vectors, the draws run in SIMD registers.
                    wanted = min(len(picks), size - done)
                    for pick in range((wanted + LANES - 1) & -LANES):
                        picks[pick] = start + _below(state + np.uint64(pick + 1) * _STEP, size)
                    state += np.uint64(wanted) * _STEP
                    for pick in range(wanted):
                        drawn[picks[pick]] += 1
        for row in range(counts.shape[1]):
            source = patient_of_row[row]
            for lane in range(LANES):
                counts[block, row, lane] = tally[lane, source]


@kernel
def draw_shuffles(
    key: np.uint64, first: int, pools: Ints, rows: NDArray[np.uint32], shuffles: NDArray[np.uint32]
) -> None:
    """Fill shuffles[s, row] with the row whose outcome it takes in shuffle `first + s` (Fisher-Yates).

    A pool is (start in `rows`, patients, rows of each); its patients swap all their rows with each other.
    """
    for shuffle in range(shuffles.shape[0]):
        state = _mix(key + np.uint64(first + shuffle) * _STEP)
        for pool in range(len(pools)):
            start, patients, size = pools[pool, 0], pools[pool, 1], pools[pool, 2]
            for patient in range(patients):
                state += _STEP
                other = np.int64(_below(state, patient + 1))
                for visit in range(size):
                    here = rows[np.uint64(start + patient * size + visit)]
                    there = rows[np.uint64(start + other * size + visit)]
                    shuffles[shuffle, here] = shuffles[shuffle, there]
                    shuffles[shuffle, there] = here
