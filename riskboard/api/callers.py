"""Who is calling, and whether they are calling too often."""

import threading
from time import monotonic

from allauth.core.internal.httpkit import get_client_ip
from django.conf import settings
from django.contrib.auth.models import AnonymousUser
from django.core.cache.backends.locmem import LocMemCache
from django.http import HttpRequest
from ninja.errors import Throttled
from ninja.security import HttpBearer

from challenge import access
from riskboard.models import Token

BURST_SECONDS = 5
# In this process's memory: a limit that wrote to the database would be the load that it guards against.
_allowances = LocMemCache("api-allowances", {"OPTIONS": {"MAX_ENTRIES": 10_000}})
_lock = threading.Lock()


class Bearer(HttpBearer):
    """A token is required. Session cookies never count, so no other site can call on a visitor's behalf."""

    def __call__(self, request: HttpRequest) -> access.Visitor | None:
        token: Token | None = super().__call__(request)
        _spend(f"token-{token.pk}" if token else f"address-{get_client_ip(request)}")
        request.user = token.user if token else AnonymousUser()
        return token.user if token else None

    def authenticate(self, request: HttpRequest, token: str) -> Token | None:
        return Token.find(token)


class BearerIfAny(Bearer):
    """A token is optional, but a wrong one is refused."""

    def __call__(self, request: HttpRequest) -> access.Visitor | None:
        return super().__call__(request) or (None if "Authorization" in request.headers else AnonymousUser())


def _spend(caller: str) -> None:
    """A token bucket: it refills at the stated rate, and holds a few seconds' worth."""
    rate = settings.API_REQUESTS_PER_SECOND
    with _lock:
        now = monotonic()
        left, then = _allowances.get(caller, (rate * BURST_SECONDS, now))
        left = min(left + (now - then) * rate, rate * BURST_SECONDS)
        if left < 1:
            raise Throttled(wait=1)
        _allowances.set(caller, (left - 1, now), BURST_SECONDS)
