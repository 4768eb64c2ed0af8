"""What a metric provides so that it can be resampled and shuffled, and the layouts that it works in."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from scoring.arrays import as_models
from scoring.data import Flags, Floats, Ints, Predictions
from scoring.errors import InputError
from scoring.kernels.lanes import LANES

Counts = NDArray[np.uint8]
"""Blocks × rows × LANES: how often each resample holds each row."""

Shuffles = NDArray[np.uint32]
"""Shuffles × rows: the row whose outcome each row is paired with."""

_MOST_ROWS_IN_RUNS = 1 << 17
"""Working from runs takes 512 bytes a row on each thread."""


class Statistic(Protocol):
    """A metric on fixed outcomes."""

    def prepare(self, models: Sequence[Predictions]) -> Any:
        """Check the models, and do the work that all resamples and shuffles share."""

    def resampled(self, prepared: Any, counts: Counts) -> Floats:
        """Resamples × models; NaN for every model where a resample cannot be scored."""

    def shuffled(self, prepared: Any, shuffles: Shuffles) -> Floats:
        """Shuffles × models."""


def unshuffled(rows: int) -> Shuffles:
    """The one shuffle that moves nothing, and so gives the observed score."""
    return np.arange(rows, dtype=np.uint32)[None]


class TiedRuns(NamedTuple):
    """The runs of equal scores in several models. Many have the same, so each is listed once."""

    runs: NDArray[np.uint32]
    """Runs × (first place, the place after the last)."""
    chosen: NDArray[np.uint32]
    """Each model's runs in turn."""
    bounds: Ints
    """Where each model's start in `chosen`, and where the last one's end."""


@dataclass(frozen=True, eq=False)
class Ranking:
    order: NDArray[np.uint32]
    """Models × rows, from the lowest score up."""
    tied: Flags
    """Whether the score at this place in the order equals the next."""

    @cached_property
    def rising_runs(self) -> TiedRuns | None:
        """For several models whose scores all rise along the rows, and so differ only in their ties."""
        models, rows = self.order.shape
        if models < 2 or rows > _MOST_ROWS_IN_RUNS or (self.order != np.arange(rows)).any():
            return None
        model, place = np.diff(self.tied, prepend=False).nonzero()
        keys, chosen = np.unique(place[::2] * (rows + 1) + place[1::2] + 1, return_inverse=True)
        runs = np.column_stack(np.divmod(keys, rows + 1))
        return TiedRuns(
            runs.astype(np.uint32), chosen.astype(np.uint32), model[::2].searchsorted(np.arange(models + 1))
        )


def rank(scores: Floats) -> Ranking:
    order = np.argsort(scores, axis=1)
    ordered = np.take_along_axis(scores, order, axis=1)
    tied = np.zeros(scores.shape, dtype=bool)
    tied[:, :-1] = ordered[:, :-1] == ordered[:, 1:]
    # The quick sort leaves ties in an order that depends on the processor, and sums must not.
    for model in np.flatnonzero(tied.any(axis=1)):
        group = np.cumsum(~tied[model]) + tied[model]
        order[model] = np.sort(group * scores.shape[1] + order[model]) % scores.shape[1]
    return Ranking(np.ascontiguousarray(order, dtype=np.uint32), tied)


def score_table(models: Sequence[Predictions], rows: int) -> Floats:
    if any(np.shape(model.score) != (rows,) for model in models):
        raise InputError(f"Each model needs one score for each of the {rows} patients.")
    return as_models([model.score for model in models], rows)


def into_lanes(table: NDArray[Any]) -> NDArray[Any]:
    """Draws × rows as blocks × rows × LANES, padded with zeros."""
    padded = np.pad(table, ((0, -len(table) % LANES), (0, 0)))
    return np.ascontiguousarray(padded.reshape(-1, LANES, table.shape[1]).transpose(0, 2, 1))


def out_of_lanes(blocks: NDArray[Any]) -> NDArray[Any]:
    """Blocks × columns × LANES as draws × columns."""
    return blocks.transpose(0, 2, 1).reshape(len(blocks) * LANES, blocks.shape[1])
