"""A Celery worker for one queue, with the chores that keep the queue and the leaderboards true."""

import logging
import os
import socket
import threading
import time
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from celery import signals
from django.db import close_old_connections, connection
from django.utils import timezone

from leaderboard import standings
from riskboard import broker
from submissions import leases
from submissions.models import Submission, Worker

logger = logging.getLogger(__name__)


def run(queue: str, threads: int) -> None:
    name = f"{queue}@{socket.gethostname()}:{os.getpid()}"
    if queue == Submission.queue:
        _warm_up()
    else:
        os.nice(10)  # Scoring and pages come first.

    def beat() -> None:
        leases.renew()
        now = timezone.now()
        Worker(name=name, queue=queue, seen_at=now).save()

    def tidy() -> None:
        broker.forget_delivered()
        Worker.objects.filter(seen_at__lt=timezone.now() - timedelta(hours=1)).delete()

    def start_chores(**_: Any) -> None:
        _repeat(beat, every=2)
        _repeat(leases.sweep, every=2)
        if queue == Submission.queue:
            _repeat(standings.refresh, every=0.1)
            _repeat(tidy, every=30)

    signals.worker_ready.connect(start_chores, weak=False)
    signals.task_prerun.connect(lambda **_: close_old_connections(), weak=False)
    signals.setup_logging.connect(lambda **_: None, weak=False)  # Django has set it up.
    broker.app.Worker(
        hostname=name,
        queues=[queue],
        pool_cls="threads",
        concurrency=threads,
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    ).start()


def _warm_up() -> None:
    from scoring.scorer import warm_up
    from submissions import marking  # noqa: F401

    warm_up()


def _repeat(chore: Callable[[], object], *, every: float) -> None:
    """Run a chore for ever on a thread of its own, for at most a quarter of the time."""

    def loop() -> None:
        while True:
            started = time.monotonic()
            try:
                chore()
                pause = min(3 * (time.monotonic() - started), 5)
            except Exception as error:
                logger.warning("The chore %s raised %s", chore.__name__, type(error).__name__)
                connection.close()
                pause = 1
            time.sleep(max(every, pause))

    threading.Thread(target=loop, name=chore.__name__, daemon=True).start()
