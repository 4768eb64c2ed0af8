"""A challenge, and the texts and files that it offers."""

import secrets
from dataclasses import replace
from typing import Any

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from challenge.prepared import Prepared, Slot
from scoring.metrics import METRICS, Metric
from scoring.settings import Columns, Settings

MAX_TEXT = 100_000


def new_invite_code() -> str:
    return secrets.token_urlsafe(18)


class Challenge(models.Model):
    slug = models.SlugField(unique=True, help_text="The short name in addresses and scripts.")
    title = models.CharField(max_length=200)
    summary = models.CharField(max_length=400, blank=True, help_text="A sentence for the front page.")
    description = models.TextField(max_length=MAX_TEXT, blank=True, help_text="Markdown.")
    credit = models.CharField(max_length=1000, blank=True, help_text="Whose data these are, and the licence.")
    is_simulated = models.BooleanField("simulated data", default=False)
    is_draft = models.BooleanField("draft", default=True, help_text="Only its organisers see a draft.")
    invitation_only = models.BooleanField(default=False, help_text="Hidden from all who lack the link.")
    needs_approval = models.BooleanField(default=False, help_text="An organiser approves each participant.")
    invite_code = models.CharField(max_length=32, unique=True, default=new_invite_code, editable=False)
    organisers = models.ManyToManyField(settings.AUTH_USER_MODEL, related_name="organised", blank=True)
    former_organisers = models.ManyToManyField(
        settings.AUTH_USER_MODEL, related_name="formerly_organised", editable=False
    )
    columns = models.JSONField(default=dict, blank=True)
    scoring = models.JSONField(default=dict, blank=True)
    variables = models.JSONField(default=list, blank=True, help_text="The columns that a write-up can name.")
    acknowledged = models.JSONField(
        default=list, editable=False, help_text="The opening check's questions that have been answered."
    )
    id_key_hash = models.CharField(
        max_length=64, blank=True, editable=False, help_text="Of the table from neutral ids to the originals."
    )
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("challenge", args=[self.slug])

    @property
    def outcome_columns(self) -> Columns:
        return Columns.model_validate(self.columns)

    @property
    def settings(self) -> Settings:
        """Shared by all validation sets; each adds its seed, and may have its own window."""
        return Settings.model_validate(self.scoring)

    @property
    def metric(self) -> Metric:
        """The primary score. Its meaning says how this challenge applies it."""
        scoring = self.settings
        metric = METRICS[scoring.metric_name]
        sentences = [metric.meaning]
        if scoring.endpoint_classes and metric.name in ("auc", "average_precision"):
            classes = " or ".join(f"“{name}”" for name in scoring.endpoint_classes)
            sentences.append(f"The outcome is the class {classes}.")
        if scoring.within_cohorts and self.outcome_columns.cohort and metric.name in ("iauc", "auc"):
            sentences.append("It is computed within each cohort, and averaged by cohort size.")
        return replace(metric, meaning=" ".join(sentences))

    @property
    def calculators(self) -> "models.QuerySet[Any]":
        """The baselines that are fitted, and published as risk calculators."""
        return self.baselines.filter(has_calculator=True).exclude(fit_hash="")

    def current_terms(self) -> "Terms | None":
        return _latest_terms.first(self.pk)


class Terms(models.Model):
    """One version of the terms. People accept a version, so it is never edited."""

    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="terms")
    version = models.PositiveIntegerField(editable=False)
    text = models.TextField(max_length=MAX_TEXT, help_text="Markdown. Participants must accept each version.")
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        verbose_name_plural = "terms"
        constraints = [models.UniqueConstraint(fields=["challenge", "version"], name="one_text_a_version")]

    def __str__(self) -> str:
        return f"Terms, version {self.version}"


@Prepared
def _latest_terms(challenge: Slot) -> models.QuerySet[Terms]:
    return Terms.objects.filter(challenge=challenge).order_by("-version")[:1]


class Page(models.Model):
    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="pages")
    slug = models.SlugField()
    title = models.CharField(max_length=100)
    text = models.TextField(max_length=MAX_TEXT, help_text="Markdown.")
    position = models.PositiveSmallIntegerField(default=0, help_text="Lower numbers come first.")

    class Meta:
        ordering = ["position", "pk"]
        constraints = [models.UniqueConstraint(fields=["challenge", "slug"], name="one_page_a_slug")]

    def __str__(self) -> str:
        return self.title


class Announcement(models.Model):
    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="announcements")
    title = models.CharField(max_length=200)
    text = models.TextField(max_length=MAX_TEXT, help_text="Markdown.")
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return self.title


class DataFile(models.Model):
    """A download for registered participants."""

    class Role(models.TextChoices):
        TRAINING = "training", "Training data"
        FEATURES = "features", "Patients to predict"
        EVENTS = "events", "Event-level table"
        TEMPLATE = "template", "Template for predictions"
        OTHER = "other", "Other"

    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="files")
    name = models.CharField(max_length=200)
    role = models.CharField(max_length=10, choices=Role, default=Role.OTHER)
    description = models.CharField(max_length=400, blank=True)
    id_column = models.CharField(max_length=200, blank=True, editable=False, help_text="If event-level.")
    day_column = models.CharField(max_length=200, blank=True, editable=False, help_text="If event-level.")
    file_hash = models.CharField(max_length=64, editable=False)
    size = models.PositiveBigIntegerField(editable=False)

    class Meta:
        ordering = ["pk"]
        verbose_name = "download"
        constraints = [models.UniqueConstraint(fields=["challenge", "name"], name="one_file_a_name")]

    def __str__(self) -> str:
        return self.name


class AuditEvent(models.Model):
    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="audit_events")
    actor = models.CharField(max_length=150, help_text="A name, so that the record outlives the account.")
    action = models.CharField(max_length=100)
    detail = models.TextField(blank=True)
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-pk"]
        verbose_name = "audit record"
        verbose_name_plural = "audit log"

    def __str__(self) -> str:
        return f"{self.actor}: {self.action}"
