"""One challenge at a glance, for its organisers."""

from collections.abc import Iterator, Sequence

from django.db.models import Count, Model, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.views.decorators.http import require_safe

from challenge import access
from challenge.models import (
    Announcement,
    AuditEvent,
    Challenge,
    DataFile,
    Page,
    Phase,
    Registration,
    Team,
    Terms,
    ValidationSet,
)
from reporting.formatting import counted
from riskboard.admin.display import address, list_address
from riskboard.admin.likeness import last_comparison
from riskboard.admin.queue import QueueState, open_failures
from riskboard.admin.site import site
from submissions.models import Baseline, Job, Likeness, Submission

SECTIONS: dict[str, dict[type[Model], str]] = {
    "What participants see": {
        Page: "Background and rules, in Markdown",
        Announcement: "News on the front page",
        Terms: "What they accept before any download",
        DataFile: "Training data, templates and other files",
    },
    "People and entries": {
        Registration: "Approve or decline",
        Team: "Members, write-ups and disqualification",
        Submission: "Every entry, with its full scores",
        Likeness: "Teams that may have shared a model",
    },
    "Scoring": {
        Phase: "Deadlines and quotas",
        ValidationSet: "Hidden outcomes, corrections and your own models",
        Baseline: "Models to fit, and risk calculators",
        Job: "Workers, failures and long jobs",
        AuditEvent: "Who did what, and when",
    },
}


@site.admin_view
@require_safe
def manage(request: HttpRequest, slug: str) -> HttpResponse:
    challenge = get_object_or_404(access.organised_by(request.user), slug=slug)
    queue = QueueState(Challenge.objects.filter(pk=challenge.pk))
    phases = list(challenge.phases.annotate(entries=Count("submissions__phase")).order_by("opens", "pk"))
    people = challenge.registrations.aggregate(
        approved=Count("pk", filter=Q(status=Registration.Status.APPROVED)),
        waiting=Count("pk", filter=Q(status=Registration.Status.PENDING)),
    )
    teams = challenge.teams.filter(kind=Team.Kind.TEAM).count()
    entries = sum(phase.entries for phase in phases)
    context = {
        "challenge": challenge,
        "is_dashboard": True,
        "phases": phases,
        "totals": f"{counted(people['approved'], 'participant')}, {counted(teams, 'team')} "
        f"and {entries:,} {'entry' if entries == 1 else 'entries'}",
        "attention": list(_attention(challenge, phases, queue, people["waiting"])),
        "facts": queue.facts(challenge),
        "sections": {
            heading: [
                (site.get_model_admin(model), list_address(model, challenge), note)
                for model, note in models.items()
            ]
            for heading, models in SECTIONS.items()
        },
    }
    return render(request, "organise/dashboard.html", context)


def _attention(
    challenge: Challenge, phases: Sequence[Phase], queue: QueueState, waiting: int
) -> Iterator[tuple[str, str, str]]:
    """What is the matter, what to do, and where."""
    if challenge.is_draft:
        where = reverse("opening-check", args=[challenge.slug])
        yield "This is a draft: only its organisers can see it.", "Check and open it", where
    if waiting:
        where = list_address(Registration, challenge, status__exact=Registration.Status.PENDING)
        yield f"Waiting for approval: {counted(waiting, 'participant')}.", "Decide", where
    if not queue.workers.get(Submission.queue):
        matter = "No worker is running. Entries are kept, but not scored: tell the site's administrator."
        yield matter, "See the queue", list_address(Job, challenge)
    if queue.failed:
        where = list_address(Submission, challenge, state="failed")
        yield f"Entries that could not be scored: {queue.failed:,}.", "Retry or exclude them", where
    for job in open_failures(challenge)[:5]:
        yield f"The job “{job}” failed.", "See why", address(job)
    references = Submission.objects.filter(
        team__in=challenge.teams.filter(kind=Team.Kind.REFERENCE), excluded_because=""
    )
    for validation in challenge.validation_sets.exclude(pk__in=references.values("validation")):
        yield f"The set {validation} has no reference model.", "Set one", address(validation, "reference")
    yield from _likeness(challenge)
    is_over = any(phase.is_sealed and phase.state == "closed" for phase in phases)
    if is_over or (
        phases and all(phase.has_ended for phase in phases) and not challenge.publications.exists()
    ):
        where = reverse("publish", args=[challenge.slug])
        yield "A phase has closed, and its results are not published.", "Preview and publish", where


def _likeness(challenge: Challenge) -> Iterator[tuple[str, str, str]]:
    pairs = Likeness.objects.filter(later__validation__challenge=challenge)
    for entry in ("earlier", "later"):
        pairs = pairs.filter(**{f"{entry}__excluded_because": "", f"{entry}__team__disqualified_because": ""})
    if count := pairs.count():
        matter = f"{counted(count, 'pair')} of teams sent near-identical predictions."
        yield matter, "Look at them", list_address(Likeness, challenge)
    entries = Submission.objects.filter(phase__challenge=challenge)
    if last := last_comparison(challenge):
        entries = entries.filter(created_at__gt=last.created_at)
    if entries.exists():
        matter = "New entries have not been compared for near-identical predictions."
        yield matter, "Compare them", list_address(Likeness, challenge, "add")
