"""How much better a model looks on its own rows than it will on new patients like them."""

from collections.abc import Callable, Iterator

import numpy as np

from baselines.studies.common import has_both
from scoring.auc import auc
from scoring.binary.calibration import brier_calibration
from scoring.data import Flags, Floats, Ints, Texts
from scoring.progress import Progress, silent
from scoring.resampling import Resamples

MEASURES = ("auc", "brier_calibration")


def optimism(
    develop: Callable[[Ints], Floats],
    event: Flags,
    *,
    patient: Texts | None = None,
    bootstraps: int,
    seed: int,
    progress: Progress = silent,
) -> tuple[Floats | None, int]:
    """The mean drop from a bootstrap sample to the original rows (models × MEASURES), and the samples used.

    `develop` fits its models afresh, selection included, to the rows that it is given, and returns their
    risks for all the original rows, as models × rows. A sample with one outcome only is passed over.
    """
    drops = []
    for done, rows in enumerate(_samples(len(event), patient, bootstraps, seed), 1):
        if has_both(event[rows]):
            risks = develop(rows)
            drops.append(_measure(event[rows], risks[:, rows]) - _measure(event, risks))
        progress("Bootstrapping", done / bootstraps)
    return np.mean(drops, axis=0) if drops else None, len(drops)


def _samples(rows: int, patient: Texts | None, bootstraps: int, seed: int) -> Iterator[Ints]:
    resamples = Resamples(rows, seed, patient=patient)
    for number in range(bootstraps):
        yield np.repeat(np.arange(rows), resamples.counts(number, 1)[0])


def _measure(event: Flags, risks: Floats) -> Floats:
    return np.column_stack([auc(event, risks), [brier_calibration(event, model) for model in risks]])
