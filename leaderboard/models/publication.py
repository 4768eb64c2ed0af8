"""Results as they were computed at one moment. They are stored files, which nothing later alters."""

from django.db import models
from django.urls import reverse
from django.utils import timezone

from challenge.models import Challenge, Phase


class Edition(models.Model):
    options = models.JSONField(default=dict)
    facts = models.JSONField(default=dict, help_text="A digest of each kind of input, to tell what changed.")
    results_hash = models.CharField(max_length=64, help_text="The exact results.")
    public_hash = models.CharField(max_length=64, help_text="The same in their public form.")
    results_pieces_hash = models.CharField(max_length=64, default="", help_text="As pages read them.")
    public_pieces_hash = models.CharField(max_length=64, default="", help_text="As pages read them.")

    class Meta:
        abstract = True


class Preview(Edition):
    """For organisers only. Each replaces the last."""

    challenge = models.OneToOneField(Challenge, models.CASCADE, related_name="preview")
    made_at = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return f"Preview of {self.challenge}"


class Publication(Edition):
    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="publications")
    version = models.PositiveIntegerField()
    published_at = models.DateTimeField(default=timezone.now)
    note = models.TextField(blank=True, help_text="What differs from the version before.")
    phases = models.ManyToManyField(Phase, related_name="publications")
    archive_hash = models.CharField(max_length=64)
    public_document_hash = models.CharField(max_length=64)
    exact_document_hash = models.CharField(max_length=64)
    figures_hash = models.CharField(max_length=64, help_text="The main pages' public figures, zipped.")
    predictions_hash = models.CharField(max_length=64, help_text="Every team's, with or without consent.")
    outcomes_hash = models.CharField(max_length=64, help_text="To go with the exact report, zipped.")
    exact_released_at = models.DateTimeField(null=True, blank=True)
    predictions_released_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["-version"]
        constraints = [models.UniqueConstraint(fields=["challenge", "version"], name="published_once")]

    def __str__(self) -> str:
        return f"Results, version {self.version}"

    def get_absolute_url(self) -> str:
        return reverse("results-page", args=[self.challenge.slug, f"v{self.version}", "ranking"])
