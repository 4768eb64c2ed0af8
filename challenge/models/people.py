"""Who takes part, and in which team."""

from typing import Any

from django.conf import settings
from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone

from challenge.models.challenge import Challenge, Terms, new_invite_code
from challenge.models.validation import standings_changed
from challenge.prepared import Prepared, Slot


class Team(models.Model):
    """A row of the leaderboard. The organisers' reference and baselines are teams without members."""

    class Kind(models.TextChoices):
        TEAM = "team"
        REFERENCE = "reference"
        BASELINE = "baseline"

    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="teams")
    name = models.CharField(max_length=80)
    kind = models.CharField(max_length=9, choices=Kind, default=Kind.TEAM, editable=False)
    is_simulated = models.BooleanField("simulated", default=False)
    invite_code = models.CharField(max_length=32, unique=True, default=new_invite_code, editable=False)
    disqualified_because = models.CharField(
        max_length=400,
        blank=True,
        help_text="A reason takes the team out of every ranking. The team sees it.",
    )
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(
                Lower("name"),
                "challenge",
                name="one_team_a_name",
                violation_error_message="Another team has that name.",
            ),
            models.UniqueConstraint(
                fields=["challenge"], condition=models.Q(kind="reference"), name="one_reference"
            ),
        ]

    def __str__(self) -> str:
        return self.name

    def save(self, **options: Any) -> None:
        is_new = self._state.adding
        super().save(**options)
        if not is_new:
            standings_changed(self.challenge_id)

    def locked(self) -> "Team":
        """A fresh copy, under the lock that guards its quota, its entries' order and its members."""
        return _locked_team.get(self.pk)


@Prepared
def _locked_team(key: Slot) -> models.QuerySet[Team]:
    return Team.objects.select_for_update(no_key=True).filter(pk=key)


class Registration(models.Model):
    """One person in one challenge."""

    class Status(models.TextChoices):
        PENDING = "pending", "Waiting for approval"
        APPROVED = "approved", "Approved"
        DECLINED = "declined", "Declined"

    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="registrations")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="registrations")
    status = models.CharField(max_length=8, choices=Status, default=Status.PENDING)
    team = models.ForeignKey(Team, models.SET_NULL, null=True, blank=True, related_name="members")
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        verbose_name = "participant"
        constraints = [models.UniqueConstraint(fields=["challenge", "user"], name="one_registration_each")]

    def __str__(self) -> str:
        return self.user.get_username()


class Acceptance(models.Model):
    registration = models.ForeignKey(Registration, models.CASCADE, related_name="acceptances")
    terms = models.ForeignKey(Terms, models.RESTRICT, related_name="acceptances")
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["registration", "terms"], name="accepted_once")]

    def __str__(self) -> str:
        return f"{self.registration} accepted version {self.terms.version}"
