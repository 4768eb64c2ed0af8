"""The public leaderboard."""

from datetime import datetime
from typing import Any

from django.contrib.auth.models import AnonymousUser
from django.core.paginator import Paginator
from django.db.models import F, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from challenge import access
from challenge.downloads import CSV, attachment_of
from challenge.models import Phase
from challenge.prepared import Prepared, Slot
from challenge.views.lookup import find_challenge, find_phase
from leaderboard import snapshots
from leaderboard.standings import public_rows
from scoring.inputs.writing import csv_bytes
from submissions import gate

CSV_LABELS = ("tie_group", "verdict", "is_reference", "is_baseline", "is_simulated", "submitted_at")


@require_safe
def standings(request: HttpRequest, slug: str) -> HttpResponse:
    """The board that a reader most likely wants: the final results, or else the latest round."""
    challenge = find_challenge(request, slug)
    phases = list(challenge.phases.all())
    if not phases:
        context = {"challenge": challenge, "title": "Leaderboard", "text": "This challenge has no phase yet."}
        return render(request, "challenge/page.html", context)
    shown = [phase for phase in phases if gate.shows_board(phase) and phase.state != "upcoming"]
    final = [phase for phase in shown if phase.kind == Phase.Kind.FINAL]
    return redirect((final or shown or phases[:1])[-1])


@require_safe
def leaderboard(request: HttpRequest, slug: str, phase: str) -> HttpResponse:
    found = find_phase(request, slug, phase)
    registration = access.registration_of(request.user, found.challenge)
    own_team = registration.team_id if registration else None
    context = _table(request, found, snapshots.current_version(found), own_team)
    context |= {"challenge": found.challenge, "phases": found.challenge.phases.all()}
    return render(request, "leaderboard/board.html", context)


@require_safe
@never_cache
def table(request: HttpRequest, slug: str, phase: str) -> HttpResponse:
    """What open pages poll. For a public challenge it takes one query, and no session.

    The page itself says which row to label as the reader's, since that only decorates what is public.
    """
    found: Any = _public_phase.first(slug, phase)
    if found is None:
        found = find_phase(request, slug, phase)
        version = snapshots.current_version(found)
    else:
        built_at: datetime | None = found.built_at
        version = snapshots.version_of(found, built_at)
    if request.GET.get("seen") == version:
        return HttpResponse(status=204)
    own = request.GET.get("own", "")
    own_team = int(own) if own.isdecimal() and len(own) < 20 else None
    return HttpResponse(
        render_to_string("leaderboard/standings.html", _table(request, found, version, own_team))
    )


@Prepared
def _public_phase(slug: Slot, phase: Slot) -> QuerySet[Phase]:
    phases = Phase.objects.filter(
        challenge__in=access.visible_to(AnonymousUser()).filter(slug=slug), slug=phase
    )
    return phases.annotate(built_at=F("board__built_at")).order_by()


def _table(request: HttpRequest, phase: Phase, version: str, own_team: int | None) -> dict[str, Any]:
    snapshot = snapshots.snapshot(phase, version)
    page = Paginator(snapshot.rows, snapshots.ROWS_A_PAGE).get_page(request.GET.get("page"))
    own_row = snapshot.row_of(own_team)
    return {
        "phase": phase,
        "address": request.resolver_match and request.resolver_match.kwargs,
        "version": version,
        "metric": snapshot.metric,
        "page": page,
        "table": snapshot.page(page.number, own_team) if snapshot.rows else "",
        "has_reference": snapshot.reference is not None,
        "own_team": own_team,
        "own_row": own_row,
        "own_page": own_row and snapshot.page_of(own_row["team_id"]),
    }


@require_safe
def download(request: HttpRequest, slug: str, phase: str) -> HttpResponse:
    found = find_phase(request, slug, phase)
    header = ["rank", "team", found.challenge.settings.metric_name, "ci_low", "ci_high", *CSV_LABELS]
    rows: list[Any] = public_rows(found)
    cells = ([row["rank"], row["team"], row["score"], *row["ci"], *map(row.get, CSV_LABELS)] for row in rows)
    return attachment_of(csv_bytes(header, cells), f"{slug}-{phase}-leaderboard.csv", CSV)
