"""The results' figures, tables and whole-report downloads."""

import mimetypes
from collections.abc import Callable
from functools import partial
from importlib.metadata import version

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, HttpResponseNotModified
from django.utils.http import parse_etags, quote_etag
from django.views.decorators.http import require_safe

from challenge import audit, storage
from challenge.downloads import attachment, attachment_of
from challenge.views.lookup import find_challenge
from leaderboard.publication import drawing, editions, handouts
from leaderboard.publication.editions import Reading

SOFTWARE = version("riskboard")
# Figures hold teams' names. Whatever they are, a file opened by its address can run and fetch nothing.
INERT = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox"
EXHIBITS = (".svg", ".pdf", ".csv")

Source = tuple[str, Callable[[str, str], HttpResponseBase]]
"""What identifies a file's content, and how to send it under a name and a content type."""


@require_safe
def file(request: HttpRequest, slug: str, edition: str, name: str) -> HttpResponseBase:
    reading = editions.find(request.user, find_challenge(request, slug), edition)
    return respond(request, reading, name)


def respond(request: HttpRequest, reading: Reading, name: str) -> HttpResponseBase:
    identity, send = _source(request, reading, name)
    tag = quote_etag(storage.digest(f"{identity} {name}".encode()))
    response: HttpResponseBase = HttpResponseNotModified()
    if tag not in parse_etags(request.headers.get("If-None-Match", "")):
        saved_as = f"{reading.challenge.slug}-{reading.name}-{name}"
        try:
            response = send(saved_as, mimetypes.types_map[f".{name.rpartition('.')[2]}"])
        except KeyError:
            raise Http404 from None
        except drawing.BusyError:
            headers = {"Retry-After": "1", "Cache-Control": "no-store"}
            text = "Other figures are being drawn. Try again in a moment."
            return HttpResponse(text, content_type="text/plain", status=503, headers=headers)
    # Always asked for again, so that a withdrawn consent or a challenge made private holds at once.
    shared = reading.is_for_anyone and not name.endswith(".zip")
    response["Cache-Control"] = f"{'public' if shared else 'private'}, no-cache"
    response["ETag"] = tag
    response["Content-Security-Policy"] = INERT
    return response


def _source(request: HttpRequest, reading: Reading, name: str) -> Source:
    publication = reading.publication
    if name.endswith(EXHIBITS):
        return _made(f"{reading.file_hash} {SOFTWARE}", partial(drawing.exhibit, reading, name))
    if name == "results.json":
        return _stored(reading.file_hash)
    if publication is None:
        raise Http404
    if name == "report.html":
        return _stored(
            publication.exact_document_hash if reading.is_exact else publication.public_document_hash
        )
    if name == "outcomes.zip" and reading.is_exact:
        return _stored(publication.outcomes_hash)
    # Never released: it holds the training data, and the files of teams that have not consented.
    if name == "archive.zip" and reading.by_organiser:
        audit.record(reading.challenge, request.user, "Downloaded the archive", str(publication))
        return _stored(publication.archive_hash)
    if name == "predictions.zip" and editions.predictions_are_out(publication):
        teams = handouts.consenting(publication)
        identity = f"{publication.predictions_hash} {sorted(teams)}"
        pack = partial(handouts.predictions_of_teams, publication.predictions_hash, teams)
        return _made(identity, partial(drawing.in_turn, identity, pack))
    raise Http404


def _stored(file_hash: str) -> Source:
    return file_hash, partial(attachment, file_hash)


def _made(identity: str, make: Callable[[], bytes]) -> Source:
    return identity, lambda name, content_type: attachment_of(make(), name, content_type)
