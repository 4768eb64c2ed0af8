"""What follows when an entry cannot be scored: the team is told, and an organiser retries or excludes it."""

from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.dispatch import receiver

from challenge import audit, mail, moderation
from challenge.errors import NotAllowedError
from submissions import gate, intake, ladder, leases
from submissions.models import Submission


@receiver(leases.work_failed, sender=Submission)
def _after_failure(work: Submission, **_: Any) -> None:
    ladder.advance(work.team_id, work.validation)
    challenge = work.team.challenge
    mail.notify(
        [
            *work.team.members.values_list("user__email", flat=True),
            *challenge.organisers.values_list("email", flat=True),
        ],
        f"{challenge.title}: an entry could not be scored",
        f"{work}. {gate.FAILED}",
        work.get_absolute_url(),
    )


@transaction.atomic
def retry(entry: Submission, actor: User | None) -> None:
    entry.team.locked()
    entry.refresh_from_db()
    if entry.status != Submission.Status.FAILED or entry.excluded_because:
        raise NotAllowedError("Only a failed entry that is not excluded can be retried.")
    later = entry.team.submissions.filter(validation=entry.validation_id, number__gt=entry.number)
    if entry.phase is None and later.filter(excluded_because="").exists():
        raise NotAllowedError("This model's file has been replaced since. Exclude this entry instead.")
    intake.enqueue(entry)
    audit.record(entry.team.challenge, actor, "Retried an entry", str(entry))


@transaction.atomic
def exclude(entry: Submission, reason: str, actor: User | None) -> None:
    """Take an entry out of every ranking. It returns no quota, and the ladder's bar stays where it was."""
    reason = moderation.checked_reason(reason)
    validation = entry.validation.locked()
    Submission.objects.filter(pk=entry.pk).update(excluded_because=reason)
    ladder.advance(entry.team_id, validation)
    validation.mark_changed()
    audit.record(validation.challenge, actor, "Excluded an entry", f"{entry}: {reason}")
