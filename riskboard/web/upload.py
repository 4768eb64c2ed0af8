"""The page on which a team checks and sends its predictions."""

from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_safe

from challenge import access, storage
from challenge.errors import NotAllowedError
from challenge.models import DataFile, Phase
from challenge.views.joining import form_page
from challenge.views.lookup import find_challenge, find_phase, logged_in, status_of
from challenge.views.steps import Step, current_phase, step_to_team
from riskboard.web import entries, kept_file
from riskboard.web.snippets import snippets
from scoring.errors import AmbiguousColumnError, InputError
from scoring.inputs.limits import MAX_BYTES
from scoring.outcome_types import OUTCOME_TYPES
from submissions import intake, uploads
from submissions.models import Submission
from submissions.quota import quota_of


@require_safe
def submit(request: HttpRequest, slug: str) -> HttpResponse:
    challenge = find_challenge(request, slug)
    if phase := current_phase(list(challenge.phases.all())):
        return redirect("upload", slug, phase.slug)
    context = {"challenge": challenge, "title": "Submit", "text": "This challenge has no phase yet."}
    return render(request, "challenge/page.html", context)


@form_page
def upload(request: HttpRequest, slug: str, phase: str) -> HttpResponse:
    if request.method == "POST":
        return _receive(request, slug, phase)
    return _show(request, find_phase(request, slug, phase))


@login_required
def _receive(request: HttpRequest, slug: str, phase_slug: str) -> HttpResponse:
    phase, user, sent = find_phase(request, slug, phase_slug), logged_in(request), None
    try:
        sent = _file_of(request)
        if "check" in request.POST:
            predictions = intake.check(user, phase, sent)
            return _show(request, phase, checked=predictions, name=sent.name, kept=kept_file.fields(sent))
        return redirect(_enter(request, user, phase, sent))
    except AmbiguousColumnError as error:
        return _show(request, phase, error, kept=sent and kept_file.fields(sent), candidates=error.candidates)
    except InputError as error:
        return _show(request, phase, error)


def _file_of(request: HttpRequest) -> intake.Upload:
    column = request.POST.get("score_column", "")
    if files := request.FILES.getlist("file"):
        return uploads.received(files[0], column)
    return kept_file.read(request.POST, column)


def _enter(request: HttpRequest, user: User, phase: Phase, sent: intake.Upload) -> Submission:
    """Sending the team's latest file again costs nothing, whether by a double click or a reload.

    The key comes from the file and the entry before it, not from the page: so going back to an old page to
    send an earlier file again does make a new entry, which matters where the last file counts.
    """
    latest = (
        access.require_team(user, phase.challenge).submissions.filter(phase=phase).order_by("number").last()
    )
    file_hash = storage.digest(sent.data)
    if (
        latest
        and (latest.file_hash, latest.score_column) == (file_hash, sent.score_column)
        and latest.status != Submission.Status.FAILED
        and not latest.excluded_because
    ):
        messages.info(request, "This file is already your team's latest entry, so it has not used another.")
        return latest
    key = storage.digest(f"{latest and latest.pk} {file_hash} {sent.score_column}".encode())
    return intake.submit(user, phase, sent, idempotency_key=f"page-{key}")


def _show(
    request: HttpRequest, phase: Phase, error: InputError | None = None, **outcome: Any
) -> HttpResponse:
    challenge, settings = phase.challenge, phase.validation.settings
    kind = OUTCOME_TYPES[settings.type]
    templates = list(challenge.files.filter(role=DataFile.Role.TEMPLATE))
    context = {
        "challenge": challenge,
        "phase": phase,
        "phases": challenge.phases.all(),
        "error": error,
        "direction": kind.direction(settings),
        "id_column": challenge.outcome_columns.id,
        "score_columns": kind.template_columns(settings),
        "templates": [file for file in templates if phase.validation.name in file.name] or templates,
        "max_bytes": MAX_BYTES,
        "snippets": snippets(request.build_absolute_uri("/").rstrip("/"), phase),
        **_standing_of_team(request, phase),
        **entries.history_context(request, phase),
        **outcome,
    }
    return render(request, "web/upload.html", context, status=status_of(error))


def _standing_of_team(request: HttpRequest, phase: Phase) -> dict[str, Any]:
    """The quota if this reader may send a file now; otherwise, why not."""
    now = timezone.now()
    try:
        team = access.require_team(request.user, phase.challenge)
        intake.require_open(team, phase, now)
    except NotAllowedError as refusal:
        return {"step": step_to_team(request, phase.challenge) or Step(str(refusal))}
    return {"quota": quota_of(team, phase, now)}
