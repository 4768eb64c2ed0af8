"""Refusing a request by its stated length, before the CSRF check or a view reads its body."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse, JsonResponse

from riskboard.web.errors import error_page
from scoring.inputs.limits import MAX_BYTES

FORM_OVERHEAD = 3_000_000
ORGANISERS_LIMIT = 1_000_000_000
ORGANISERS_PATHS = ("/organise/", "/admin/")


def body_limit(respond: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    def middleware(request: HttpRequest) -> HttpResponse:
        length = request.META.get("CONTENT_LENGTH") or ""
        if not str(length).isdecimal() or int(length) <= MAX_BYTES + FORM_OVERHEAD:
            return respond(request)
        is_organiser = request.path.startswith(ORGANISERS_PATHS) and request.user.is_staff
        if is_organiser and int(length) <= ORGANISERS_LIMIT:
            return respond(request)
        detail = (
            f"An upload can be at most {(ORGANISERS_LIMIT if is_organiser else MAX_BYTES) // 10**6:,} MB."
        )
        if request.path.startswith("/api/"):
            return JsonResponse({"detail": detail, "problems": [detail]}, status=413)
        return error_page(request, 413, detail)

    return middleware
