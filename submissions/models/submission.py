"""An entry, its scores, and its team's account of the method."""

from operator import attrgetter

import numpy as np
from django.conf import settings
from django.core.validators import URLValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone

from challenge.models import Phase, Team, ValidationSet
from scoring.data import Floats
from submissions.models.work import Work

BASIS = ("outcomes_hash", "settings_hash", "seed", "scorer_version")
"""Scores can be compared only if these fields are equal."""


class Submission(Work):
    queue = "scoring"
    needs = ("phase", "validation__challenge")

    team = models.ForeignKey(Team, models.RESTRICT, related_name="submissions")
    validation = models.ForeignKey(ValidationSet, models.RESTRICT, related_name="submissions")
    phase = models.ForeignKey(
        Phase,
        models.RESTRICT,
        null=True,
        related_name="submissions",
        help_text="None for organisers' models.",
    )
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="submissions")
    number = models.PositiveIntegerField(help_text="In upload order, for this team and validation set.")
    rung = models.PositiveIntegerField(help_text="Its turn on the ladder. A retried entry goes last.")
    file_name = models.CharField(max_length=200)
    file_hash = models.CharField(max_length=64)
    score_column = models.CharField(max_length=200, blank=True, help_text="Where the sender chose one.")
    notices = models.JSONField(default=list)
    idempotency_key = models.CharField(max_length=200, blank=True)
    score = models.OneToOneField("Score", models.SET_NULL, null=True, related_name="current_for")
    published_score = models.ForeignKey(
        "Score", models.SET_NULL, null=True, related_name="+", help_text="As of the last published version."
    )
    stood = models.BooleanField(null=True, help_text="Whether it became its team's standing entry.")
    revision = models.PositiveBigIntegerField(default=0, help_text="Of the standings that first hold it.")
    excluded_because = models.CharField(max_length=400, blank=True)

    class Meta:
        ordering = ["-created_at"]
        indexes = [
            models.Index(fields=["status", "due_at"]),
            models.Index(fields=["validation", "stood"]),
            models.Index(fields=["created_at"]),
        ]
        constraints = [
            models.UniqueConstraint(fields=["team", "validation", "number"], name="numbered_once"),
            models.UniqueConstraint(
                fields=["team", "phase", "idempotency_key"],
                condition=~models.Q(idempotency_key=""),
                name="one_entry_a_key",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.team}, entry {self.number} on {self.validation}"

    def get_absolute_url(self) -> str:
        return reverse("submission", args=[self.pk])

    @property
    def is_on_ladder(self) -> bool:
        return self.phase is None or self.phase.has_live_board


class Score(models.Model):
    """A primary score and all that made it. Re-scoring adds rows; it never changes one."""

    submission = models.ForeignKey(Submission, models.CASCADE, related_name="scores")
    value = models.FloatField()
    low = models.FloatField()
    high = models.FloatField()
    resampled = models.BinaryField(null=True, help_text="Kept while a comparison may need it.")
    file_hash = models.CharField(max_length=64)
    outcomes_hash = models.CharField(max_length=64)
    settings_hash = models.CharField(max_length=64)
    seed = models.PositiveBigIntegerField()
    scorer_version = models.CharField(max_length=20)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Score of {self.created_at:%Y-%m-%d %H:%M} UTC"

    @property
    def resamples(self) -> Floats:
        return np.frombuffer(self.resampled or b"", dtype="<f8")

    @property
    def basis(self) -> tuple[str, str, int, str]:
        return attrgetter(*BASIS)(self)


class WriteUp(models.Model):
    """Goes with whichever of the team's final entries counts."""

    team = models.OneToOneField(Team, models.CASCADE, related_name="write_up")
    text = models.TextField("write-up", max_length=50_000, blank=True, help_text="Markdown.")
    code_url = models.CharField(
        "link to code", max_length=500, blank=True, validators=[URLValidator(schemes=["http", "https"])]
    )
    variables = models.JSONField("variables that mattered", default=list, blank=True)
    shares_predictions = models.BooleanField("the organisers may release our predictions", default=False)

    def __str__(self) -> str:
        return f"Write-up of {self.team}"
