"""Error pages. They need neither the database nor the session, since either may be what failed."""

import sys

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from challenge.errors import OUTAGES

RETRY_SECONDS = 5
TEXTS = {
    400: ("That request made no sense to us", "Go back, reload the page and try again."),
    403: ("You may not do that", "Your account lacks the right. If you have another, log in with it."),
    404: (
        "There is nothing here",
        "The address may be mistyped, or an invitation link may have been replaced. "
        "Private challenges and entries show only once you log in.",
    ),
    411: ("That request gave no length", "Nothing was stored, and no quota was used."),
    413: ("That is too large", "Nothing was stored, and no quota was used."),
    500: (
        "Something went wrong",
        "The fault is ours, and it is in the site's log. Accepted entries are safe.",
    ),
    503: (
        "The site cannot do that just now",
        "Its storage or database is in trouble. Nothing was lost, and no quota was used. Try again in a "
        "moment: sending the same file again never costs two entries.",
    ),
}


def error_page(request: HttpRequest, status: int, detail: str = "") -> HttpResponse:
    title, text = TEXTS[status]
    context = {"title": title, "text": text, "detail": detail, "status": status, "path": request.path}
    headers = {"Retry-After": RETRY_SECONDS} if status == 503 else {}
    return HttpResponse(render_to_string("web/error.html", context), status=status, headers=headers)


def refusal(request: HttpRequest, status: int, detail: str) -> HttpResponse:
    """From a middleware, in the form that the caller expects."""
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": detail, "problems": [detail]}, status=status)
    return error_page(request, status, detail)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    return error_page(request, 400)


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return error_page(request, 403)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if request.path.startswith("/api/"):
        return refusal(request, 404, "The API has no such route. /api/v1/docs lists them.")
    return error_page(request, 404)


def server_error(request: HttpRequest) -> HttpResponse:
    """Django calls this while it handles the exception, whether a view or a middleware raised it."""
    is_passing = isinstance(sys.exception(), OUTAGES)
    return error_page(request, 503 if is_passing else 500)


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    context = {
        "title": "That form has expired",
        "text": "Nothing was changed, and no quota was used. Go back, reload the page and send it again. "
        "The site needs cookies.",
        "status": 403,
    }
    return HttpResponse(render_to_string("web/error.html", context), status=403)
