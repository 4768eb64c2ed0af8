"""How many cores this process may use."""

import os
from contextlib import AbstractContextManager, nullcontext
from functools import cache

from threadpoolctl import ThreadpoolController

LONG = 10_000
"""OpenBLAS starts to share a product of two vectors among its threads above this length."""


def available_threads() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def one_thread(length: int | None = None) -> AbstractContextManager[object]:
    """On small matrices BLAS's threads cost more than they save, and on a busy machine far more.

    Quick work on a few vectors gives their `length`, and is spared the cost of the limit if they are short.
    """
    if length is not None and length <= LONG:
        return nullcontext()
    return _libraries().limit(limits=1, user_api="blas")


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()
