"""The snapshot of a phase's standings that readers get."""

from typing import TypedDict

from django.db import models

from challenge.models import Phase


class Row(TypedDict):
    """Public: its numbers have passed the gate."""

    rank: int | None
    team: str
    team_id: int
    score: float
    ci: list[float]
    tie_group: int | None
    verdict: str | None
    is_reference: bool
    is_baseline: bool
    is_simulated: bool
    submitted_at: str


class Board(models.Model):
    phase = models.OneToOneField(Phase, models.CASCADE, primary_key=True, related_name="board")
    rows = models.JSONField(default=list)
    built_at = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return f"Standings of {self.phase}"
