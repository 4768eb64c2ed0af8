"""The pages of the guided set-up."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST

from challenge.bundle.manifest import PhaseEntry
from challenge.models import SetUp
from challenge.views.lookup import logged_in
from riskboard.wizard import checking, topics
from riskboard.wizard.columns import DataForm
from riskboard.wizard.plan import CHECK, STEPS, Plan, UnfinishedError
from riskboard.wizard.step import StepForm
from scoring.errors import InputError
from scoring.inputs.table import Table
from submissions.models import Job
from submissions.views.progress import is_poll, progress_of

TITLES = {**{name: form.title for name, form in STEPS.items()}, CHECK: "Check"}
PREVIEW_ROWS, PREVIEW_COLUMNS = 5, 40


def for_organisers(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @wraps(view)
    def guarded(request: HttpRequest, **arguments: Any) -> HttpResponse:
        if not request.user.is_staff:
            raise Http404
        return view(request, **arguments)

    return never_cache(require_http_methods(["GET", "HEAD", "POST"])(login_required(guarded)))


@for_organisers
def start(request: HttpRequest) -> HttpResponse:
    user = logged_in(request)
    return _form_page(request, Plan(SetUp(owner=user)), DataForm, {"unfinished": user.set_ups.all()})


@for_organisers
def step(request: HttpRequest, pk: int, name: str) -> HttpResponse:
    if name == CHECK and is_poll(request):
        return progress_of(request, checking.last_job(logged_in(request), pk))
    if name == CHECK:
        return _check_page(request, pk)
    plan = Plan(get_object_or_404(logged_in(request).set_ups, pk=pk))
    if name not in STEPS:
        raise Http404
    try:
        plan.require_before(name)
    except UnfinishedError as unfinished:
        return redirect("setup-step", pk, unfinished.step)
    return _form_page(request, plan, STEPS[name], {})


@for_organisers
@require_POST
def discard(request: HttpRequest, pk: int) -> HttpResponse:
    get_object_or_404(logged_in(request).set_ups, pk=pk).delete()
    messages.success(request, "The set-up and its uploads are deleted.")
    return redirect("setup")


def _form_page(
    request: HttpRequest, plan: Plan, kind: type[StepForm], context: dict[str, Any]
) -> HttpResponse:
    if request.method != "POST":
        form = plan.form(kind)
    elif (form := kind(plan, request.POST, request.FILES)).is_valid():
        with transaction.atomic():
            is_finished = form.save()
            messages.warning(request, checking.stop_notice(plan.set_up))
            checking.cancel(plan.set_up)
        names = list(TITLES)
        return redirect("setup-step", plan.set_up.pk, names[names.index(kind.name) + is_finished])
    if kind.name in ("data", "columns"):
        context["previews"] = [_preview(table) for table in plan.tables]
    status = 422 if request.method == "POST" else 200
    return _page(request, plan, kind.name, {**context, "form": form}, status)


def _preview(table: Table) -> dict[str, Any]:
    rows = table.cells[:PREVIEW_ROWS, :PREVIEW_COLUMNS].tolist()
    return {"table": table, "header": table.header[:PREVIEW_COLUMNS], "rows": rows}


@transaction.atomic
def _check_page(request: HttpRequest, pk: int) -> HttpResponse:
    user = logged_in(request)
    set_up = user.set_ups.select_for_update().filter(pk=pk).first()  # Its job may be ending it just now.
    job = checking.last_job(user, pk)
    if set_up is None:
        if job is None:
            raise Http404
        return redirect("opening-check", job.challenge.slug)
    plan = Plan(set_up)
    if unanswered := next((name for name in STEPS if name not in plan.set_up.answers), None):
        return redirect("setup-step", pk, unanswered)
    if request.method == "POST":
        action = request.POST.get("action", "")
        action = action if action in checking.TITLES else "check"
        if action == "check":
            messages.warning(request, checking.stop_notice(set_up))
        checking.request(plan, action, topics.decisions_in(request.POST))
        return redirect("setup-step", pk, CHECK)
    job = job or checking.request(plan, "check")
    found = job.result
    if job.status == Job.Status.FAILED or "unfinished" in found:
        checking.cancel(plan.set_up)  # The next visit tries again.
    if "unfinished" in found:
        return redirect("setup-step", pk, found["unfinished"])
    if not found:
        page = _page(request, plan, CHECK, {"job": job}, 200, template="waiting")
        if job.is_pending:  # This page may reload at any moment, so the next shows its notices again.
            messages.get_messages(request).used = False  # type: ignore[union-attr]
        return page
    if error := found.get("error"):
        found["error"] = InputError(*error["problems"], source=error["source"])
    found["phases"] = [PhaseEntry(**phase) for phase in found.get("phases", ())]
    return _page(request, plan, CHECK, found, 422 if found["is_held_back"] else 200)


def _page(
    request: HttpRequest, plan: Plan, name: str, context: dict[str, Any], status: int, template: str = ""
) -> HttpResponse:
    names, answered = list(TITLES), plan.set_up.answers
    reach = next((place for place, each in enumerate(names) if each not in answered), len(names))
    place = names.index(name)
    context |= {
        "set_up": plan.set_up,
        "step": name,
        "step_title": TITLES[name],
        "previous": names[place - 1] if place else None,
        "steps": [(each, TITLES[each], bool(answered) and at <= reach) for at, each in enumerate(names)],
    }
    return render(request, f"wizard/{template or name}.html", context, status=status)
