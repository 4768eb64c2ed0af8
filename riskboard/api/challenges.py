"""Finding a challenge, joining it, downloading its data and reading its leaderboards."""

from datetime import datetime
from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import get_object_or_404
from ninja import Router, Schema
from pydantic import create_model

from challenge import access, membership
from challenge.downloads import attachment
from challenge.models import Challenge
from challenge.views.lookup import find_challenge, find_phase, logged_in
from leaderboard import snapshots
from leaderboard.models.board import Row
from riskboard.api.callers import BearerIfAny
from riskboard.api.fields import Name, Text
from riskboard.api.schema import A_FILE

router = Router(tags=["Challenges"])


class Listed(Schema):
    slug: str
    title: str
    summary: str
    is_simulated: bool


class PhaseInfo(Schema):
    slug: str
    title: str
    kind: str
    state: str
    opens: datetime
    closes: datetime | None
    per_day: int
    total: int
    feedback: str


class FileInfo(Schema):
    name: str
    role: str
    description: str
    size: int


class TermsInfo(Schema):
    version: int
    text: str


class PageInfo(Schema):
    title: str
    text: str


class AnnouncementInfo(PageInfo):
    created_at: datetime


class Details(Listed):
    description: str
    credit: str
    type: str
    metric: str
    variables: list[str]
    terms: TermsInfo | None
    phases: list[PhaseInfo]
    files: list[FileInfo]
    pages: list[PageInfo]
    announcements: list[AnnouncementInfo]

    @staticmethod
    def resolve_type(challenge: Challenge) -> str:
        return challenge.settings.type

    @staticmethod
    def resolve_metric(challenge: Challenge) -> str:
        return challenge.settings.metric_name

    @staticmethod
    def resolve_terms(challenge: Challenge) -> Any:
        return challenge.current_terms()


class Joining(Schema):
    terms_version: int | None = None
    invite_code: Text = ""


class Joined(Schema):
    status: str


ROW_FIELDS: dict[str, Any] = {name: kind for name, kind in Row.__annotations__.items() if name != "team_id"}
BoardRow = create_model("BoardRow", __base__=Schema, **ROW_FIELDS)


class Standings(Schema):
    metric: str
    sealed: bool
    rows: list[BoardRow]


@router.get("/challenges", response=list[Listed], auth=BearerIfAny())
def list_challenges(request: HttpRequest) -> Any:
    return access.visible_to(request.user)


@router.get("/challenges/{slug}", response=Details, auth=BearerIfAny())
def get_challenge(request: HttpRequest, slug: Name) -> Challenge:
    return find_challenge(request, slug)


@router.put("/challenges/{slug}/registration", response=Joined)
def join_challenge(request: HttpRequest, slug: Name, body: Joining) -> Any:
    """Join, or accept new terms. `terms_version` says which version of the terms you accept."""
    challenge = access.invited_to(body.invite_code).filter(slug=slug).first() or find_challenge(request, slug)
    return membership.register(logged_in(request), challenge, terms_version=body.terms_version)


@router.get("/challenges/{slug}/files/{name}", openapi_extra=A_FILE)
def download_file(request: HttpRequest, slug: Name, name: Name) -> HttpResponseBase:
    challenge = find_challenge(request, slug)
    access.require_data_access(request.user, challenge)
    file = get_object_or_404(challenge.files, name=name)
    return attachment(file.file_hash, file.name)


@router.get("/challenges/{slug}/phases/{phase}/leaderboard", response=Standings, auth=BearerIfAny())
def get_leaderboard(request: HttpRequest, slug: Name, phase: Name) -> HttpResponse:
    """Each team's standing entry, best first. No rows while the phase is sealed."""
    found = find_phase(request, slug, phase)
    rows = [{key: row[key] for key in ROW_FIELDS} for row in snapshots.latest(found).rows]  # type: ignore[literal-required]
    # The rows were checked when they were built; validating thousands again would be most of the cost.
    return JsonResponse(
        {"metric": found.challenge.settings.metric_name, "sealed": found.is_sealed, "rows": rows}
    )
