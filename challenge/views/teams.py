"""A participant's team: making it, inviting people and leaving."""

from collections.abc import Callable

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from challenge import access, invitations, membership
from challenge.models import Challenge
from challenge.views.joining import form_page, remembered_invitation
from challenge.views.lookup import find_challenge, logged_in, status_of
from challenge.views.steps import step_to_data, step_to_team
from scoring.errors import InputError


def _action(act: Callable[[HttpRequest, Challenge], str]) -> Callable[[HttpRequest, str], HttpResponse]:
    """The view for one of the team page's forms. `act` returns the sentence that reports success."""

    @require_POST
    @login_required
    def view(request: HttpRequest, slug: str) -> HttpResponse:
        challenge = find_challenge(request, slug)
        try:
            messages.success(request, act(request, challenge))
        except InputError as error:
            return _show(request, challenge, error)
        return redirect("team", slug)

    return view


@form_page
def team(request: HttpRequest, slug: str) -> HttpResponse:
    if request.method == "POST":
        return _create(request, slug)
    return _show(request, find_challenge(request, slug))


@_action
def _create(request: HttpRequest, challenge: Challenge) -> str:
    membership.create_team(logged_in(request), challenge, request.POST.get("team_name", ""))
    return "Your team is ready."


@_action
def invite(request: HttpRequest, challenge: Challenge) -> str:
    address = request.POST.get("address", "")
    invitations.invite_to_team(logged_in(request), challenge, address)
    return f"An invitation is on its way to {address}."


@_action
def renew(request: HttpRequest, challenge: Challenge) -> str:
    invitations.renew_team_link(logged_in(request), challenge)
    return "Your team has a new link. The old one no longer works."


@_action
def leave(request: HttpRequest, challenge: Challenge) -> str:
    membership.leave_team(logged_in(request), challenge)
    return "You have left the team."


def _show(request: HttpRequest, challenge: Challenge, error: InputError | None = None) -> HttpResponse:
    is_organiser = access.organises(request.user, challenge)
    step = step_to_team(request, challenge) if is_organiser else step_to_data(request, challenge)
    registration = None if step else access.registration_of(request.user, challenge)
    context: dict[str, object] = {"challenge": challenge, "step": step, "error": error}
    if registration and (own := registration.team):
        context |= {
            "team": own,
            "members": own.members.select_related("user").order_by("created_at"),
            "link": request.build_absolute_uri(invitations.link_to(own)),
            "has_mail": settings.HAS_MAIL_SERVER,
            "has_entries": own.submissions.exists(),
        }
    elif (kept := remembered_invitation(request)) and kept["challenge"] == challenge.slug:
        context["invitation"] = kept
    return render(request, "challenge/team.html", context, status=status_of(error))
