"""Joining a challenge, and forming teams."""

import unicodedata

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction

from challenge import access
from challenge.errors import ConflictError, NotAllowedError
from challenge.models import Challenge, Registration, Team
from scoring.errors import InputError

REFERENCE_NAME = "Reference model"
MAX_NAME = 80


@transaction.atomic
def register(user: User, challenge: Challenge, *, terms_version: int | None) -> Registration:
    """Join, or accept new terms. The caller has found the challenge by `visible_to` or by an invitation."""
    access.require_not_organiser(user, challenge)
    terms = challenge.current_terms()
    if terms is not None and terms.version != terms_version:
        raise ConflictError(f"Read and accept version {terms.version} of the terms, the current one.")
    status = Registration.Status.PENDING if challenge.needs_approval else Registration.Status.APPROVED
    registration, _ = challenge.registrations.get_or_create(user=user, defaults={"status": status})
    if terms is not None:
        registration.acceptances.get_or_create(terms=terms)
    return registration


@transaction.atomic
def enrol(user: User, challenge: Challenge, team_name: str) -> Team:
    """An administrator's short cut: approved, terms accepted, and in the team, which is made if new."""
    terms = challenge.current_terms()
    registration = register(user, challenge, terms_version=terms.version if terms else None)
    registration.status = Registration.Status.APPROVED
    registration.save()
    team = challenge.teams.filter(name__iexact=tidy_name(team_name)).first()
    return create_team(user, challenge, team_name) if team is None else join_team(user, team)


def tidy_name(name: str) -> str:
    name = " ".join(unicodedata.normalize("NFC", name).split())
    if not 0 < len(name) <= MAX_NAME:
        raise InputError(f"A team's name has 1 to {MAX_NAME} characters.")
    if not name.isprintable():
        raise InputError("A team's name cannot hold invisible characters.")
    return name


def checked_name(name: str, kind: str = Team.Kind.TEAM) -> str:
    name = tidy_name(name)
    if kind != Team.Kind.REFERENCE and name.casefold() == REFERENCE_NAME.casefold():
        raise ConflictError("That name is kept for the organisers' model.")
    return name


@transaction.atomic
def create_team(user: User, challenge: Challenge, name: str) -> Team:
    _locked_registration(user, challenge)  # First, so that an outsider does not learn which names are taken.
    name = checked_name(name)
    try:
        with transaction.atomic():
            team = challenge.teams.create(name=name)
    except IntegrityError as error:
        raise ConflictError("Another team has that name.") from error
    return join_team(user, team)


@transaction.atomic
def join_team(user: User, team: Team) -> Team:
    registration = _locked_registration(user, team.challenge)
    if team.kind != Team.Kind.TEAM or team.disqualified_because:
        raise NotAllowedError("That team takes no members.")
    if registration.team_id not in (None, team.pk):
        raise ConflictError("You are already in a team in this challenge.")
    registration.team = team.locked()
    registration.save()
    return team


@transaction.atomic
def leave_team(user: User, challenge: Challenge) -> None:
    registration = _locked_registration(user, challenge)
    if registration.team is None:
        raise NotAllowedError("You are not in a team.")
    team = registration.team.locked()
    if team.submissions.exists():
        raise NotAllowedError("Your team has sent an entry, so nobody can leave it.")
    if team.disqualified_because:
        raise NotAllowedError("Your team is disqualified, so nobody can leave it.")
    registration.team = None
    registration.save()
    if not team.members.exists():
        team.delete()


def _locked_registration(user: User, challenge: Challenge) -> Registration:
    access.require_not_organiser(user, challenge)
    registration = access.require_participant(user, challenge)
    return Registration.objects.select_for_update(no_key=True).get(pk=registration.pk)
