"""A challenge's data, for those who have accepted its terms."""

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from challenge.downloads import attachment
from challenge.models import Challenge
from challenge.views.lookup import find_challenge
from challenge.views.steps import Step, next_step, step_to_data


@require_safe
def data(request: HttpRequest, slug: str) -> HttpResponse:
    challenge = find_challenge(request, slug)
    return _list(request, challenge, step_to_data(request, challenge))


@require_safe
@login_required
def download(request: HttpRequest, slug: str, pk: int) -> HttpResponseBase:
    challenge = find_challenge(request, slug)
    file = get_object_or_404(challenge.files, pk=pk)
    if barrier := step_to_data(request, challenge):
        return _list(request, challenge, barrier, status=403)
    return attachment(file.file_hash, file.name)


def _list(
    request: HttpRequest, challenge: Challenge, barrier: Step | None, status: int = 200
) -> HttpResponse:
    context = {
        "challenge": challenge,
        "files": challenge.files.all(),
        "may_download": barrier is None,
        "step": barrier or next_step(request, challenge, list(challenge.phases.all())),
    }
    return render(request, "challenge/data.html", context, status=status)
