"""Finding what an address names, and the status that goes with a refusal."""

from typing import cast

from django.contrib.auth.models import AnonymousUser, User
from django.db.models import QuerySet
from django.http import Http404, HttpRequest

from challenge import access
from challenge.errors import ConflictError, NotAllowedError, OverQuotaError
from challenge.models import Challenge, Phase
from challenge.prepared import Prepared, Slot
from scoring.errors import InputError, TooLargeError

STATUSES = {NotAllowedError: 403, ConflictError: 409, TooLargeError: 413, OverQuotaError: 429}


class MissingError(Http404):
    """A 404 whose text the API passes on."""


def find_challenge(request: HttpRequest, slug: str) -> Challenge:
    try:
        return _public.first(slug) or access.visible_to(request.user).get(slug=slug)
    except Challenge.DoesNotExist:
        raise MissingError("There is no challenge of that short name, or it is not yours to see.") from None


def find_phase(request: HttpRequest, slug: str, phase: str) -> Phase:
    challenge = find_challenge(request, slug)
    try:
        found = _phase.get(challenge.pk, phase)
    except Phase.DoesNotExist:
        known = ", ".join(challenge.phases.values_list("slug", flat=True))
        raise MissingError(f"The challenge has no such phase. Its phases are: {known}.") from None
    found.challenge = found.validation.challenge = challenge
    return found


@Prepared
def _public(slug: Slot) -> QuerySet[Challenge]:
    return access.visible_to(AnonymousUser()).filter(slug=slug)


@Prepared
def _phase(challenge: Slot, slug: Slot) -> QuerySet[Phase]:
    return Phase.objects.select_related("validation").filter(challenge=challenge, slug=slug)


def logged_in(request: HttpRequest) -> User:
    """The user of a view that requires a log-in."""
    return cast(User, request.user)


def status_of(error: InputError | None) -> int:
    if error is None:
        return 200
    return next((status for kind, status in STATUSES.items() if isinstance(error, kind)), 422)
