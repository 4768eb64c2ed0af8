"""The entry that represents each team in a phase."""

from django.db.models import Exists, OuterRef, Q, QuerySet

from challenge.models import Phase
from submissions.models import Submission


def standing_entries(phase: Phase) -> QuerySet[Submission]:
    """One scored entry for each team that is still in, the organisers' models included.

    In a leaderboard round it is the entry that stood when the round ended, or stands now; in a sealed phase,
    the last accepted.
    """
    entries = Submission.objects.filter(
        validation=phase.validation_id, score__isnull=False, excluded_because=""
    )
    if phase.has_live_board:
        rounds = Phase.objects.filter(validation=phase.validation_id, opens__lte=phase.opens)
        entries = entries.filter(Q(phase__in=rounds) | Q(phase=None), stood=True)
        is_later = Q(rung__gt=OuterRef("rung"))
    else:
        entries = entries.filter(Q(phase=phase) | Q(phase=None))
        is_later = Q(number__gt=OuterRef("number"))
    last = entries.filter(
        ~Exists(entries.filter(is_later, team=OuterRef("team"))), team__disqualified_because=""
    )
    return last.select_related("team", "score").defer("score__resampled").order_by("team_id")
