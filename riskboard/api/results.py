"""Published results."""

from django.http import HttpRequest, HttpResponseBase
from ninja import Router

from challenge.views.lookup import find_challenge
from leaderboard.publication import editions
from leaderboard.views.results_files import respond
from riskboard.api.callers import BearerIfAny
from riskboard.api.fields import Name

router = Router(tags=["Challenges"])


@router.get("/challenges/{slug}/results", auth=BearerIfAny())
def get_results(request: HttpRequest, slug: Name, version: int | None = None) -> HttpResponseBase:
    """The public form of `results.json`, by default of the newest version. 404 until one is published."""
    name = "" if version is None else f"v{version}"
    response = respond(
        request, editions.find(request.user, find_challenge(request, slug), name), "results.json"
    )
    del response["Content-Disposition"]
    return response
