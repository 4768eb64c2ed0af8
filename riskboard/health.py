"""What a load balancer or a script asks before it sends uploads."""

from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse
from django.views.decorators.cache import never_cache

from submissions.models import Submission


@never_cache
def healthz(request: HttpRequest) -> HttpResponse:
    """An upload needs the database, but not the broker: workers find what that missed."""
    try:
        Submission.objects.exists()
    except DatabaseError:
        return HttpResponse("The database does not answer.\n", "text/plain", status=503)
    return HttpResponse("ok\n", "text/plain")
