"""Who may see a challenge, run it, download its data and enter it."""

from django.contrib.auth.models import AnonymousUser, User
from django.db.models import Q, QuerySet

from challenge.errors import NotAllowedError
from challenge.models import Acceptance, Challenge, Registration, Team
from challenge.prepared import Prepared, Slot
from scoring.errors import InputError

Visitor = User | AnonymousUser


def challenge_called(slug: str) -> Challenge:
    """For the command line, whose user may see everything."""
    challenge = Challenge.objects.filter(slug=slug).first()
    if challenge is None:
        known = ", ".join(Challenge.objects.values_list("slug", flat=True)) or "none"
        raise InputError(f"There is no challenge called {slug}. This site has: {known}.")
    return challenge


def organised_by(user: Visitor) -> QuerySet[Challenge]:
    if user.is_superuser:
        return Challenge.objects.all()
    if isinstance(user, User) and user.is_staff:
        return Challenge.objects.filter(organisers=user)
    return Challenge.objects.none()


def organises(user: Visitor, challenge: Challenge) -> bool:
    return organised_by(user).filter(pk=challenge.pk).exists()


def visible_to(user: Visitor) -> QuerySet[Challenge]:
    """Look challenges up in this, so that outsiders get 404."""
    visible = Q(is_draft=False, invitation_only=False)
    if isinstance(user, User):
        joined = user.registrations.exclude(status=Registration.Status.DECLINED).values("challenge")
        visible |= Q(is_draft=False, pk__in=joined) | Q(pk__in=organised_by(user).values("pk"))
    return Challenge.objects.filter(visible)


def invited_to(code: str) -> QuerySet[Challenge]:
    """The challenge that a challenge's or a team's invitation code opens."""
    teams = Team.objects.filter(invite_code=code, kind=Team.Kind.TEAM)
    return Challenge.objects.filter(Q(invite_code=code) | Q(pk__in=teams.values("challenge")), is_draft=False)


def registration_of(user: Visitor, challenge: Challenge) -> Registration | None:
    if not isinstance(user, User):
        return None
    if registration := _registration.first(challenge.pk, user.pk):
        registration.challenge = challenge
    return registration


@Prepared
def _registration(challenge: Slot, user: Slot) -> QuerySet[Registration]:
    return Registration.objects.select_related("team").filter(challenge=challenge, user=user)


def has_accepted_terms(registration: Registration) -> bool:
    terms = registration.challenge.current_terms()
    return terms is None or bool(_acceptances(registration.pk, terms.pk))


@Prepared
def _acceptances(registration: Slot, terms: Slot) -> QuerySet[Acceptance]:
    return Acceptance.objects.filter(registration=registration, terms=terms)


def require_participant(user: Visitor, challenge: Challenge) -> Registration:
    """The registration of someone who is approved and has accepted the current terms."""
    registration = registration_of(user, challenge)
    if registration is None:
        raise NotAllowedError("Join this challenge first.")
    if registration.status == Registration.Status.PENDING:
        raise NotAllowedError("Your registration is waiting for an organiser's approval.")
    if registration.status == Registration.Status.DECLINED:
        raise NotAllowedError("The organisers have declined your registration.")
    if not has_accepted_terms(registration):
        raise NotAllowedError("Accept the current version of the terms first.")
    return registration


def require_data_access(user: Visitor, challenge: Challenge) -> None:
    if not organises(user, challenge):
        require_participant(user, challenge)


def require_not_organiser(user: Visitor, challenge: Challenge) -> None:
    if organises(user, challenge):
        raise NotAllowedError("Organisers can see the hidden outcomes, so they cannot enter as a team.")
    if user.is_authenticated and _ever_organised(challenge.pk, user.pk):
        raise NotAllowedError(
            "You have organised this challenge and could see its outcomes, so cannot enter."
        )


@Prepared
def _ever_organised(challenge: Slot, user: Slot) -> QuerySet[Challenge, int]:
    insiders = Q(organisers=user) | Q(former_organisers=user)
    return Challenge.objects.filter(insiders, pk=challenge).values_list("pk", flat=True)


def require_team(user: Visitor, challenge: Challenge) -> Team:
    """The team for which this person may send entries."""
    require_not_organiser(user, challenge)
    team = require_participant(user, challenge).team
    if team is None:
        raise NotAllowedError("Create or join a team first.")
    if team.disqualified_because:
        raise NotAllowedError(f"Your team is disqualified: {team.disqualified_because}")
    return team
