"""Joining a challenge, from its page or by an invitation: terms and team in one step."""

from django import forms
from django.contrib import messages
from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods

from challenge import access, membership
from challenge.errors import NotAllowedError
from challenge.models import Challenge, Registration, Team
from challenge.views.lookup import find_challenge, status_of
from scoring.errors import InputError

INVITATION = "invitation"
form_page = require_http_methods(["GET", "HEAD", "POST"])


class JoinForm(forms.Form):
    terms = forms.IntegerField(required=False)
    team_name = forms.CharField(required=False)


def remembered_invitation(request: HttpRequest) -> dict[str, str] | None:
    """Kept in the session, since confirming an address or waiting for approval loses the link."""
    return request.session.get(INVITATION)


@form_page
def join(request: HttpRequest, slug: str) -> HttpResponse:
    return _join(request, find_challenge(request, slug))


@form_page
def invitation(request: HttpRequest, code: str) -> HttpResponse:
    challenge = get_object_or_404(access.invited_to(code), invite_code=code)
    _remember(request, challenge, challenge.title)
    return _join(request, challenge)


@form_page
def team_invitation(request: HttpRequest, code: str) -> HttpResponse:
    team = get_object_or_404(Team, challenge__in=access.invited_to(code), invite_code=code)
    _remember(request, team.challenge, f"the team {team.name} in {team.challenge.title}")
    return _join(request, team.challenge, team)


def _remember(request: HttpRequest, challenge: Challenge, subject: str) -> None:
    request.session[INVITATION] = {"challenge": challenge.slug, "subject": subject, "path": request.path}


def _forget(request: HttpRequest) -> None:
    if (kept := remembered_invitation(request)) and kept["path"] == request.path:
        del request.session[INVITATION]


def _join(request: HttpRequest, challenge: Challenge, team: Team | None = None) -> HttpResponse:
    user, error = request.user, None
    registration = access.registration_of(user, challenge)
    if isinstance(user, User):
        try:
            access.require_not_organiser(user, challenge)
            if registration and registration.status == Registration.Status.DECLINED:
                access.require_participant(user, challenge)
        except NotAllowedError as refusal:
            _forget(request)
            context = {"challenge": challenge, "team": team, "refusal": refusal}
            return render(request, "challenge/join.html", context, status=403)
        if request.method == "POST":
            try:
                return _welcome(request, _register(user, challenge, team, JoinForm(request.POST)), team)
            except InputError as problem:
                error = problem
    has_accepted = registration is not None and access.has_accepted_terms(registration)
    if registration and registration.team and team in (None, registration.team) and has_accepted:
        _forget(request)
        return redirect("team", challenge.slug)
    if registration and registration.team:
        _forget(request)
    is_approved = (
        registration.status == Registration.Status.APPROVED if registration else not challenge.needs_approval
    )
    terms = challenge.current_terms()
    page = {
        "challenge": challenge,
        "team": team,
        "terms": terms,
        "registration": registration,
        "has_accepted": has_accepted,
        "is_approved": is_approved,
        "names_team": is_approved and team is None and not (registration and registration.team),
        "ticked": terms and request.POST.get("terms") == str(terms.version),
        "error": error,
    }
    return render(request, "challenge/join.html", page, status=status_of(error))


@transaction.atomic
def _register(user: User, challenge: Challenge, team: Team | None, form: JoinForm) -> Registration:
    if not form.is_valid():
        raise InputError("The form is not as this page made it. Fill it in again.")
    registration = membership.register(user, challenge, terms_version=form.cleaned_data["terms"])
    if registration.status == Registration.Status.APPROVED:
        if team is not None:
            registration.team = membership.join_team(user, team)
        elif registration.team is None and (name := form.cleaned_data["team_name"]):
            registration.team = membership.create_team(user, challenge, name)
    return registration


def _welcome(request: HttpRequest, registration: Registration, invited_to: Team | None) -> HttpResponse:
    challenge = registration.challenge
    is_approved = registration.status == Registration.Status.APPROVED
    if is_approved or invited_to is None:
        _forget(request)
    if not is_approved:
        then = " Once you are approved, open the invitation again to join the team." if invited_to else ""
        messages.success(request, f"You have asked to join.{then}")
        return redirect(challenge)
    team = f" Your team is {registration.team.name}." if registration.team else ""
    messages.success(request, f"You are taking part.{team}")
    return redirect("data", challenge.slug)
