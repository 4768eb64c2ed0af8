"""A team's own files."""

from uuid import UUID

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_safe

from challenge.downloads import attachment
from submissions import gate


@require_safe
@login_required
def submission_file(request: HttpRequest, pk: UUID) -> HttpResponseBase:
    entry = get_object_or_404(gate.entries_for(request.user), pk=pk)
    return attachment(entry.file_hash, entry.file_name)
