"""The server's time for each participants' page, on a simulated site of the usual size and ten times that.

No peer is timed: the other challenge platforms need Docker or are hosted only.
"""

import os
import time
from collections.abc import Iterator
from functools import partial
from typing import Any

import django

from benchmarks.timing import duration, print_table, seconds, verdict

SIZES = ((200, 5_000), (2_000, 50_000))
PAGE_TARGET = 0.3
POLL_TARGET = 0.005
READERS, CHANGES = 20, 25


def fill(teams: int, entries: int) -> tuple[Any, Any]:
    """A challenge whose entries and standings are made up, since only their number matters here."""
    from challenge.models import Team, ValidationSet
    from leaderboard.models import Board
    from submissions.models import Score, Submission
    from tests import site
    from tests.pages import made_up_rows

    challenge = site.make_challenge(f"teams-{teams}")
    phase = challenge.phases.get(slug="open")
    reader = site.make_member(challenge, f"reader-{teams}", "Readers")
    Team.objects.bulk_create(Team(challenge=challenge, name=f"Team {i}") for i in range(1, teams))
    members = list(challenge.teams.order_by("pk"))
    made = Submission.objects.bulk_create(
        Submission(
            team=team, phase=phase, validation=phase.validation, number=i, rung=i, status="done", stood=i == 1
        )
        for team in members
        for i in range(1, entries // teams + 1)
    )
    own = [entry for entry in made if entry.team == members[0]]
    scores = Score.objects.bulk_create(
        Score(submission=e, value=0.8, low=0.75, high=0.85, seed=0) for e in made
    )
    for entry, score in zip(own, scores, strict=False):
        Submission.objects.filter(pk=entry.pk).update(score=score, file_name="scores.csv")
    ValidationSet.objects.update(revision=0, shown_revision=0)
    return reader, Board.objects.create(phase=phase, rows=made_up_rows(teams, members[0].pk))


def fetch(client: Any, url: str, status: int = 200) -> None:
    response = client.get(url)
    if response.status_code != status:
        raise RuntimeError(f"{url} answered {response.status_code}")


def page_rows(reader: Any, board: Any) -> Iterator[list[object]]:
    from django.db import connection
    from django.test.utils import CaptureQueriesContext

    from leaderboard.snapshots import snapshot
    from tests.pages import browse

    client, start = browse(reader, SERVER_NAME="localhost"), board.phase.challenge.get_absolute_url()
    entry = reader.registrations.get().team.submissions.get(number=1)
    pages = {
        "Front page": "/",
        "Overview": start,
        "Data": f"{start}data/",
        "Team": f"{start}team/",
        "Upload and history": f"{start}submit/open/",
        "Entry": entry.get_absolute_url(),
        "Leaderboard": f"{start}leaderboard/open/",
        "Leaderboard as CSV": f"{start}leaderboard/open.csv",
    }

    def uncached(url: str) -> None:
        snapshot.cache_clear()
        fetch(client, url)

    for name, url in pages.items():
        with CaptureQueriesContext(connection) as queries:
            uncached(url)
        count, taken = len(queries), seconds(partial(uncached, url), 5)
        yield [name, count, duration(taken), verdict(taken <= PAGE_TARGET)]


def poll_rows(board: Any) -> Iterator[list[object]]:
    from leaderboard.snapshots import current_version
    from tests.pages import browse

    client, url = browse(SERVER_NAME="localhost"), f"{board.phase.get_absolute_url()}table/?seen="
    for name, changes in (("Unchanged board", False), (f"Board changed, {READERS} readers a change", True)):
        taken = 0.0
        for _ in range(CHANGES):
            seen = current_version(board.phase)
            if changes:
                board.save()
            start = time.thread_time()
            for _ in range(READERS):
                fetch(client, url + seen, 200 if changes else 204)
            taken += (time.thread_time() - start) / (CHANGES * READERS)
        yield [name, duration(taken), verdict(taken <= POLL_TARGET)]


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"  # A throw-away site.
    django.setup()
    from django.core.management import call_command

    call_command("migrate", verbosity=0)
    for teams, entries in SIZES:
        reader, board = fill(teams, entries)
        size = f"{teams:,} teams, {entries:,} submissions"
        header = ["Page, with nothing cached", "Queries", "Time", "Within 300 ms"]
        print_table(f"Pages: {size}", header, page_rows(reader, board))
        print_table(f"Polling the leaderboard: {size}", ["Poll", "CPU time", "Within 5 ms"], poll_rows(board))


if __name__ == "__main__":
    main()
