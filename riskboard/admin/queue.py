"""The queue: its workers, what waits, what has failed, and long jobs."""

from typing import Any

from django.contrib import admin
from django.contrib.humanize.templatetags.humanize import naturaltime
from django.db import transaction
from django.db.models import Count, Exists, Min, OuterRef, QuerySet
from django.http import HttpRequest, HttpResponse

from challenge import access, audit
from challenge.errors import NotAllowedError
from challenge.models import Challenge
from reporting.formatting import percent
from riskboard.admin.display import Facts, link, list_address, noted, tag
from riskboard.admin.entries import STATES
from riskboard.admin.operations import Answers, Operation
from riskboard.admin.scoped import ScopedAdmin
from riskboard.admin.site import site
from riskboard.hosting.metrics import live_workers
from submissions import jobs
from submissions.models import Job, Submission


class QueueState:
    """Of some challenges' entries. The workers serve the whole site."""

    def __init__(self, challenges: QuerySet[Challenge]) -> None:
        self.workers = dict(live_workers().values_list("queue").annotate(Count("pk")))
        entries = Submission.objects.filter(validation__challenge__in=challenges)
        waiting = entries.filter(STATES["waiting"]).aggregate(depth=Count("pk"), oldest=Min("created_at"))
        self.depth, self.oldest = waiting["depth"], waiting["oldest"]
        self.failed = entries.filter(STATES["failed"]).count()

    def facts(self, challenge: Challenge | None) -> Facts:
        def entries(count: int, state: str) -> str:
            return link(list_address(Submission, challenge, state=state), f"{count:,}") if count else "None"

        waiting = entries(self.depth, "waiting")
        scorers, others = (self.workers.get(kind.queue, 0) for kind in (Submission, Job))
        return [
            ("Workers alive", f"{scorers} for scoring, {others} for long jobs"),
            (
                "Entries waiting",
                noted(waiting, f"The oldest came {naturaltime(self.oldest)}.") if self.oldest else waiting,
            ),
            ("Entries that failed", entries(self.failed, "failed")),
        ]


def open_failures(challenge: Challenge) -> QuerySet[Job]:
    """Failed jobs that were not asked for again. Retrying any other could undo the later one's work."""
    later = challenge.jobs.filter(
        kind=OuterRef("kind"), title=OuterRef("title"), created_at__gt=OuterRef("created_at")
    )
    return challenge.jobs.filter(~Exists(later), status=Job.Status.FAILED)


def _can_retry(job: Job) -> bool:
    return open_failures(job.challenge).filter(pk=job.pk).exists()


@admin.register(Job, site=site)
class QueueAdmin(ScopedAdmin):
    title = "Queue"
    intro = "Workers score entries as they come. Long jobs, listed below, never hold them up."
    list_display = ["job", "state", "asked", "finished"]
    list_filter = ["status"]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        challenge, own = self.chosen_challenge(request), access.organised_by(request.user)
        state = QueueState(own.filter(pk=challenge.pk) if challenge else own)
        return super().changelist_view(request, {"facts": state.facts(challenge)})

    def job(self, job: Job) -> str:
        return job.title

    def state(self, job: Job) -> str:
        if job.status == Job.Status.RUNNING and job.stage:
            return noted(tag(job.status), f"{job.stage}: {percent(job.share_done)}")
        return tag(job.status)

    @admin.display(ordering="created_at")
    def asked(self, job: Job) -> Any:
        return job.created_at

    def finished(self, job: Job) -> Any:
        return job.finished_at

    def facts(self, request: HttpRequest, obj: Any) -> Facts:
        return [
            ("State", self.state(obj)),
            ("Asked", obj.created_at),
            ("Asked by", obj.requested_by),
            ("Finished", obj.finished_at),
            ("Attempts", obj.attempts),
            ("What went wrong", obj.error),
        ]

    @Operation("Retry", "The job goes back into the queue.", when=_can_retry)
    def retry(self, request: HttpRequest, job: Job, answers: Answers) -> str:
        with transaction.atomic():
            if not _can_retry(job):
                raise NotAllowedError("Only a failed job that was not asked for again can be retried.")
            jobs.retry(job)
            audit.record(job.challenge, request.user, "Retried a job", job.title)
        return "The job is queued again."
