"""Which of a team's entries stands. Entries take their turn in upload order, however they were scored."""

from challenge.models import ValidationSet
from scoring.compare import replaces
from scoring.metrics import METRICS
from submissions.models import Score, Submission


def stands(entry: Submission, score: Score, standing: Score | None, validation: ValidationSet) -> bool:
    if standing is None or entry.phase is None:
        return True
    metric = METRICS[validation.settings.metric_name]
    exact = entry.phase.shows_exact_scores
    return replaces(score.value, score.resamples, standing.value, standing.resamples, metric, exact=exact)


def advance(team_id: int, validation: ValidationSet) -> None:
    """Decide every entry up to the first that is still pending. The caller holds the set's lock."""
    entries = Submission.objects.filter(team=team_id, validation=validation).order_by("rung")
    undecided = entries.filter(stood=None, excluded_because="").exclude(status=Submission.Status.FAILED)
    for entry in undecided.select_related("phase", "score"):
        if entry.score is None or not entry.is_on_ladder:
            return
        last = entries.filter(stood=True).select_related("score").last()
        standing = last.score if last else None
        if standing and standing.basis != entry.score.basis:
            return  # The scorer has been upgraded. The re-score that follows carries on from here.
        entry.stood = stands(entry, entry.score, standing, validation)
        if entry.stood:
            validation.mark_changed()
            entry.revision = validation.revision
        else:
            Score.objects.filter(pk=entry.score.pk).update(resampled=None)
        entry.save(update_fields=["stood", "revision"])
