"""Who runs a challenge."""

from django.contrib.auth.models import User
from django.db import transaction

from challenge import audit
from challenge.access import Visitor
from challenge.errors import ConflictError
from challenge.models import Challenge


@transaction.atomic
def appoint(user: User, challenge: Challenge, actor: Visitor | None) -> None:
    if challenge.registrations.filter(user=user, team__isnull=False).exists():
        raise ConflictError(f"{user} is in a team of this challenge, so cannot see its hidden outcomes.")
    User.objects.filter(pk=user.pk).update(is_staff=True)
    challenge.organisers.add(user)
    audit.record(challenge, actor, "Added an organiser", user.get_username())


@transaction.atomic
def dismiss(user: User, challenge: Challenge, actor: Visitor | None) -> None:
    Challenge.objects.select_for_update(no_key=True).get(pk=challenge.pk)
    current = list(challenge.organisers.all())
    if user not in current:
        raise ConflictError(f"{user} is not an organiser of this challenge.")
    if len(current) == 1:
        raise ConflictError(f"{user} is the only organiser. Add another one first.")
    challenge.organisers.remove(user)
    challenge.former_organisers.add(user)
    audit.record(challenge, actor, "Removed an organiser", user.get_username())
