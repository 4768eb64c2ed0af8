"""The entry that represents each team in a phase."""

from django.db.models import Q

from challenge.models import Phase
from submissions.models import Submission


def standing_entries(phase: Phase) -> list[Submission]:
    """One scored entry for each team that is still in, the organisers' models included.

    In a leaderboard round it is the entry that stood when the round ended, or stands now; in a sealed phase,
    the last accepted.
    """
    entries = Submission.objects.filter(
        validation=phase.validation_id,
        score__isnull=False,
        excluded_because="",
        team__disqualified_because="",
    )
    if phase.has_live_board:
        rounds = Phase.objects.filter(validation=phase.validation_id, opens__lte=phase.opens)
        entries = entries.filter(Q(phase__in=rounds) | Q(phase=None), stood=True).order_by("rung")
    else:
        entries = entries.filter(Q(phase=phase) | Q(phase=None)).order_by("number")
    entries = entries.select_related("team", "score").defer("score__resampled")
    return list({entry.team_id: entry for entry in entries}.values())
