"""Seeing queued work through from a command, whether or not a worker is running."""

import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

from django.db import DatabaseError, connection

from challenge.models import Challenge
from leaderboard import standings
from scoring.errors import InputError
from scoring.progress import Progress, silent
from submissions import jobs, leases
from submissions.models import Job, Submission

POLL_SECONDS = 0.1
RENEW_SECONDS = 2


def see_through(job: Job, progress: Progress = silent) -> None:
    """Do the job here, or wait for the worker that has it. Raises InputError if it fails."""
    with _renewing():
        while job.is_pending:
            leases.perform(Job, job.pk, partial(jobs.run, progress=progress))
            job.refresh_from_db()
            if job.is_pending:
                progress(job.stage or job.title, job.share_done)
                _wait()
    standings.refresh()
    if job.status == Job.Status.FAILED:
        raise InputError(f"{job.title} failed: {job.error}")


def score_pending(challenge: Challenge, progress: Progress = silent) -> None:
    """Score the entries that are waiting now. Later ones are left to the workers."""
    from submissions.marking import mark

    pending = Submission.objects.filter(validation__challenge=challenge, status__in=Submission.PENDING)
    keys: list[uuid.UUID] = list(pending.order_by("created_at").values_list("pk", flat=True))
    with _renewing():
        for done, key in enumerate(keys):
            progress("Scoring entries", done / len(keys))
            leases.perform(Submission, key, mark)
            while pending.filter(pk=key).exists():
                _wait()
                leases.perform(Submission, key, mark)
    standings.refresh()


def _wait() -> None:
    time.sleep(POLL_SECONDS)
    leases.sweep()  # The worker that holds the lease may be dead, with no other to notice.


@contextmanager
def _renewing() -> Iterator[None]:
    stop = threading.Event()

    def renew() -> None:
        while not stop.wait(RENEW_SECONDS):
            with suppress(DatabaseError):
                leases.renew()
        connection.close()

    thread = threading.Thread(target=renew, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
