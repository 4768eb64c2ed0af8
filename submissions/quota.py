"""How many entries a team has left. Refused files and our own failures cost none."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from django.db.models import Count, Q, QuerySet

from challenge.errors import OverQuotaError
from challenge.models import Phase, Team
from challenge.prepared import Prepared, Slot
from submissions.models import Submission


@dataclass(frozen=True)
class Quota:
    left_today: int
    left_in_phase: int
    renews_at: datetime


def quota_of(team: Team, phase: Phase, moment: datetime) -> Quota:
    midnight = moment.astimezone(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    tomorrow = midnight + timedelta(days=1)
    total, today = _used.first(team.pk, phase.validation_id, phase.pk, midnight, tomorrow) or (0, 0)
    left = max(0, phase.total - total)
    return Quota(min(left, max(0, phase.per_day - today)), left, tomorrow)


@Prepared
def _used(
    team: Slot, validation: Slot, phase: Slot, midnight: Slot, tomorrow: Slot
) -> QuerySet[Submission, tuple[int, int]]:
    entries = Submission.objects.filter(team=team, validation=validation, phase=phase)
    counting = entries.exclude(status=Submission.Status.FAILED).values("team")
    today = Count("pk", filter=Q(created_at__gte=midnight, created_at__lt=tomorrow))
    return counting.annotate(total=Count("pk"), today=today).values_list("total", "today")


def require_quota(team: Team, phase: Phase, moment: datetime) -> None:
    quota = quota_of(team, phase, moment)
    if not quota.left_in_phase:
        raise OverQuotaError(f"Your team has used its quota for this phase ({phase.total} in all).")
    if not quota.left_today:
        raise OverQuotaError(
            f"Your team has used its quota for today ({phase.per_day} a day). It renews at midnight UTC."
        )
