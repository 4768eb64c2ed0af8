"""A team's own files."""

from uuid import UUID

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponseBase
from django.views.decorators.http import require_safe

from challenge.downloads import attachment
from submissions.views.lookup import find_entry


@require_safe
@login_required
def submission_file(request: HttpRequest, pk: UUID) -> HttpResponseBase:
    entry = find_entry(request, pk)
    return attachment(entry.file_hash, entry.file_name)
