"""What a page that waits for a job is told when it polls."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django_htmx.http import HttpResponseClientRefresh

from submissions.models import Job


def is_poll(request: HttpRequest) -> bool:
    return "HX-Request" in request.headers


def progress_of(request: HttpRequest, job: Job | None) -> HttpResponse:
    """How far it has got. Once there is nothing to wait for, the page reloads."""
    if job is None or not job.is_pending:
        return HttpResponseClientRefresh()
    return render(request, "submissions/progress.html", {"job": job})
