"""Refusing a request by its stated length, before the CSRF check or a view reads its body."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

from riskboard.web.errors import refusal
from scoring.inputs.limits import MAX_BYTES

FORM_OVERHEAD = 3_000_000
ORGANISERS_LIMIT = 1_000_000_000
ORGANISERS_PATHS = ("/organise/", "/admin/")


def body_limit(respond: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    def middleware(request: HttpRequest) -> HttpResponse:
        if "HTTP_TRANSFER_ENCODING" in request.META and request.method in ("POST", "PUT", "PATCH"):
            # Django would take a chunked body for an empty one.
            return refusal(request, 411, "Send the request with a Content-Length header, not in chunks.")
        length = request.META.get("CONTENT_LENGTH") or ""
        if not str(length).isdecimal() or int(length) <= MAX_BYTES + FORM_OVERHEAD:
            return respond(request)
        is_organiser = request.path.startswith(ORGANISERS_PATHS) and request.user.is_staff
        if is_organiser and int(length) <= ORGANISERS_LIMIT:
            return respond(request)
        detail = (
            f"An upload can be at most {(ORGANISERS_LIMIT if is_organiser else MAX_BYTES) // 10**6:,} MB."
        )
        return refusal(request, 413, detail)

    return middleware
