"""Average precision and mean losses, over resamples and shuffles."""

import numpy as np
from numpy.typing import NDArray

from scoring.data import Flags, Floats
from scoring.kernels.lanes import kernel, load, ratio, spread, store


@kernel
def sum_precision(
    counts: NDArray[np.uint8], hits: NDArray[np.uint8], order: NDArray[np.uint32], tied: Flags, sums: Floats
) -> None:
    """Fill sums[block, model] with Σ precision × new hits, from the highest score down."""
    rows = counts.shape[1]
    zero = spread(0.0)
    for block in range(len(counts)):
        for model in range(len(order)):
            total = flagged = found = found_above = zero
            for place in range(rows - 1, -1, -1):
                index = block * rows + order[model, place]
                flagged += load(counts, index)
                found += load(hits, index)
                if place == 0 or not tied[model, place - 1]:
                    total += (found - found_above) * ratio(found, flagged)
                    found_above = found
            store(sums, block * len(order) + model, total)


@kernel
def sum_resampled(counts: NDArray[np.uint8], values: Floats, sums: Floats) -> None:
    """Fill sums[block, k] with Σ count × values[k] over rows."""
    rows = counts.shape[1]
    for block in range(len(counts)):
        for column in range(len(values)):
            total = spread(0.0)
            for row in range(rows):
                total += load(counts, block * rows + row) * spread(values[column, row])
            store(sums, block * len(values) + column, total)


@kernel
def sum_shuffled(labels: NDArray[np.uint32], losses: Floats, sums: Floats) -> None:
    """Fill sums[block, model] with Σ losses[model, row, label], for labels[block, row, lane]."""
    for block in range(len(labels)):
        for model in range(len(losses)):
            for row in range(labels.shape[1]):
                for lane in range(labels.shape[2]):
                    sums[block, model, lane] += losses[model, row, labels[block, row, lane]]
