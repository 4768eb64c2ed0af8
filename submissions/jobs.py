"""Long jobs: asking for one, and running its handler with progress."""

import time
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone
from django.utils.module_loading import import_string

from challenge.errors import NotAllowedError
from challenge.models import Challenge, SetUp
from scoring.progress import Progress
from submissions import leases
from submissions.models import Job, Submission

PROGRESS_EVERY_SECONDS = 0.1
RUSH_UPLOADS, RUSH_WINDOW = 10, timedelta(seconds=2)
REST_IN_A_RUSH = 30
"""Times as long as the job has just worked."""


def start(
    kind: str, owner: Challenge | SetUp | None, title: str, actor: User | None, **arguments: Any
) -> Job:
    """Queue `settings.JOB_HANDLERS[kind](job, progress)`, which ends by calling `leases.finish(job)`."""
    place = {"set_up" if isinstance(owner, SetUp) else "challenge": owner}
    job = Job(kind=kind, title=title[:200], requested_by=actor, arguments=arguments, **place)
    leases.queue(job)
    return job


@transaction.atomic
def retry(job: Job) -> None:
    job = Job.objects.select_for_update().get(pk=job.pk)
    if job.status != Job.Status.FAILED:
        raise NotAllowedError("Only a failed job can be retried.")
    leases.queue(job)


def run(job: Job, progress: Progress | None = None) -> None:
    """By default its progress goes on its row, for pages to show."""
    import_string(settings.JOB_HANDLERS[job.kind])(job, progress or _progress_of(job))


def _progress_of(job: Job) -> Progress:
    last: float | None = None

    def report(stage: str, share: float) -> None:
        nonlocal last
        worked = 0 if last is None else time.monotonic() - last
        if last is None or worked >= PROGRESS_EVERY_SECONDS:
            if not leases.mine(job).update(stage=stage[:200], share_done=share):
                raise leases.LeaseLostError
            _give_way(REST_IN_A_RUSH * worked)
            last = time.monotonic()

    return report


def _give_way(seconds: float) -> None:
    """Rest so long, or until the rush ends. Low priority is not enough, as cores share caches and disks."""
    while seconds > 0 and _is_rush():
        time.sleep(min(seconds, 1))
        seconds -= 1


def _is_rush() -> bool:
    recent = Submission.objects.filter(created_at__gte=timezone.now() - RUSH_WINDOW)
    return recent.count() >= RUSH_UPLOADS
