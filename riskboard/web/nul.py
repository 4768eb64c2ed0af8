"""Refusing the NUL character at the door: PostgreSQL can neither store it nor search for it."""

from typing import Any

from django.http import HttpRequest, HttpResponse, QueryDict
from django.utils.deprecation import MiddlewareMixin

from riskboard.web.errors import refusal


class RefuseNul(MiddlewareMixin):
    def process_view(self, request: HttpRequest, *_: Any) -> HttpResponse | None:
        # The API checks its own fields, and reads no body before it knows the caller.
        form = QueryDict() if request.path.startswith("/api/") else request.POST
        typed = [text for fields in (request.GET, form) for _, texts in fields.lists() for text in texts]
        if "\0" in request.path:
            return refusal(request, 404, "No address holds a NUL character.")
        if any("\0" in text for text in typed):
            return refusal(request, 400, "Text cannot hold a NUL character.")
        return None
