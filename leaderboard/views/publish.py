"""The organiser's page: preview, publish, and what follows."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.text import slugify
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_safe

from challenge import access, phases
from challenge.models import Challenge, Phase
from challenge.review import UnansweredError
from challenge.views.lookup import logged_in, status_of
from leaderboard.forms import Form, FurtherForm, InviteForm, LateForm, ReportForm
from leaderboard.models import Preview
from leaderboard.publication import afterwards, contents, handouts, obstacles, publishing, releases, scope
from leaderboard.publication.options import Options, last_published
from scoring.errors import InputError
from scoring.inputs.outcomes import read_outcomes_table
from submissions.models import Job
from submissions.uploads import received
from submissions.views.progress import progress_of

Forms = dict[str, Form]
Action = Callable[[HttpRequest, Challenge, Forms], str]
"""Does what a button asks, and returns what to tell the organiser. A form that it binds is shown again."""


@login_required
@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def publish(request: HttpRequest, slug: str) -> HttpResponse:
    challenge = get_object_or_404(access.organised_by(request.user), slug=slug)
    forms: Forms = {
        "report": ReportForm(challenge),
        "further": FurtherForm(challenge),
        "late": LateForm(challenge),
    }
    error = None
    if request.method == "POST":
        if (action := ACTIONS.get(request.POST.get("action", ""))) is None:
            raise Http404
        try:
            if news := action(request, challenge, forms):
                messages.success(request, news)
            return redirect("publish", slug)
        except InputError as refusal:
            error = refusal
    context = {
        "forms": forms,
        "error": error,
        "asks": isinstance(error, UnansweredError),
        **_state(challenge),
    }
    return render(request, "leaderboard/publish/page.html", context, status=status_of(error))


@login_required
@never_cache
@require_safe
def progress(request: HttpRequest, slug: str) -> HttpResponse:
    challenge = get_object_or_404(access.organised_by(request.user), slug=slug)
    return progress_of(request, _job(challenge))


def _job(challenge: Challenge) -> Job | None:
    own = challenge.jobs.filter(kind__in=("preview", "publish"))
    return own.filter(status__in=Job.PENDING).last() or own.first()


def _state(challenge: Challenge) -> dict[str, Any]:
    versions = list(challenge.publications.all())
    preview = Preview.objects.filter(challenge=challenge).first()
    every_phase = scope.phases_of(challenge)
    state: dict[str, Any] = {
        "challenge": challenge,
        "job": _job(challenge),
        "versions": versions,
        "preview": preview,
        "open_phases": [phase for phase in every_phase if phase.state == "open"],
        "has_no_final": all(phase.kind != Phase.Kind.FINAL for phase in every_phase),
    }
    if not any(phase.has_live_board or phase.kind == Phase.Kind.FINAL for phase in every_phase):
        return state | {"obstacles": obstacles.to_publication(challenge)}
    found = contents.read(challenge, last_published(challenge))
    state |= {"obstacles": list(obstacles.among(found)), "excluded": found.excluded}
    if preview:
        options = Options.model_validate(preview.options)
        previewed = contents.read(challenge, options, preview=True, reusing=found)
        state["preview_is_old"] = bool(previewed.changes_since(preview.facts))
    if versions:
        counted = {each.entry.team_id for _, entries in found.sets for each in entries}
        state |= {
            "newest": versions[0],
            "changes": found.changes_since(versions[0].facts),
            "held_back_by": releases.held_back_by(versions[0]),
            "consenting": len(handouts.consenting(versions[0]) & counted),
            "further": [
                (phase, InviteForm(challenge, prefix=phase.slug) if not phase.has_ended else None)
                for phase in every_phase
                if phase.kind == Phase.Kind.FURTHER
            ],
            "late": [p for p in every_phase if p.kind == Phase.Kind.LATE and not p.has_ended],
        }
    return state


def _valid(form: Form) -> dict[str, Any]:
    if not form.is_valid():
        raise InputError(*(f"{field.label}: {problem}" for field in form for problem in field.errors))
    return form.cleaned_data


def _report(request: HttpRequest, challenge: Challenge, forms: Forms) -> str:
    forms["report"] = form = ReportForm(challenge, request.POST)
    note = _valid(form)["note"]
    if request.POST["action"] == "preview":
        publishing.request_preview(challenge, logged_in(request), form.options())
    else:
        publishing.request(challenge, logged_in(request), note=note, options=form.options())
    return ""


def _close(request: HttpRequest, challenge: Challenge, forms: Forms) -> str:
    phase = _phase(request, challenge)
    _require_tick(request)
    phases.close(phase, request.user)
    return f"The phase “{phase}” is closed."


def _further(request: HttpRequest, challenge: Challenge, forms: Forms) -> str:
    forms["further"] = form = FurtherForm(challenge, request.POST, request.FILES)
    given = _valid(form)
    files = {name: (file.read(), file.name) for name in ("outcomes", "features") if (file := given[name])}
    phase = afterwards.add_further_validation(
        challenge,
        slugify(given["title"])[:50] or f"further-{challenge.validation_sets.count()}",
        files["outcomes"],
        logged_in(request),
        title=given["title"],
        months=given.get("months", ""),
        closes=given["closes"],
        teams=list(given["teams"]),
        features=files.get("features"),
        reference=received(given["reference"]) if given["reference"] else None,
        acknowledge=given["acknowledge"],
    )
    table = read_outcomes_table(*files["outcomes"], challenge.outcome_columns)
    for notice in table.notices:
        messages.warning(request, f"{table.source}: {notice}")
    return f"“{phase}” is open to the invited teams. Once it has closed, publish a new version."


def _invite(request: HttpRequest, challenge: Challenge, forms: Forms) -> str:
    phase = _phase(request, challenge)
    teams = _valid(InviteForm(challenge, request.POST, prefix=phase.slug))["teams"]
    afterwards.invite(phase, list(teams), logged_in(request))
    return "Those teams are invited."


def _late(request: HttpRequest, challenge: Challenge, forms: Forms) -> str:
    forms["late"] = form = LateForm(challenge, request.POST)
    afterwards.open_late_phase(challenge, logged_in(request), closes=_valid(form)["closes"])
    return "Late entries are open. Once they have closed, publish a new version."


def _release(request: HttpRequest, challenge: Challenge, forms: Forms) -> str:
    publication = challenge.publications.first()
    if publication is None or request.POST.get("version") != str(publication.version):
        raise InputError("Only the newest version can be released. Look at it first.")
    _require_tick(request)
    is_exact = request.POST["action"] == "release-exact"
    (releases.release_exact if is_exact else releases.release_predictions)(publication, logged_in(request))
    return f"The {'exact report and the outcomes' if is_exact else 'predictions'} are released."


def _phase(request: HttpRequest, challenge: Challenge) -> Phase:
    for phase in challenge.phases.all():
        if phase.slug == request.POST.get("phase"):
            return phase
    raise Http404


def _require_tick(request: HttpRequest) -> None:
    if not request.POST.get("sure"):
        raise InputError("Tick the box to confirm.")


ACTIONS: dict[str, Action] = {
    "preview": _report,
    "publish": _report,
    "close": _close,
    "further": _further,
    "invite": _invite,
    "late": _late,
    "release-exact": _release,
    "release-predictions": _release,
}
