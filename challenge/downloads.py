"""Handing a file to a browser or a script."""

import re

from django.http import HttpResponse
from django.utils.http import content_disposition_header

from challenge import storage


def attachment(file_hash: str, name: str) -> HttpResponse:
    """A stored file. The caller has checked that this reader may have it."""
    return attachment_of(storage.load(file_hash), name)


def attachment_of(data: bytes, name: str, content_type: str = "application/octet-stream") -> HttpResponse:
    """A file that a browser saves and never shows, whatever it holds or is called."""
    name = re.sub(r"[^\w.()+ -]", "_", name).strip(". ") or "download"
    headers = {
        "Content-Disposition": content_disposition_header(True, name),
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "private, no-store",
    }
    return HttpResponse(data, content_type=content_type, headers=headers)
