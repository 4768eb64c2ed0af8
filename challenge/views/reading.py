"""The front page, and what a challenge says of itself."""

from django.core.paginator import Paginator
from django.db.models import Exists, OuterRef
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils import timezone
from django.views.decorators.http import require_safe

from challenge import access
from challenge.models import Phase
from challenge.views.joining import remembered_invitation
from challenge.views.lookup import find_challenge
from challenge.views.steps import current_phase, next_step
from scoring.outcome_types import OUTCOME_TYPES

CHALLENGES_A_PAGE = 30


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    challenges = access.visible_to(request.user).defer("description", "variables").prefetch_related("phases")
    to_come = Phase.objects.filter(challenge=OuterRef("pk"), published_at=None).exclude(
        closes__lt=timezone.now()
    )
    running_first = challenges.order_by(Exists(to_come).desc(), "-created_at")
    page = Paginator(running_first, CHALLENGES_A_PAGE).get_page(request.GET.get("page"))
    context = {
        "page": page,
        "listed": [(challenge, current_phase(list(challenge.phases.all()))) for challenge in page],
        "invitation": remembered_invitation(request),
    }
    return render(request, "challenge/home.html", context)


@require_safe
def overview(request: HttpRequest, slug: str) -> HttpResponse:
    challenge = find_challenge(request, slug)
    phases = list(challenge.phases.select_related("validation"))
    settings = challenge.settings
    context = {
        "challenge": challenge,
        "phases": phases,
        "step": next_step(request, challenge, phases),
        "metric": challenge.metric,
        "direction": OUTCOME_TYPES[settings.type].direction(settings),
        "months": settings.month_grid if settings.type == "survival" else None,
        "resamples": settings.bootstraps,
        "has_ladder": any(phase.has_live_board and not phase.shows_exact_scores for phase in phases),
        "has_sealed_phase": any(phase.is_sealed for phase in phases),
    }
    return render(request, "challenge/overview.html", context)


@require_safe
def page(request: HttpRequest, slug: str, page: str) -> HttpResponse:
    challenge = find_challenge(request, slug)
    found = get_object_or_404(challenge.pages, slug=page)
    return render(
        request, "challenge/page.html", {"challenge": challenge, "title": found.title, "text": found.text}
    )


@require_safe
def terms(request: HttpRequest, slug: str) -> HttpResponse:
    challenge = find_challenge(request, slug)
    found = challenge.current_terms()
    if found is None:
        raise Http404
    return render(
        request, "challenge/page.html", {"challenge": challenge, "title": found, "text": found.text}
    )
