"""The pages of the guided set-up."""

from collections.abc import Callable
from dataclasses import asdict, replace
from functools import wraps
from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST

from challenge import audit
from challenge.bundle.contents import contents_of
from challenge.models import SetUp
from challenge.views.lookup import logged_in
from riskboard.bundles.importing import import_bundle
from riskboard.wizard import assembly, topics
from riskboard.wizard.columns import DataForm
from riskboard.wizard.plan import CHECK, STEPS, Plan, UnfinishedError
from riskboard.wizard.split import SplitForm
from riskboard.wizard.step import StepForm
from scoring.errors import InputError
from scoring.inputs.table import Table
from scoring.preparation.splitting import TRAINING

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
    plan = Plan(get_object_or_404(logged_in(request).set_ups, pk=pk))
    if name not in TITLES:
        raise Http404
    try:
        plan.require_before(name)
    except UnfinishedError as unfinished:
        return redirect("setup-step", pk, unfinished.step)
    return _check_page(request, plan) if name == CHECK else _form_page(request, plan, STEPS[name], {})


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
        names = list(TITLES)
        return redirect("setup-step", plan.set_up.pk, names[names.index(kind.name) + is_finished])
    if kind.name in ("data", "columns"):
        context["previews"] = [_preview(table) for table in plan.tables]
    status = 422 if request.method == "POST" else 200
    return _page(request, plan, kind.name, {**context, "form": form}, status)


def _preview(table: Table) -> dict[str, Any]:
    rows = table.cells[:PREVIEW_ROWS, :PREVIEW_COLUMNS].tolist()
    return {"table": table, "header": table.header[:PREVIEW_COLUMNS], "rows": rows}


def _check_page(request: HttpRequest, plan: Plan) -> HttpResponse:
    if request.method == "POST":
        plan.remember(CHECK, asdict(topics.decisions_in(request.POST)))
    decisions = assembly.Decisions(**plan.set_up.answers.get(CHECK, {}))
    action = request.POST.get("action")
    context: dict[str, Any] = {"decisions": decisions, "columns": assembly.withholdable(plan)}
    try:
        release = assembly.release_of(plan, decisions)
        contents = contents_of(assembly.bundle_of(plan, release, decisions))
        review = contents.review()
        if (action == "open" and review.can_open) or (action == "draft" and not review.faults):
            # An answer to a question that no longer arises must not answer a later one.
            asked = {question.key for question in review.questions}
            decisions = replace(decisions, acknowledged=sorted(asked.intersection(decisions.acknowledged)))
            bundle = assembly.bundle_of(plan, release, decisions, draft=action == "draft")
            challenge = import_bundle(bundle, logged_in(request))
            audit.record(challenge, request.user, "Split the patients", plan.answer(SplitForm).account())
            plan.set_up.delete()
            return redirect("opening-check", challenge.slug)
        training = release.outcomes.get(TRAINING)
        context |= {
            "review": review,
            "faults": topics.other_faults(review),
            "topics": topics.topics_of(review, context["columns"], release.downloads),
            "contents": contents,
            "notices": release.notices,
            "training": training
            and {
                "rows": len(training),
                "patients": len(set(training.ids if training.patient is None else training.patient)),
                "events": int(training.event.sum()),
            },
        }
    except InputError as error:
        context["error"] = error
    context["is_held_back"] = action in ("open", "draft")
    return _page(request, plan, CHECK, context, 422 if context["is_held_back"] else 200)


def _page(request: HttpRequest, plan: Plan, name: str, context: dict[str, Any], status: int) -> HttpResponse:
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
    return render(request, f"wizard/{name}.html", context, status=status)
