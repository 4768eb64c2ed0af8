"""Finding the entry that an address names."""

from uuid import UUID

from django.http import Http404, HttpRequest

from submissions import gate
from submissions.models import Submission


def find_entry(request: HttpRequest, key: UUID) -> Submission:
    if entry := gate.entry_for(request.user, key):
        return entry
    raise Http404
