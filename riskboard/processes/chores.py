"""Threads that repeat a chore for ever, and a watchdog that ends the process if one of them hangs."""

import logging
import os
import threading
import time
from collections.abc import Callable

from django.db import connection

HUNG_SECONDS = 180

logger = logging.getLogger(__name__)
_deadlines: dict[int, tuple[str, float]] = {}


def repeat(
    chore: Callable[[], object], *, every: float, rest: float = 0, may_be_long: bool = False
) -> Callable[[], None]:
    """Pause `every` seconds between runs, or `rest` times the CPU time of the last if that is longer.

    Returns a function that brings the next run forward to the end of that rest.
    """
    is_wanted = threading.Event()

    def loop() -> None:
        while True:
            is_wanted.clear()
            started = time.thread_time()
            if not may_be_long:
                expect_end(chore.__name__, HUNG_SECONDS)
            try:
                chore()
                pause = min(rest * (time.thread_time() - started), 5)
            except Exception as error:
                logger.warning("The chore %s raised %s", chore.__name__, type(error).__name__)
                connection.close()
                pause = 1
            ended()
            time.sleep(pause)
            is_wanted.wait(every - pause)

    threading.Thread(target=loop, name=chore.__name__, daemon=True).start()
    return is_wanted.set


def expect_end(what: str, seconds: float) -> None:
    """This thread has hung unless it calls `ended` in time."""
    _deadlines[threading.get_ident()] = what, time.monotonic() + seconds


def ended() -> None:
    _deadlines.pop(threading.get_ident(), None)


def watchdog() -> None:
    """A thread cannot be killed. A process can: its leases run out, and whatever started it does so again."""
    for what, deadline in list(_deadlines.values()):
        if time.monotonic() > deadline:
            logger.critical("Stopping, because %s has hung.", what)
            os._exit(1)
