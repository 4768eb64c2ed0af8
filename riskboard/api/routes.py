"""The API's routers, and the status that each kind of refusal gets."""

import logging
from importlib.metadata import version

from django.http import Http404, HttpRequest, HttpResponse
from ninja.errors import AuthenticationError, Throttled, ValidationError

from challenge.errors import OUTAGES
from challenge.views.lookup import MissingError, status_of
from riskboard.api import challenges, entries, results, teams
from riskboard.api.callers import Bearer
from riskboard.api.reference import Reference
from riskboard.api.schema import ANY_ROUTE, Api
from scoring.errors import AmbiguousColumnError, InputError

logger = logging.getLogger(__name__)
api = Api(
    title="riskboard API",
    version=version("riskboard"),
    description="Make a token under your account, and send it as `Authorization: Bearer TOKEN`. "
    "A refusal has a sentence in `detail`; for a bad file, `problems` lists each fault.",
    urls_namespace="api",
    auth=Bearer(),
    docs=Reference(),
)
for module in (challenges, results, teams, entries):
    api.add_router("", module.router)


@api.exception_handler(InputError)
def refused(request: HttpRequest, error: InputError) -> HttpResponse:
    body = {"detail": str(error), "problems": error.problems}
    if isinstance(error, AmbiguousColumnError):
        body["candidates"] = error.candidates
    return api.create_response(request, body, status=status_of(error))


@api.exception_handler(ValidationError)
def malformed(request: HttpRequest, error: ValidationError) -> HttpResponse:
    return refused(request, InputError(*(f"{fault['loc'][-1]}: {fault['msg']}." for fault in error.errors)))


@api.exception_handler(Http404)
def missing(request: HttpRequest, error: Http404) -> HttpResponse:
    detail = str(error) if isinstance(error, MissingError) else ANY_ROUTE[404]
    return api.create_response(request, {"detail": detail}, status=404)


@api.exception_handler(AuthenticationError)
def unknown_caller(request: HttpRequest, error: AuthenticationError) -> HttpResponse:
    detail = "Send a valid API token, as 'Authorization: Bearer TOKEN'."
    response = api.create_response(request, {"detail": detail}, status=401)
    response["WWW-Authenticate"] = "Bearer"
    return response


@api.exception_handler(Throttled)
def too_often(request: HttpRequest, error: Throttled) -> HttpResponse:
    return _come_back(request, "Too many requests. Wait a second.", 429)


def unavailable(request: HttpRequest, error: Exception | type[Exception]) -> HttpResponse:
    logger.error("Storage or database trouble", exc_info=True, extra={"request": request})
    return _come_back(request, "The site cannot reach its storage just now. Try again shortly.", 503)


for trouble in OUTAGES:
    api.add_exception_handler(trouble, unavailable)


def _come_back(request: HttpRequest, detail: str, status: int) -> HttpResponse:
    response = api.create_response(request, {"detail": detail}, status=status)
    response["Retry-After"] = "1"
    return response
