"""The one place that decides who sees an entry, and which of its numbers."""

from dataclasses import dataclass
from typing import Literal
from uuid import UUID

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet

from challenge import access
from challenge.models import Phase, Registration
from challenge.prepared import Prepared, Slot
from scoring.metrics import METRICS
from submissions.models import Submission

DECIMALS = 3
FAILED = (
    "We could not score this entry. The fault is ours: it has used no quota, and the organisers can see it."
)

Status = Literal["queued", "scoring", "scored", "failed"]


@dataclass(frozen=True)
class Feedback:
    """All that one reader may know of an entry's result."""

    status: Status
    message: str
    stood: bool | None = None
    score: float | None = None
    ci: tuple[float, float] | None = None


def entries_for(user: access.Visitor) -> QuerySet[Submission]:
    """A person's own teams' entries, and those of the challenges that they organise."""
    if not isinstance(user, User):
        return Submission.objects.none()
    return _entries().filter(_is_own(user.pk) | Q(validation__challenge__in=access.organised_by(user)))


def entry_for(user: access.Visitor, key: UUID) -> Submission | None:
    """The one of `entries_for` that has this key. Every waiting team polls through this."""
    own = _own_entry.first(user.pk, key) if isinstance(user, User) else None
    return own or entries_for(user).filter(pk=key).first()


@Prepared
def _own_entry(user: Slot, key: Slot) -> QuerySet[Submission]:
    return _entries().filter(_is_own(user), pk=key)


def _is_own(user: int | Slot) -> Q:
    joined = Registration.objects.filter(
        user=user, status=Registration.Status.APPROVED, challenge__is_draft=False
    )
    return Q(team__in=joined.values("team"))


def _entries() -> QuerySet[Submission]:
    related = Submission.objects.select_related("phase", "score", "published_score", "validation__challenge")
    return related.defer("score__resampled", "published_score__resampled")


def shows_board(phase: Phase) -> bool:
    """Whether the public may see a phase's standings."""
    return not phase.is_sealed


def shown(value: float, phase: Phase, *, sent_in: int | None) -> float:
    """A score as teams and the public get it in `phase`: further digits would tell of single patients.

    `sent_in` is the key of the entry's own phase. Exact feedback covers only a round's own entries, since a
    ladder may have rounded those that it carries over, and the organisers' models.
    """
    return value if phase.shows_exact_scores and sent_in == phase.pk else round(value, DECIMALS)


def feedback(entry: Submission, *, to_organiser: bool = False) -> Feedback:
    """`to_organiser` is `access.organises` for the reader; without it, this is what the team sees."""
    if entry.status == Submission.Status.FAILED:
        return Feedback("failed", FAILED)
    if entry.status == Submission.Status.QUEUED:
        return Feedback("queued", "Accepted, and waiting for a worker.")
    score, phase = entry.score, entry.phase
    if score is None and entry.excluded_because and not entry.is_pending:  # A re-score found its file lost.
        return Feedback("scored", _explanation(entry))
    if score is None or _is_settling(entry):
        return Feedback("scoring", "Accepted, and being scored.")
    message = _explanation(entry)
    if to_organiser:
        return Feedback("scored", message, entry.stood, score.value, (score.low, score.high))
    if phase is None or not (entry.stood or phase.shows_exact_scores or phase.published_at):
        return Feedback("scored", message, entry.stood)
    score = entry.published_score if phase.published_at else score  # A re-score waits for a new version.
    if score is None:
        return Feedback("scored", message, entry.stood)
    value, low, high = (shown(each, phase, sent_in=phase.pk) for each in (score.value, score.low, score.high))
    return Feedback("scored", message, entry.stood, value, (low, high))


def _is_settling(entry: Submission) -> bool:
    """An entry counts as scored once the ladder has decided it and the leaderboard shows it."""
    if not entry.is_on_ladder or entry.excluded_because:
        return False
    return entry.stood is None or entry.revision > entry.validation.shown_revision


def _explanation(entry: Submission) -> str:
    phase = entry.phase
    if entry.excluded_because:
        return f"The organisers have excluded this entry: {entry.excluded_because}"
    if phase is None:
        return "This is one of the organisers' models."
    if phase.is_sealed:
        return "Accepted. Scores are sealed until publication; your last file before the deadline counts."
    if not phase.has_live_board:
        return "The results are published. Your last accepted file before the deadline counted."
    if entry.stood:
        return "This entry became your team's standing entry."
    if phase.shows_exact_scores or phase.published_at:
        return "This entry did not replace your standing entry."
    metric = METRICS[entry.validation.settings.metric_name]
    return (
        f"This entry did not replace your standing entry. To do so it must improve the {metric.label} by at "
        f"least {metric.least_gain:g} and be ahead in over 75% of resamples. Smaller gains are mostly noise, "
        "and showing them would give the hidden outcomes away."
    )
