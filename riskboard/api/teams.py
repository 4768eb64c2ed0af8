"""One's own team and its write-up."""

from typing import Any

from django.conf import settings
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Router, Schema, Status

from challenge import access, invitations, membership
from challenge.models import Team
from challenge.views.lookup import MissingError, find_challenge, logged_in
from riskboard.api.fields import Name, Text
from submissions import write_ups
from submissions.models import WriteUp

router = Router(tags=["Teams"])


class OwnTeam(Schema):
    name: str
    members: list[str]
    invite_code: str
    invite_url: str
    disqualified_because: str

    @staticmethod
    def resolve_members(team: Team) -> list[str]:
        return list(team.members.order_by("pk").values_list("user__username", flat=True))

    @staticmethod
    def resolve_invite_url(team: Team) -> str:
        return settings.SITE_URL + invitations.link_to(team)


class NewTeam(Schema):
    name: Text


class Invitation(Schema):
    invite_code: Text


class Invitee(Schema):
    email: Text


class Method(Schema):
    text: Text = ""
    code_url: Text = ""
    variables: list[Text] = []
    shares_predictions: bool = False


@router.get("/challenges/{slug}/team", response=OwnTeam)
def get_team(request: HttpRequest, slug: Name) -> Team:
    team = access.require_participant(request.user, find_challenge(request, slug)).team
    if team is None:
        raise MissingError("You are not in a team.")
    return team


@router.post("/challenges/{slug}/team", response={201: OwnTeam})
def create_team(request: HttpRequest, slug: Name, body: NewTeam) -> Any:
    return Status(201, membership.create_team(logged_in(request), find_challenge(request, slug), body.name))


@router.put("/challenges/{slug}/team", response=OwnTeam)
def join_team(request: HttpRequest, slug: Name, body: Invitation) -> Team:
    team = get_object_or_404(find_challenge(request, slug).teams, invite_code=body.invite_code)
    return membership.join_team(logged_in(request), team)


@router.delete("/challenges/{slug}/team", response={204: None})
def leave_team(request: HttpRequest, slug: Name) -> Any:
    membership.leave_team(logged_in(request), find_challenge(request, slug))
    return Status(204, None)


@router.post("/challenges/{slug}/team/invitations", response={204: None})
def invite_by_email(request: HttpRequest, slug: Name, body: Invitee) -> Any:
    invitations.invite_to_team(logged_in(request), find_challenge(request, slug), body.email)
    return Status(204, None)


@router.post("/challenges/{slug}/team/invite-code", response=OwnTeam)
def renew_invite_code(request: HttpRequest, slug: Name) -> Team:
    """The old link stops working."""
    return invitations.renew_team_link(logged_in(request), find_challenge(request, slug))


@router.get("/challenges/{slug}/write-up", response=Method)
def get_write_up(request: HttpRequest, slug: Name) -> WriteUp:
    team = write_ups.require_author(request.user, find_challenge(request, slug))
    return WriteUp.objects.filter(team=team).first() or WriteUp(team=team)


@router.put("/challenges/{slug}/write-up", response=Method)
def save_write_up(request: HttpRequest, slug: Name, body: Method) -> WriteUp:
    """It goes with the team's final entry. `variables` come from the challenge's list."""
    return write_ups.save(logged_in(request), find_challenge(request, slug), **body.model_dump())
