"""Measuring and printing, the same way in every benchmark."""

import multiprocessing
import resource
import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The median wall time of `work`."""
    taken = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        taken.append(time.perf_counter() - start)
    return statistics.median(taken)


def with_peak_megabytes(work: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    """Call a module-level function in a new process; return its result and that process's peak memory."""
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(_measure, work, *arguments).result()


def _measure(work: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    return work(*arguments), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def duration(taken: float) -> str:
    return f"{taken * 1000:.3g} ms" if taken < 0.9995 else f"{taken:,.{2 if taken < 10 else 0}f} s"


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A Markdown table, row by row as each is measured."""
    print(f"\n## {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
