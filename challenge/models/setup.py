"""A guided set-up that is under way."""

from django.conf import settings
from django.db import models
from django.urls import reverse


class SetUp(models.Model):
    """Its uploads hold hidden outcomes, so it belongs to one person, and they go when it ends."""

    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="set_ups")
    answers = models.JSONField(default=dict, help_text="For each step, what its form was sent.")
    changed_at = models.DateTimeField(auto_now=True)

    class Meta:
        ordering = ["-changed_at"]

    def __str__(self) -> str:
        return f"Set-up {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("setup-step", args=[self.pk, "check"])


class SetUpFile(models.Model):
    class Purpose(models.TextChoices):
        PATIENTS = "patients"
        EVENTS = "events"
        ATTACHMENT = "attachment"

    set_up = models.ForeignKey(SetUp, models.CASCADE, related_name="uploads")
    purpose = models.CharField(max_length=10, choices=Purpose)
    name = models.CharField(max_length=200)
    data = models.BinaryField()

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.name
