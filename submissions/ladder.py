"""Which of a team's entries stands. Entries take their turn in upload order, however they were scored."""

from django.db.models import Q, QuerySet

from challenge.models import ValidationSet
from challenge.prepared import Prepared, Slot
from scoring.compare import gains_enough, replaces
from scoring.metrics import METRICS
from submissions.models import Score, Submission


def stands(entry: Submission, score: Score, standing: Score | None, validation: ValidationSet) -> bool:
    if standing is None or entry.phase is None:
        return True
    metric = METRICS[validation.settings.metric_name]
    exact = entry.phase.shows_exact_scores
    # Most entries fail the first test, and their resamples are then never fetched.
    return gains_enough(score.value, standing.value, metric, exact=exact) and replaces(
        score.value, score.resamples, standing.value, standing.resamples, metric, exact=exact
    )


def advance(team_id: int, validation: ValidationSet) -> None:
    """Decide every entry up to the first that is still pending. The caller holds the set's lock."""
    entries = _standing_or_undecided(team_id, validation.pk)
    standing = next((entry.score for entry in reversed(entries) if entry.stood), None)
    for entry in [entry for entry in entries if entry.stood is None]:
        if entry.score is None or not entry.is_on_ladder:
            return
        if standing and standing.basis != entry.score.basis:
            return  # The scorer has been upgraded. The re-score that follows carries on from here.
        entry.stood = stands(entry, entry.score, standing, validation)
        if entry.stood:
            validation.mark_changed()
            standing, entry.revision = entry.score, validation.revision
        else:
            Score.objects.filter(pk=entry.score.pk).update(resampled=None)
        entry.save(update_fields=["stood", "revision"])


@Prepared
def _standing_or_undecided(team: Slot, validation: Slot) -> QuerySet[Submission]:
    is_undecided = Q(stood=None, excluded_because="") & ~Q(status=Submission.Status.FAILED)
    entries = Submission.objects.filter(is_undecided | Q(stood=True), team=team, validation=validation)
    return entries.select_related("phase", "score").defer("score__resampled").order_by("rung")
