"""The one thing that a reader should do next in a challenge."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.http import HttpRequest
from django.urls import reverse

from challenge import access
from challenge.errors import NotAllowedError
from challenge.models import Challenge, Phase, Registration


@dataclass(frozen=True)
class Step:
    text: str
    label: str = ""
    path: str = ""


def step_to_data(request: HttpRequest, challenge: Challenge) -> Step | None:
    """What stands between this reader and the data."""
    try:
        access.require_data_access(request.user, challenge)
    except NotAllowedError as refusal:
        join = reverse("join", args=[challenge.slug])
        registration = access.registration_of(request.user, challenge)
        if registration is None:
            return Step("Join to download the data and send predictions.", "Join the challenge", join)
        if registration.status == Registration.Status.APPROVED:
            return Step(str(refusal), "Read the terms", join)
        return Step(str(refusal))
    return None


def step_to_team(request: HttpRequest, challenge: Challenge) -> Step | None:
    """What stands between this reader and sending entries."""
    try:
        access.require_team(request.user, challenge)
    except NotAllowedError as refusal:
        if access.organises(request.user, challenge):
            return Step(str(refusal), "Manage the challenge", reverse("manage", args=[challenge.slug]))
        team = reverse("team", args=[challenge.slug])
        return step_to_data(request, challenge) or Step(str(refusal), "Go to your team", team)
    return None


def next_step(request: HttpRequest, challenge: Challenge, phases: Sequence[Phase]) -> Step:
    states = {phase.state for phase in phases}
    if states and states.isdisjoint({"open", "upcoming"}):
        if "published" in states:
            return Step("The results are published.", "Read them", reverse("results", args=[challenge.slug]))
        return Step("Entries are closed.", "See the leaderboard", reverse("standings", args=[challenge.slug]))
    if step := step_to_team(request, challenge):
        return step
    if "open" in states:
        text = "Your team is ready. Fit a model to the data, then send its predictions."
        return Step(text, "Submit predictions", reverse("submit", args=[challenge.slug]))
    return Step(
        "Your team is ready. No phase is open now.", "Get the data", reverse("data", args=[challenge.slug])
    )


def current_phase(phases: Sequence[Phase]) -> Phase | None:
    """The first that is open, or else the next to open, or else the last."""
    for state in ("open", "upcoming"):
        if found := next((phase for phase in phases if phase.state == state), None):
            return found
    return phases[-1] if phases else None
