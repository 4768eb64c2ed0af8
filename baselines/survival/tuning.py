"""Cross-validation: folds, and running them on every core."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np

from scoring.data import Flags, Ints
from scoring.errors import InputError
from scoring.threads import available_threads, one_thread

Job = TypeVar("Job")
Result = TypeVar("Result")
MAX_THREADS = 8


def held_out(patient: Ints, event: Flags, folds: int, repeats: int, seed: int) -> list[Flags]:
    """The rows left out of each fit, repeat by repeat. Patients stay whole and events are dealt evenly."""
    _, patient = np.unique(patient, return_inverse=True)
    had_event = np.bincount(patient, weights=event) > 0
    if had_event.sum() < folds:
        raise InputError(
            f"Cross-validation in {folds} folds needs {folds} patients with an event, "
            f"but there are {had_event.sum()}."
        )
    random = np.random.default_rng(seed)
    masks = []
    for _ in range(repeats):
        order = np.lexsort((random.random(len(had_event)), had_event))
        fold_of = np.argsort(order)[patient] % folds
        masks += [fold_of == fold for fold in range(folds)]
    return masks


def in_parallel(work: Callable[[Job], Result], jobs: Sequence[Job]) -> Iterator[Result]:
    """Results in the order of the jobs. The cores go to the jobs, not to the linear algebra within each."""
    pool = ThreadPoolExecutor(min(available_threads(), MAX_THREADS))
    with one_thread():
        try:
            yield from pool.map(work, jobs)
        finally:
            pool.shutdown(cancel_futures=True)
