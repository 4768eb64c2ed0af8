"""Finding what an address names, and the status that goes with a refusal."""

from typing import cast

from django.contrib.auth.models import User
from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from challenge import access
from challenge.errors import ConflictError, NotAllowedError, OverQuotaError
from challenge.models import Challenge, Phase
from scoring.errors import InputError, TooLargeError

STATUSES = {NotAllowedError: 403, ConflictError: 409, TooLargeError: 413, OverQuotaError: 429}


def find_challenge(request: HttpRequest, slug: str) -> Challenge:
    return get_object_or_404(access.visible_to(request.user), slug=slug)


def find_phase(request: HttpRequest, slug: str, phase: str) -> Phase:
    challenge = find_challenge(request, slug)
    found = get_object_or_404(challenge.phases.select_related("validation"), slug=phase)
    found.validation.challenge = challenge
    return found


def logged_in(request: HttpRequest) -> User:
    """The user of a view that requires a log-in."""
    return cast(User, request.user)


def status_of(error: InputError | None) -> int:
    if error is None:
        return 200
    return next((status for kind, status in STATUSES.items() if isinstance(error, kind)), 422)
