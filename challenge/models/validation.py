"""A hidden validation set."""

import secrets
from functools import lru_cache

from django.db import models

from challenge import storage
from challenge.models.challenge import Challenge
from challenge.prepared import Prepared, Slot
from scoring.data import Outcomes
from scoring.settings import Columns, Settings


def new_seed() -> int:
    # Below 2**53, so that JSON readers and R keep it exact.
    return secrets.randbits(52)


class ValidationSet(models.Model):
    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="validation_sets")
    name = models.SlugField()
    outcomes_name = models.CharField(max_length=200, editable=False)
    outcomes_hash = models.CharField(max_length=64, editable=False)
    rows = models.PositiveIntegerField(editable=False)
    months = models.CharField(max_length=9, blank=True, help_text="Its own window, such as 6:24.")
    allow_few_events = models.BooleanField(
        default=False, help_text="Open it with under ten cases or controls, though intervals are too narrow."
    )
    seed = models.PositiveBigIntegerField(default=new_seed, editable=False)
    retired_ids = models.JSONField(default=list, editable=False, help_text="Removed by a correction.")
    revision = models.PositiveBigIntegerField(
        default=0, editable=False, help_text="Rises with its standings."
    )
    shown_revision = models.PositiveBigIntegerField(
        default=0, editable=False, help_text="On the leaderboard."
    )

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["challenge", "name"], name="one_set_a_name")]

    def __str__(self) -> str:
        return self.name

    @property
    def settings(self) -> Settings:
        window = {"months": self.months} if self.months else {}
        return Settings.model_validate({**self.challenge.scoring, **window, "seed": self.seed})

    def outcomes(self) -> Outcomes:
        return _read(self.outcomes_hash, self.outcomes_name, self.challenge.outcome_columns, self.settings)

    def other_ids(self) -> set[str]:
        """Ids that a prediction file may hold although this set does not score them."""
        others = [each for each in _sets_of(self.challenge_id) if each.pk != self.pk]
        for other in others:
            other.challenge = self.challenge
        return set(self.retired_ids).union(*({*other.outcomes().ids, *other.retired_ids} for other in others))

    def locked(self) -> "ValidationSet":
        """A fresh copy, under the lock that orders all changes to this set's scores and ladders."""
        return _locked.get(self.pk)

    def mark_changed(self) -> None:
        """Have this set's leaderboards rebuilt. Call it on a locked copy."""
        self.revision += 1
        self.save(update_fields=["revision"])


@Prepared
def _sets_of(challenge: Slot) -> models.QuerySet[ValidationSet]:
    return ValidationSet.objects.filter(challenge=challenge)


@Prepared
def _locked(key: Slot) -> models.QuerySet[ValidationSet]:
    sets = ValidationSet.objects.select_related("challenge")
    return sets.select_for_update(no_key=True, of=["self"]).filter(pk=key)


@lru_cache(maxsize=32)
def _read(file_hash: str, name: str, columns: Columns, settings: Settings) -> Outcomes:
    from scoring.inputs.outcomes import read_outcomes

    return read_outcomes(storage.load(file_hash), name, columns, settings)


def standings_changed(challenge_id: int) -> None:
    """Have a challenge's leaderboards rebuilt."""
    sets = ValidationSet.objects.filter(challenge_id=challenge_id)
    for key in sets.values_list("pk", flat=True):  # One UPDATE would lock them in no fixed order.
        sets.filter(pk=key).update(revision=models.F("revision") + 1)
