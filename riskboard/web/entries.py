"""What became of a team's entries, and where they put it on the leaderboard."""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from challenge import access, storage
from challenge.models import Phase
from challenge.views.lookup import find_phase
from leaderboard import snapshots
from leaderboard.models.board import Row
from reporting.formatting import estimate
from submissions import gate
from submissions.models import Submission
from submissions.views.lookup import find_entry
from submissions.views.write_up import form_context

ENTRIES_A_PAGE = 25


@dataclass(frozen=True)
class Result:
    entry: Submission
    feedback: gate.Feedback
    standing: Row | None
    """Its row, if it is the entry that the leaderboard shows."""

    @property
    def is_pending(self) -> bool:
        return self.feedback.status in ("queued", "scoring")

    @property
    def figures(self) -> str:
        return "" if self.feedback.score is None else estimate(self.feedback.score, self.feedback.ci)


def _result(entry: Submission, board: snapshots.Snapshot | None) -> Result:
    feedback = gate.feedback(entry)
    row = board.row_of(entry.team_id) if board else None
    sent_at = entry.created_at.isoformat(timespec="seconds")
    is_shown = row is not None and (row["submitted_at"], row["score"]) == (sent_at, feedback.score)
    return Result(entry, feedback, row if is_shown else None)


def _own_team(request: HttpRequest, entry: Submission) -> int | None:
    registration = access.registration_of(request.user, entry.validation.challenge)
    return registration.team_id if registration else None


@require_safe
@login_required
def submission(request: HttpRequest, pk: UUID) -> HttpResponse:
    entry = find_entry(request, pk)
    challenge = entry.validation.challenge
    context = _result_context(request, entry)
    context |= {"challenge": challenge, "tab_path": reverse("submit", args=[challenge.slug])}
    if entry.phase and not entry.phase.has_live_board and context["is_own"]:
        context |= form_context(entry.team)
    return render(request, "web/submission.html", context)


@require_safe
@never_cache
def submission_result(request: HttpRequest, pk: UUID) -> HttpResponse:
    entry = find_entry(request, pk)
    if request.GET.get("seen") == gate.feedback(entry).status:
        return HttpResponse(status=204)
    return HttpResponse(render_to_string("web/result.html", _result_context(request, entry)))


def _result_context(request: HttpRequest, entry: Submission) -> dict[str, Any]:
    board = snapshots.latest(entry.phase) if entry.phase else None
    result, own_team = _result(entry, board), _own_team(request, entry)
    context = {
        "entry": entry,
        "result": result,
        "metric": entry.validation.challenge.metric,
        "is_own": own_team == entry.team_id,
    }
    if board and board.row_of(entry.team_id) and not result.is_pending:
        context |= {
            "table": board.around(entry.team_id, own_team),
            "board_page": board.page_of(entry.team_id),
        }
    return context


@require_safe
@never_cache
def history(request: HttpRequest, slug: str, phase: str) -> HttpResponse:
    context = history_context(request, find_phase(request, slug, phase))
    if not context:
        raise Http404
    if request.GET.get("seen") == context["history_version"]:
        return HttpResponse(status=204)
    return HttpResponse(render_to_string("web/history.html", context))


def history_context(request: HttpRequest, phase: Phase) -> dict[str, Any]:
    """Empty for a reader who has no team."""
    registration = access.registration_of(request.user, phase.challenge)
    if registration is None or registration.team_id is None:
        return {}
    entries = gate.entries_for(request.user).filter(team=registration.team_id, phase=phase)
    page = Paginator(entries.order_by("-number"), ENTRIES_A_PAGE).get_page(request.GET.get("page"))
    listed = list(page)
    board = snapshots.latest(phase)
    results = [_result(entry, board) for entry in listed]
    statuses = [(result.entry.number, result.feedback.status) for result in results]
    return {
        "phase": phase,
        "page": page,
        "results": results,
        "metric": phase.challenge.metric,
        "is_pending": any(result.is_pending for result in results),
        "history_version": storage.digest(repr(statuses).encode())[:16],
    }
