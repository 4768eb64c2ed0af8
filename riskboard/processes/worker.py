"""A Celery worker for one queue, with the chores that keep the queue and the leaderboards true."""

import gc
import math
import os
import socket
import sys
import time
import uuid
from datetime import timedelta
from typing import Any

from celery import signals
from django.db import close_old_connections
from django.utils import timezone

from leaderboard import standings
from riskboard import broker
from riskboard.processes import chores
from submissions import discarding, leases, likeness, rescoring
from submissions.models import Job, Submission, Worker

BEAT_SECONDS = 2
TIME_LIMITS = {Submission.queue: 30 * 60, Job.queue: 24 * 3600}


class Heart:
    """Renews this worker's leases, and takes back those of workers that have died."""

    def __init__(self, name: str, queue: str) -> None:
        self._row = Worker(name=name, queue=queue)
        self._last = self._steady_since = -math.inf

    def beat(self) -> None:
        leases.renew()
        self._row.seen_at = timezone.now()
        self._row.save()
        now = time.monotonic()
        if now - self._last > 3 * BEAT_SECONDS:
            self._steady_since = now
        self._last = now
        # What held this heartbeat up, an outage or a long write, held up the others': let them catch up.
        if now - self._steady_since >= 2 * BEAT_SECONDS:
            leases.sweep()


def run(queue: str, threads: int) -> None:
    name = f"{queue}@{socket.gethostname()}:{os.getpid()}"
    is_scorer = queue == Submission.queue
    kind = Submission if is_scorer else Job
    broker.prepare(queue)
    if is_scorer:
        _warm_up()
    else:
        os.nice(10)  # Scoring and pages come first.

    def before_task(**_: Any) -> None:
        chores.expect_end(f"a task of the {queue} queue", TIME_LIMITS[queue])
        close_old_connections()

    def catch_up() -> None:
        """Through Celery's own pool, so that it is no larger for this, and a shutdown waits for it."""
        task = broker.app.tasks[queue]
        tried: set[uuid.UUID] = set()
        while (keys := leases.overdue(kind, 4 * threads)) and not tried.issuperset(keys):
            tried = set(keys)
            for result in [worker.pool.apply_async(task.apply, ([str(k)],), callback=_ignore) for k in keys]:
                result.wait()

    signals.task_prerun.connect(before_task, weak=False)
    signals.task_postrun.connect(lambda **_: chores.ended(), weak=False)
    signals.setup_logging.connect(_ignore)  # Django has set it up.
    worker = broker.app.Worker(
        hostname=name,
        queues=[queue],
        pool_cls="threads",
        concurrency=threads,
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    # A thread that holds a database lock waits this long after each query, if another is computing.
    sys.setswitchinterval(0.0005)
    gc.freeze()  # Numba's and Django's objects are here to stay, and walking them all stalls every thread.
    # Before Celery connects, since none of this needs the broker.
    chores.repeat(chores.watchdog, every=5)
    chores.repeat(Heart(name, queue).beat, every=BEAT_SECONDS)
    chores.repeat(catch_up, every=0.5, may_be_long=True)
    if is_scorer:
        refresh_soon = chores.repeat(standings.refresh, every=0.1, rest=8)
        signals.task_postrun.connect(lambda **_: refresh_soon(), weak=False)  # Its team is waiting for that.
        chores.repeat(_tidy, every=30)
    else:
        chores.repeat(rescoring.request_outdated, every=30)
        chores.repeat(likeness.request_due, every=30)
        chores.repeat(discarding.purge, every=300, may_be_long=True)
    worker.start()


def _ignore(*_: object, **__: object) -> None:
    pass


def _tidy() -> None:
    Worker.objects.filter(seen_at__lt=timezone.now() - timedelta(hours=1)).delete()
    broker.forget_delivered()


def _warm_up() -> None:
    from scoring.scorer import warm_up
    from submissions import marking  # noqa: F401

    warm_up()
