"""The page on which a draft is checked and opened, and the job behind it."""

import json
from importlib.metadata import version

from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from challenge import access, opening, storage
from challenge.models import Challenge
from challenge.views.lookup import logged_in
from riskboard.wizard import topics
from riskboard.wizard.findings import findings_of
from riskboard.wizard.views import for_organisers
from scoring.errors import InputError
from scoring.progress import Progress
from submissions import jobs, leases
from submissions.basis import basis_of
from submissions.models import Job
from submissions.views.progress import is_poll, progress_of

KIND = "opening"
SOFTWARE = version("riskboard")


@for_organisers
def page(request: HttpRequest, slug: str) -> HttpResponse:
    """It shows the last review for as long as that holds. Opening never relies on one that is kept."""
    challenge = get_object_or_404(access.organised_by(request.user), slug=slug)
    job = challenge.jobs.filter(kind=KIND).first()
    if is_poll(request):
        return progress_of(request, job)
    if request.method == "POST":
        if challenge.is_draft:
            _start(
                request, challenge, "Opening the challenge", topics.decisions_in(request.POST).acknowledged
            )
        return redirect("opening-check", slug)
    if job is None or (job.result and job.result["of"] != _state(challenge)):
        job = _start(request, challenge, "The check", None)
    status = 422 if job.result.get("is_held_back") else 200
    response = render(
        request, "wizard/opening.html", {"opened": challenge, "job": job, **job.result}, status=status
    )
    if job.status == Job.Status.FAILED:
        job.delete()  # The next visit tries again.
    return response


@transaction.atomic
def _start(request: HttpRequest, challenge: Challenge, title: str, answers: list[str] | None) -> Job:
    challenge.jobs.filter(kind=KIND).exclude(status__in=Job.PENDING).delete()
    return jobs.start(KIND, challenge, title, logged_in(request), answers=answers)


def run(job: Job, progress: Progress) -> None:
    """With answers, even none, it tries to open the challenge first."""
    challenge, answers, is_held_back = job.challenge, job.arguments["answers"], False
    progress("Checking the sets and downloads", 0)
    if answers is not None:
        try:
            opening.open_challenge(challenge, job.requested_by, answers=answers)
        except InputError:
            is_held_back = True  # The review below shows why.
    state, review = _state(challenge), opening.review(challenge)
    review.answered.update(answers or ())
    leases.finish(job, result={**findings_of(review), "is_held_back": is_held_back, "of": state})


def _state(challenge: Challenge) -> str:
    """Differs whenever the review may."""
    facts = [
        SOFTWARE,
        challenge.is_draft,
        challenge.acknowledged,
        [(each.name, each.allow_few_events, basis_of(each)) for each in challenge.validation_sets.all()],
        [(each.validation_id, each.kind, each.state) for each in challenge.phases.all()],
        list(challenge.files.values_list("name", "file_hash", "id_column", "day_column")),
    ]
    return storage.digest(json.dumps(facts).encode())
