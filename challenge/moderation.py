"""Organisers' decisions about people and teams. Each goes on the record."""

from collections.abc import Collection

from django.conf import settings
from django.db import transaction
from django.db.models import Max, QuerySet
from django.urls import reverse

from challenge import audit, mail
from challenge.access import Visitor
from challenge.errors import NotAllowedError
from challenge.models import Challenge, Registration, Team, Terms
from challenge.models.challenge import new_invite_code
from scoring.errors import InputError

MAX_REASON = 400


@transaction.atomic
def decide(registrations: QuerySet[Registration], status: Registration.Status, actor: Visitor | None) -> int:
    """Approve or decline, and return how many changed. Nobody's team changes."""
    changing = registrations.exclude(status=status)
    count = 0
    for challenge in Challenge.objects.filter(pk__in=changing.values("challenge")):
        people = list(changing.filter(challenge=challenge).values_list("pk", "user__username", "user__email"))
        count += challenge.registrations.filter(pk__in=[key for key, _, _ in people]).update(status=status)
        audit.record(challenge, actor, f"{status.label} participants", ", ".join(row[1] for row in people))
        mail.notify(
            [row[2] for row in people],
            f"{challenge.title}: your registration is {status}",
            f"The organisers of “{challenge.title}” have {status} your registration.",
            challenge.get_absolute_url() if status == Registration.Status.APPROVED else "/",
        )
    return count


def checked_reason(reason: str) -> str:
    reason = " ".join(reason.split())
    if not 0 < len(reason) <= MAX_REASON:
        raise InputError(f"Give the reason, in at most {MAX_REASON} characters.")
    return reason


@transaction.atomic
def disqualify(team: Team, reason: str, actor: Visitor | None) -> None:
    reason = checked_reason(reason)
    if team.kind != Team.Kind.TEAM:
        raise NotAllowedError("This is one of the organisers' models. Exclude its entries instead.")
    _set_reason(team, reason, f"is disqualified: {reason}")
    audit.record(team.challenge, actor, "Disqualified a team", f"{team}: {reason}")


@transaction.atomic
def reinstate(team: Team, actor: Visitor | None) -> None:
    if not team.disqualified_because:
        raise NotAllowedError("This team is not disqualified.")
    _set_reason(team, "", "is no longer disqualified.")
    audit.record(team.challenge, actor, "Reinstated a team", team.name)


def _set_reason(team: Team, reason: str, news: str) -> None:
    team = team.locked()
    team.disqualified_because = reason
    team.save()
    mail.notify(
        team.members.values_list("user__email", flat=True),
        f"{team.challenge.title}: a decision about your team",
        f"Your team “{team}” {news}",
        reverse("team", args=[team.challenge.slug]),
    )


@transaction.atomic
def add_terms(challenge: Challenge, text: str, actor: Visitor | None) -> Terms:
    Challenge.objects.select_for_update(no_key=True).get(pk=challenge.pk)
    current = challenge.current_terms()
    if current and current.text.strip().splitlines() == text.strip().splitlines():
        raise InputError(f"This is the text of version {current.version}, unchanged.")
    last = challenge.terms.aggregate(last=Max("version", default=0))["last"]
    terms = challenge.terms.create(version=last + 1, text=text)
    audit.record(challenge, actor, "Changed the terms", f"Version {last or 'none'} → {terms.version}")
    return terms


def invitation_path(challenge: Challenge) -> str:
    return reverse("invitation", args=[challenge.invite_code])


@transaction.atomic
def renew_link(challenge: Challenge, actor: Visitor | None) -> None:
    challenge.invite_code = new_invite_code()
    challenge.save(update_fields=["invite_code"])
    audit.record(challenge, actor, "Renewed the invitation link")


@transaction.atomic
def invite(challenge: Challenge, addresses: Collection[str], actor: Visitor | None) -> None:
    if not settings.HAS_MAIL_SERVER:
        raise NotAllowedError("This site sends no e-mail. Pass the invitation link on yourself.")
    if challenge.is_draft:
        raise NotAllowedError("Open the challenge first: the link to a draft leads nowhere.")
    audit.record(challenge, actor, "Sent invitations", ", ".join(addresses))
    mail.notify(
        addresses,
        f"An invitation to {challenge.title}",
        f"The organisers invite you to take part in “{challenge.title}”. {challenge.summary}".strip(),
        invitation_path(challenge),
    )
