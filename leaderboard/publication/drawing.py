"""Pages and files made on request. They are kept, and only a few of a process's threads may wait for one."""

import io
import json
import threading
import zipfile
from collections.abc import Callable
from functools import lru_cache

from django.core.cache.backends.locmem import LocMemCache

from challenge import storage
from leaderboard.publication import painter
from leaderboard.publication.editions import Reading
from reporting.blocks import Figure, Table
from reporting.export import figure_json, table_csv
from reporting.html import Urls

MOST_WAITING = 3
"""Of a web process's eight threads."""
LONGEST_WAIT_SECONDS = 10
SMALL_BYTES = 1_000_000

_small = LocMemCache("results-small", {"TIMEOUT": None, "OPTIONS": {"MAX_ENTRIES": 128}})
_large = LocMemCache("results-large", {"TIMEOUT": None, "OPTIONS": {"MAX_ENTRIES": 10}})
_places = threading.BoundedSemaphore(MOST_WAITING)
_turn = threading.Lock()


class BusyError(Exception):
    """Others are waiting already. The reader should ask again in a moment."""


def page(reading: Reading, key: str) -> tuple[str, str]:
    """Its title and its HTML. An unknown key is a KeyError, here and below."""
    place = f"{reading.file_hash} {reading.page_url(key)}"
    if not (kept := _kept(place)):
        found = reading.report.page(key)
        html = reading.report.html(found, Urls(page=reading.page_url, file=reading.file_url))
        kept = _keep(place, json.dumps([found.title, html]).encode())
    title, html = json.loads(kept)
    return title, html


def exhibit(reading: Reading, name: str) -> bytes:
    """A figure or a table."""
    publication = reading.publication
    if publication and not reading.is_exact and name in (drawn := _figures(publication.figures_hash)):
        return drawn[name]
    key, _, kind = name.rpartition(".")

    def make() -> bytes:
        if kind == "csv":
            return table_csv(reading.report.exhibit(Table, key))
        return painter.paint(figure_json(reading.report.exhibit(Figure, key)), kind)

    return in_turn(f"{reading.file_hash} {name}", make)


def in_turn(key: str, make: Callable[[], bytes]) -> bytes:
    """Slow work, one piece at a time."""
    if data := _kept(key):
        return data
    if not _places.acquire(blocking=False):
        raise BusyError
    try:
        if not _turn.acquire(timeout=LONGEST_WAIT_SECONDS):
            raise BusyError
        try:
            return _kept(key) or _keep(key, make())
        finally:
            _turn.release()
    finally:
        _places.release()


def _kept(key: str) -> bytes | None:
    digest = storage.digest(key.encode())
    data: bytes | None = _small.get(digest) or _large.get(digest)
    return data


def _keep(key: str, data: bytes) -> bytes:
    (_small if len(data) <= SMALL_BYTES else _large).set(storage.digest(key.encode()), data)
    return data


@lru_cache(maxsize=4)
def _figures(file_hash: str) -> dict[str, bytes]:
    with zipfile.ZipFile(io.BytesIO(storage.load(file_hash))) as archive:
        return {name: archive.read(name) for name in archive.namelist()}
