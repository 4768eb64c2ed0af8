"""Celery's two tasks. Each carries only a key."""

import logging
from collections.abc import Callable

from celery import shared_task

from challenge.errors import OUTAGES
from submissions import jobs, leases
from submissions.models import Job, Submission

logger = logging.getLogger(__name__)


@shared_task(name=Submission.queue)
def score_submission(key: str) -> None:
    from submissions.marking import mark  # Loads the kernel, which the web process does without.

    _perform(Submission, key, mark)


@shared_task(name=Job.queue)
def run_job(key: str) -> None:
    _perform(Job, key, jobs.run)


def _perform(kind: type[leases.W], key: str, action: Callable[[leases.W], None]) -> None:
    try:
        leases.perform(kind, key, action)
    except OUTAGES as error:
        logger.warning("%s %s waits for the end of an outage: %s", kind.__name__, key, type(error).__name__)
