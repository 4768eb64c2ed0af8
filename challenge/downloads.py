"""Handing a file to a browser or a script, which saves it and never shows it, whatever it holds."""

import re
from collections.abc import Iterable

from django.http import HttpResponse, StreamingHttpResponse
from django.utils.http import content_disposition_header

from challenge import storage

ANY_FILE = "application/octet-stream"
CSV = "text/csv; charset=utf-8"


def attachment(file_hash: str, name: str, content_type: str = ANY_FILE) -> StreamingHttpResponse:
    """A stored file. The caller has checked that this reader may have it."""
    size, pieces = storage.stream(file_hash)
    response = attachment_in_pieces(pieces, name, content_type)
    response["Content-Length"] = size
    return response


def attachment_in_pieces(
    pieces: Iterable[bytes], name: str, content_type: str = ANY_FILE
) -> StreamingHttpResponse:
    return StreamingHttpResponse(pieces, content_type=content_type, headers=_headers(name))


def attachment_of(data: bytes, name: str, content_type: str = ANY_FILE) -> HttpResponse:
    return HttpResponse(data, content_type=content_type, headers=_headers(name))


def _headers(name: str) -> dict[str, str | None]:
    name = re.sub(r"[^\w.()+ -]", "_", name).strip(". ") or "download"
    return {
        "Content-Disposition": content_disposition_header(True, name),
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "private, no-store",
    }
