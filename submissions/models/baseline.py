"""A model that the organisers have a worker fit."""

from django.db import models

from challenge.models import Challenge, DataFile, Team
from submissions.models.work import Job


class Baseline(models.Model):
    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="baselines")
    name = models.CharField(
        max_length=80, help_text="Its row on the leaderboard, and its calculator's title."
    )
    slug = models.SlugField(max_length=100, editable=False)
    is_reference = models.BooleanField(
        "the reference", default=False, help_text="The model with which every team is compared."
    )
    has_calculator = models.BooleanField(
        "publish a risk calculator", default=False, help_text="For everyone who can see the challenge."
    )
    model_file = models.TextField(blank=True, help_text="TOML, as for riskboard fit.")
    training = models.ForeignKey(
        DataFile,
        models.RESTRICT,
        null=True,
        blank=True,
        related_name="+",
        help_text="By default the challenge's training data. A published model needs none.",
    )
    team = models.OneToOneField(Team, models.CASCADE, editable=False, related_name="baseline")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, editable=False, related_name="+")
    fit_hash = models.CharField(max_length=64, blank=True, editable=False)
    fitted_from = models.CharField(
        max_length=64, blank=True, editable=False, help_text="A digest of the model file and training data."
    )
    notices = models.JSONField(default=list, editable=False)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["challenge", "slug"], name="one_baseline_a_slug")]

    def __str__(self) -> str:
        return self.name
