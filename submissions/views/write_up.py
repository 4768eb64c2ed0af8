"""The form for a team's write-up."""

from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse

from challenge.errors import NotAllowedError
from challenge.models import Team
from challenge.views.joining import form_page
from challenge.views.lookup import find_challenge, logged_in, status_of
from challenge.views.steps import step_to_team
from scoring.errors import InputError
from submissions import write_ups


@form_page
@login_required
def write_up(request: HttpRequest, slug: str) -> HttpResponse:
    challenge = find_challenge(request, slug)
    context: dict[str, Any] = {"challenge": challenge, "tab_path": reverse("submit", args=[slug])}
    try:
        team = write_ups.require_author(request.user, challenge)
    except NotAllowedError:
        context["step"] = step_to_team(request, challenge)
        return render(request, "submissions/write_up.html", context, status=403)
    context |= form_context(team)
    error = None
    if request.method == "POST":
        values = _values(request.POST, context["write_up_form"].initial)
        try:
            write_ups.save(logged_in(request), challenge, **values)
        except InputError as problem:
            error = problem
            context["write_up_form"].initial = values
        else:
            messages.success(request, "Saved.")
            return redirect("write-up", slug)
    return render(request, "submissions/write_up.html", context | {"error": error}, status=status_of(error))


def form_context(team: Team) -> dict[str, Any]:
    return {
        "write_up_form": write_ups.WriteUpForm(team),
        "is_published": write_ups.is_published(team.challenge),
    }


def _values(posted: QueryDict, saved: dict[str, Any]) -> dict[str, Any]:
    consent = {"shares_predictions": "shares_predictions" in posted}
    if "text" not in posted:  # After publication the form holds the consent alone.
        return saved | consent
    return consent | {
        "text": posted["text"],
        "code_url": posted.get("code_url", ""),
        "variables": posted.getlist("variables"),
    }
