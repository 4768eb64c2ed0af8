"""A period in which teams send predictions for one validation set."""

from datetime import datetime
from typing import Any, Literal

from django.core.exceptions import ValidationError
from django.core.validators import MinValueValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone

from challenge.models.challenge import Challenge
from challenge.models.people import Team
from challenge.models.validation import ValidationSet, standings_changed
from challenge.prepared import Prepared, Slot


class Phase(models.Model):
    class Kind(models.TextChoices):
        LEADERBOARD = "leaderboard", "Leaderboard round"
        FINAL = "final", "Final"
        FURTHER = "further", "Further validation"
        LATE = "late", "Late entries (unranked)"

    class Feedback(models.TextChoices):
        LADDER = "ladder", "Ladder: a score shows only when it is a clear gain"
        EXACT = "exact", "Exact: every score shows (for teaching; it leaks outcomes)"

    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="phases")
    slug = models.SlugField()
    title = models.CharField(max_length=100, blank=True)
    kind = models.CharField(max_length=12, choices=Kind, default=Kind.LEADERBOARD)
    validation = models.ForeignKey(ValidationSet, models.RESTRICT, related_name="phases")
    opens = models.DateTimeField(default=timezone.now)
    closes = models.DateTimeField(null=True, blank=True, help_text="If empty, until you close it.")
    per_day = models.PositiveIntegerField(
        default=5, validators=[MinValueValidator(1)], help_text="Entries for each team in a UTC day."
    )
    total = models.PositiveIntegerField(
        default=15, validators=[MinValueValidator(1)], help_text="Entries for each team in this phase."
    )
    feedback = models.CharField(max_length=6, choices=Feedback, default=Feedback.LADDER)
    invited_teams = models.ManyToManyField(Team, blank=True, help_text="For further validation.")
    published_at = models.DateTimeField(null=True, blank=True, editable=False)

    class Meta:
        ordering = ["opens", "pk"]
        constraints = [models.UniqueConstraint(fields=["challenge", "slug"], name="one_phase_a_slug")]

    def __str__(self) -> str:
        return self.title or self.slug.replace("-", " ").capitalize()

    def save(self, **options: Any) -> None:
        super().save(**options)
        standings_changed(self.challenge_id)

    def get_absolute_url(self) -> str:
        return reverse("leaderboard", args=[self.challenge.slug, self.slug])

    @property
    def has_live_board(self) -> bool:
        return self.kind == self.Kind.LEADERBOARD

    @property
    def is_sealed(self) -> bool:
        return not self.has_live_board and self.published_at is None

    @property
    def shows_exact_scores(self) -> bool:
        return self.has_live_board and self.feedback == self.Feedback.EXACT

    @property
    def state(self) -> Literal["upcoming", "open", "closed", "published"]:
        return self.state_at(timezone.now())

    @property
    def has_ended(self) -> bool:
        return self.state in ("closed", "published")

    def state_at(self, moment: datetime) -> Literal["upcoming", "open", "closed", "published"]:
        if self.published_at is not None:
            return "published"
        if self.closes is not None and moment > self.closes:
            return "closed"
        return "upcoming" if moment < self.opens else "open"

    def locked(self) -> "Phase":
        """A fresh copy, under the lock that uploading, closing and publishing all take."""
        return _locked.get(self.pk)

    def clean(self) -> None:
        if self.opens and self.closes and self.closes < self.opens:
            raise ValidationError("A phase cannot close before it opens.")
        if self.validation_id is None or self.challenge_id is None:
            return
        if self.validation.challenge_id != self.challenge_id:
            raise ValidationError("That validation set belongs to another challenge.")
        self._check_neighbours()
        before = Phase.objects.filter(pk=self.pk).first()
        if before:
            self._check_change(before)
        if self.has_live_board and self.opens:
            self._check_order(before if before and before.validation_id == self.validation_id else None)

    def _check_order(self, before: "Phase | None") -> None:
        """A set's rounds share a ladder, and each one's board carries the standings of those before it."""
        for other in self.validation.phases.exclude(pk=self.pk):
            jumps_ahead = self.opens < other.opens and (before is None or before.opens >= other.opens)
            falls_behind = before is not None and before.opens <= other.opens < self.opens
            if (jumps_ahead and other.submissions.exists()) or (falls_behind and self.submissions.exists()):
                raise ValidationError(
                    f"This would change places with “{other}”. "
                    "Rounds on one set must keep their order once the earlier has entries."
                )

    def _check_neighbours(self) -> None:
        others = list(self.challenge.phases.exclude(pk=self.pk))
        same_set = [other for other in others if other.validation_id == self.validation_id]
        if self.kind == self.Kind.FINAL and any(other.kind == self.kind for other in others):
            raise ValidationError("A challenge has one final phase.")
        if self.kind == self.Kind.LATE:
            if not any(other.published_at and not other.has_live_board for other in same_set):
                raise ValidationError("Late entries need a final validation set whose results are published.")
        elif self.published_at is None and any(other.published_at for other in same_set):
            raise ValidationError("Results on these patients are published: only late entries can follow.")
        elif any(
            other.kind != self.Kind.LATE and not (self.has_live_board and other.has_live_board)
            for other in same_set
        ):
            raise ValidationError(
                "A sealed phase needs a validation set of its own: "
                "another phase's scores would give its outcomes away."
            )

    def _check_change(self, before: "Phase") -> None:
        def changed(*names: str) -> bool:
            return any(getattr(self, name) != getattr(before, name) for name in names)

        if before.published_at and changed("opens", "closes", "kind", "validation_id", "feedback"):
            raise ValidationError("This phase's results are published, so its rules cannot change.")
        if changed("kind", "validation_id", "feedback") and before.submissions.exists():
            raise ValidationError("This phase has entries, so its kind, set and feedback cannot change.")


@Prepared
def _locked(key: Slot) -> models.QuerySet[Phase]:
    return Phase.objects.select_for_update(no_key=True).filter(pk=key)
