"""Rows that wait for a worker. The database, not the broker, knows what is left to do."""

import uuid
from typing import ClassVar

from django.conf import settings
from django.db import models
from django.utils import timezone

from challenge.models import Challenge, SetUp


class Work(models.Model):
    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    PENDING = (Status.QUEUED, Status.RUNNING)
    queue: ClassVar[str]
    """Names both the Celery queue and the task that serves it."""
    needs: ClassVar[tuple[str, ...]] = ()
    """The related rows that a worker fetches along with this one."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    finished_at = models.DateTimeField(null=True, editable=False)
    status = models.CharField(max_length=7, choices=Status, default=Status.QUEUED, editable=False)
    attempts = models.PositiveSmallIntegerField(default=0, editable=False)
    lease = models.UUIDField(null=True, editable=False, help_text="Only its holder may finish the work.")
    due_at = models.DateTimeField(default=timezone.now, editable=False, help_text="When to send it again.")
    error = models.TextField(blank=True, editable=False, help_text="For organisers only.")

    class Meta:
        abstract = True

    @property
    def is_pending(self) -> bool:
        return self.status in self.PENDING


class Job(Work):
    """Long work, such as a report or a baseline's fit. It never holds up scoring."""

    queue = "jobs"
    CHANGING_NO_SCORE = ("preview", "likeness", "figures", "opening")
    """Kinds for which a publication need not wait."""

    # Only the jobs of a set-up and of a deleted draft have none, and their handlers never ask for it.
    challenge: "models.ForeignKey[Challenge | None, Challenge]" = models.ForeignKey(  # type: ignore[assignment]
        Challenge, models.CASCADE, null=True, related_name="jobs"
    )
    set_up = models.ForeignKey(SetUp, models.CASCADE, null=True, related_name="jobs")
    kind = models.CharField(max_length=20, help_text="A key of the setting JOB_HANDLERS.")
    title = models.CharField(max_length=200)
    arguments = models.JSONField(default=dict)
    requested_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    stage = models.CharField(max_length=200, blank=True)
    share_done = models.FloatField(default=0)
    result = models.JSONField(default=dict, help_text="Where a page waits for it.")

    class Meta:
        ordering = ["-created_at"]
        indexes = [models.Index(fields=["status", "due_at"])]

    def __str__(self) -> str:
        return self.title


class Worker(models.Model):
    """A worker process, and when it was last heard from."""

    name = models.CharField(max_length=300, primary_key=True)
    queue = models.CharField(max_length=20)
    seen_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name
