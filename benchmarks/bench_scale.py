"""Every page, API route and admin list, on sites of up to 2,000 teams and 50,000 submissions.

The addresses come from the URL configuration. Times are the server's own, with no leaderboard cached.
`--servers` uses PostgreSQL. No peer is timed: the other challenge platforms need Docker or are only hosted.
"""

import gc
import os
import re
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from typing import Any

import numpy as np

from benchmarks.large_site import STANDING_TURNS, fill
from benchmarks.site import PAGE_TARGET, fetch, start_site, status_of
from benchmarks.timing import duration, print_table, seconds, verdict
from scoring.meta.likeness import near_identical, profile

SIZES = ((20, 500), (200, 5_000), (2_000, 50_000))
POLL_TARGET = 0.005
READERS, CHANGES = 20, 25
SEARCHES = {"submission": ("o=-5", "q=team", "p=4", "state=scored"), "team": ("o=-4", "q=team")}

Measured = dict[str, tuple[int, float] | None]


def addresses(challenge: Any, entry: Any) -> dict[str, str | None]:
    """Each route's address, or None if it needs something that this site lacks."""
    from django.contrib.admindocs.views import extract_views_from_urlpatterns, simplify_regex
    from django.urls import get_resolver, resolve

    from tests.panel import pages_of

    known = {"slug": challenge.slug, "phase": "open", "id": entry.pk, "pk": entry.pk}
    found: dict[str, str | None] = {}
    for _, pattern, *_ in extract_views_from_urlpatterns(get_resolver().url_patterns):
        route = address = simplify_regex(pattern)
        for name, value in known.items():
            address = re.sub(rf"<((slug|str|uuid\w*):)?{name}>", str(value), address)
        found[route] = None if "<" in address else address
    for address in pages_of(challenge):
        route = simplify_regex(resolve(address.partition("?")[0]).route)
        found[route] = address
        for query in SEARCHES.get(route.split("/")[-2], ()):
            found[f"{route}?{query}"] = f"{address}&{query}"
    return found


def visit(challenge: Any) -> Measured:
    """Queries and time for each route, as a team's member or, failing that, as an organiser."""
    from django.db import connection
    from django.test.utils import CaptureQueriesContext

    from leaderboard.snapshots import snapshot
    from riskboard.models import Token
    from tests.pages import browse

    entry = challenge.phases.get(slug="open").submissions.filter(number=STANDING_TURNS[-1]).first()
    clients = [
        browse(user, SERVER_NAME="localhost", HTTP_AUTHORIZATION=f"Bearer {Token.issue(user, 'benchmark')}")
        for user in (entry.user, challenge.organisers.get())
    ]

    def uncached(client: Any, address: str) -> None:
        snapshot.cache_clear()
        fetch(client, address)

    gc.freeze()  # As the web server does.
    measured: Measured = {}
    for route, address in addresses(challenge, entry).items():
        client = next((client for client in clients if address and status_of(client, address) == 200), None)
        measured[route] = None
        if client and address:
            connection.queries_log.clear()
            with CaptureQueriesContext(connection) as queries:
                uncached(client, address)
            measured[route] = len(queries), seconds(partial(uncached, client, address))
    return measured


def rebuilds(challenge: Any) -> list[str]:
    from challenge.models.validation import standings_changed
    from leaderboard import standings

    def rebuild() -> None:
        standings_changed(challenge.pk)
        standings.refresh()

    return [duration(seconds(rebuild, 1)), duration(seconds(rebuild))]


def polls(challenge: Any) -> Iterator[str]:
    """A poll's CPU time, when the board is unchanged and when it changes for every twenty readers."""
    from leaderboard.models import Board
    from leaderboard.snapshots import current_version
    from tests.pages import browse

    board = Board.objects.get(phase__challenge=challenge, phase__slug="open")
    client, url = browse(SERVER_NAME="localhost"), f"{board.phase.get_absolute_url()}table/?seen="
    for changes in (False, True):
        taken = 0.0
        for _ in range(CHANGES):
            seen = current_version(board.phase)
            if changes:
                board.save()
            start = time.thread_time()
            for _ in range(READERS):
                fetch(client, url + seen, 200 if changes else 204)
            taken += (time.thread_time() - start) / (CHANGES * READERS)
        yield f"{duration(taken)} {verdict(taken <= POLL_TARGET)}"


def page_rows(small: Measured, usual: Measured, large: Measured) -> Iterator[list[object]]:
    for route in large:
        if len(found := [each for site in (small, usual, large) if (each := site[route])]) == len(SIZES):
            (few, _), (_, usual_time), (many, taken) = found
            counts = f"{few}, {many} {verdict(many <= few)}"
            yield [
                f"`{route}`",
                counts,
                duration(usual_time),
                f"{duration(taken)} {verdict(taken <= PAGE_TARGET)}",
            ]


def likeness(entries: int) -> list[str]:
    profiles = np.array([profile(score) for score in np.random.default_rng(0).normal(size=(entries, 313))])
    return [f"{entries:,}", duration(seconds(partial(near_identical, profiles, np.arange(entries), []), 1))]


def main() -> None:
    start_site()
    fill(2, 50)  # With only one challenge, the admin panel skips the choice of one.
    boards, pages = [], []
    for teams, entries in SIZES:
        challenge = fill(teams, entries)
        boards.append([f"{teams:,}", f"{entries:,}", *rebuilds(challenge), *polls(challenge)])
        pages.append(visit(challenge))
    header = [
        "Teams",
        "Submissions",
        "Rebuild after a start",
        "After a change",
        "Poll (5 ms)",
        "With changes",
    ]
    print_table("The leaderboard", header, boards)
    header = ["Route", "Queries: 20 teams, 2,000 (no more)", "200 teams", "2,000 teams (300 ms)"]
    print_table("Every page", header, page_rows(*pages))
    others = [route for route, found in pages[-1].items() if not found and "object_id" not in route]
    others = [route for route in others if not route.startswith("/accounts/")]
    print(f"\nNot timed, as a GET gives no page on this site: {', '.join(f'`{route}`' for route in others)}")
    rows = map(likeness, (2_000, 20_000))
    print_table("Near-identical predictions, 313 patients, files already read", ["Entries", "Time"], rows)


if __name__ == "__main__":
    with ExitStack() as stack:
        if "--servers" in sys.argv:
            from tests.servers import Postgres

            postgres = stack.enter_context(Postgres())
            os.environ |= {**postgres.environment, "TEST_DATABASE_URL": postgres.url, "DATABASE_URL": ""}
        main()
