"""The entry that represents each team in a phase."""

from datetime import datetime

from django.db.models import Exists, OuterRef, Q, QuerySet

from challenge.models import Phase
from challenge.prepared import Slot
from submissions.models import Submission


def standing_entries(phase: Phase) -> QuerySet[Submission]:
    """One scored entry for each team that is still in, the organisers' models included.

    In a leaderboard round it is the entry that stood when the round ended, or stands now; in a sealed phase,
    the last accepted.
    """
    if phase.has_live_board:
        return standing_in_round(phase.validation_id, phase.opens)
    return _last_of_each_team(phase.validation_id, Q(phase=phase) | Q(phase=None), by="number")


def standing_in_round(validation: int | Slot, opens: datetime | Slot) -> QuerySet[Submission]:
    rounds = Phase.objects.filter(validation=validation, opens__lte=opens)
    return _last_of_each_team(validation, Q(Q(phase__in=rounds) | Q(phase=None), stood=True), by="rung")


def _last_of_each_team(validation: int | Slot, counts: Q, *, by: str) -> QuerySet[Submission]:
    entries = Submission.objects.filter(
        counts, validation=validation, score__isnull=False, excluded_because=""
    )
    later = entries.filter(team=OuterRef("team"), **{f"{by}__gt": OuterRef(by)})
    last = entries.filter(~Exists(later), team__disqualified_because="")
    return last.select_related("team", "score").defer("score__resampled").order_by("team_id")
