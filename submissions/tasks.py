"""Celery's two tasks. Each carries only a key."""

from celery import shared_task

from submissions import jobs, leases
from submissions.models import Job, Submission


@shared_task(name=Submission.queue)
def score_submission(key: str) -> None:
    from submissions.marking import mark  # Loads the kernel, which the web process does without.

    leases.perform(Submission, key, mark)


@shared_task(name=Job.queue)
def run_job(key: str) -> None:
    leases.perform(Job, key, jobs.run)
