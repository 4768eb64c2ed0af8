"""Inviting people to a team."""

from datetime import timedelta

from django.conf import settings
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from challenge import access, audit, mail
from challenge.errors import NotAllowedError, OverQuotaError
from challenge.models import AuditEvent, Challenge, Team
from challenge.models.challenge import new_invite_code
from scoring.errors import InputError

MAILS_PER_DAY = 20
ACTION = "Sent a team invitation"


def link_to(team: Team) -> str:
    return reverse("team-invitation", args=[team.invite_code])


@transaction.atomic
def invite_to_team(user: User, challenge: Challenge, address: str) -> None:
    team = access.require_team(user, challenge).locked()
    if not settings.HAS_MAIL_SERVER:
        raise NotAllowedError("This site sends no e-mail. Pass your team's link on yourself.")
    address = address.strip()
    try:
        validate_email(address)
    except ValidationError as error:
        raise InputError("Enter one e-mail address, such as ada@example.org.") from error
    # The audit log is the counter: every web process shares it, and organisers see who sends a lot.
    since = timezone.now() - timedelta(days=1)
    sent = AuditEvent.objects.filter(actor=audit.actor_name(user), action=ACTION, at__gte=since)
    if sent.count() >= MAILS_PER_DAY:
        raise OverQuotaError(
            f"You can send {MAILS_PER_DAY} invitations in 24 hours. Pass your team's link on yourself."
        )
    audit.record(challenge, user, ACTION, team.name)
    mail.notify(
        [address],
        f"An invitation to {challenge.title}",
        f"{user.get_username()} invites you to join the team “{team.name}” in “{challenge.title}”. "
        "If you do not know them, ignore this message.",
        link_to(team),
    )


def renew_team_link(user: User, challenge: Challenge) -> Team:
    """Earlier links stop working."""
    team = access.require_team(user, challenge)
    team.invite_code = new_invite_code()
    Team.objects.filter(pk=team.pk).update(invite_code=team.invite_code)
    return team
