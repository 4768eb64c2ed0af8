"""Checking and sending predictions, and reading what became of them."""

from dataclasses import asdict
from datetime import datetime
from typing import Annotated, Any
from uuid import UUID

from django.http import HttpRequest, HttpResponseBase
from django.utils import timezone
from ninja import File, Form, Header, Router, Schema, Status, UploadedFile

from challenge import access
from challenge.downloads import attachment
from challenge.views.lookup import find_phase, logged_in
from riskboard.api.fields import Name
from riskboard.api.schema import A_FILE
from submissions import gate, intake
from submissions.models import Submission
from submissions.quota import quota_of
from submissions.uploads import received
from submissions.views.lookup import find_entry

router = Router(tags=["Submissions"])
IdempotencyKey = Annotated[str, Header(alias="Idempotency-Key", description="Makes a repeat cost no quota.")]


class Entry(Schema):
    id: UUID
    status: gate.Status
    score: float | None
    ci: list[float] | None
    metric: str
    metric_label: str
    stood: bool | None
    message: str
    notices: list[str]
    number: int
    file_name: str
    file_hash: str
    submitted_at: datetime


class History(Schema):
    submissions: list[Entry]


class Checked(Schema):
    rows: int
    notices: list[str]


class QuotaLeft(Schema):
    left_today: int
    left_in_phase: int
    renews_at: datetime


def _described(entry: Submission, *, to_organiser: bool = False) -> dict[str, Any]:
    return {
        **asdict(gate.feedback(entry, to_organiser=to_organiser)),
        **{name: getattr(entry, name) for name in ("id", "notices", "number", "file_name", "file_hash")},
        "metric": (metric := entry.validation.challenge.metric).name,
        "metric_label": metric.label,
        "submitted_at": entry.created_at,
    }


@router.post("/challenges/{slug}/phases/{phase}/submissions", response={202: Entry})
def submit(
    request: HttpRequest,
    slug: Name,
    phase: Name,
    file: File[UploadedFile],
    score_column: Form[str] = "",
    key: IdempotencyKey = "",
) -> Any:
    """202 means that the entry is safely stored. Ask for it by its id until it is `scored` or `failed`."""
    found = find_phase(request, slug, phase)
    entry = intake.submit(logged_in(request), found, received(file, score_column), idempotency_key=key)
    return Status(202, _described(entry))


@router.post("/challenges/{slug}/phases/{phase}/checks", response=Checked)
def check(
    request: HttpRequest, slug: Name, phase: Name, file: File[UploadedFile], score_column: Form[str] = ""
) -> Any:
    """Check a file without sending it in. This uses no quota."""
    predictions = intake.check(
        logged_in(request), find_phase(request, slug, phase), received(file, score_column)
    )
    return {"rows": len(predictions.score), "notices": predictions.notices}


@router.get("/challenges/{slug}/phases/{phase}/quota", response=QuotaLeft)
def get_quota(request: HttpRequest, slug: Name, phase: Name) -> Any:
    found = find_phase(request, slug, phase)
    return quota_of(access.require_team(request.user, found.challenge), found, timezone.now())


@router.get("/challenges/{slug}/phases/{phase}/submissions", response=History)
def list_submissions(request: HttpRequest, slug: Name, phase: Name) -> Any:
    """Your team's entries, newest first."""
    found = find_phase(request, slug, phase)
    team = access.require_participant(request.user, found.challenge).team
    entries = gate.entries_for(request.user).filter(phase=found, team=team)
    return {"submissions": [_described(entry) for entry in entries]}


@router.get("/submissions/{uuid:id}", response=Entry)
def get_submission(request: HttpRequest, id: UUID) -> Any:
    """`score` is null for as long as it may not be shown."""
    entry = find_entry(request, id)
    return _described(entry, to_organiser=access.organises(request.user, entry.validation.challenge))


@router.get("/submissions/{uuid:id}/file", openapi_extra=A_FILE)
def download_submission(request: HttpRequest, id: UUID) -> HttpResponseBase:
    entry = find_entry(request, id)
    return attachment(entry.file_hash, entry.file_name)
