"""Every page, API route and admin list on a site of 2,000 teams and 50,000 submissions, beside a small one.

The addresses come from the URL configuration. Entries and resamples are made up, since only their number
matters. Times are the server's own, with no leaderboard cached. `--servers` uses PostgreSQL.
"""

import logging
import os
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from typing import Any

import django
import numpy as np

from benchmarks.timing import duration, print_table, seconds, verdict

SIZES = ((20, 500), (2_000, 50_000))
TARGET = 0.3
RESAMPLES, STANDING_TURNS = 10_000, (1, 3, 9)


def fill(teams: int, entries: int) -> Any:
    """A challenge in which each team has a member and a write-up, and has climbed the ladder three times."""
    from django.contrib.auth.models import User

    from challenge.models import Registration, Team
    from submissions.models import WriteUp
    from tests import site

    organiser = site.make_user(f"organiser-{teams}", is_staff=True, is_superuser=True)
    challenge = site.make_challenge(f"teams-{teams}", organiser, RESAMPLES)
    site.add_reference(challenge)
    site.work()
    users = User.objects.bulk_create(User(username=f"member-{teams}-{i}") for i in range(teams))
    made = Team.objects.bulk_create(Team(challenge=challenge, name=f"Team {i}") for i in range(teams))
    Registration.objects.bulk_create(
        Registration(challenge=challenge, user=user, team=team, status=Registration.Status.APPROVED)
        for user, team in zip(users, made, strict=True)
    )
    WriteUp.objects.bulk_create(WriteUp(team=team, text="A Cox model.") for team in made)
    for number in range(1, entries // teams):
        add_entries(challenge.phases.get(slug="open"), made, users, number)
    add_entries(challenge.phases.get(slug="final"), made, users, 1)
    return challenge


def add_entries(phase: Any, teams: list[Any], users: list[Any], number: int) -> None:
    from django.db.models import OuterRef, Subquery

    from submissions.models import Score, Submission

    rng, validation = np.random.default_rng(number), phase.validation
    model = validation.submissions.get(phase=None)
    made_by = dict(
        zip(("outcomes_hash", "settings_hash", "seed", "scorer_version"), model.score.basis, strict=True)
    )
    shared = {"phase": phase, "validation": validation, "number": number, "rung": number, "status": "done"}
    shared |= {"file_hash": model.file_hash, "file_name": "scores.csv"}
    shared["stood"] = number in STANDING_TURNS if phase.has_live_board else None
    entries = Submission.objects.bulk_create(
        Submission(team=team, user=user, **shared) for team, user in zip(teams, users, strict=True)
    )
    spread = model.score.resamples - model.score.value

    def score(entry: Any) -> Any:
        value, resampled = rng.uniform(0.55, 0.85), None
        if number == STANDING_TURNS[-1]:
            resampled = (value + spread + rng.normal(0, 0.02, len(spread))).tobytes()
        return Score(
            submission=entry, value=value, low=value - 0.06, high=value + 0.06, resampled=resampled, **made_by
        )

    Score.objects.bulk_create(map(score, entries), batch_size=200)
    own = Score.objects.filter(submission=OuterRef("pk")).values("pk")[:1]
    phase.submissions.filter(number=number).update(score=Subquery(own))


def addresses(challenge: Any, entry: Any) -> dict[str, str | None]:
    """Each route's address, or None if it needs something that this site lacks."""
    from django.contrib.admindocs.views import extract_views_from_urlpatterns, simplify_regex
    from django.urls import get_resolver

    from riskboard.admin.site import site

    known = {"slug": challenge.slug, "phase": "open", "id": entry.pk, "pk": entry.pk}
    firsts = {
        f"/admin/{model._meta.app_label}/{model._meta.model_name}/": model._default_manager.order_by(
            "pk"
        ).last()
        for model in site._registry
    }
    found: dict[str, str | None] = {}
    for _, pattern, *_ in extract_views_from_urlpatterns(get_resolver().url_patterns):
        route = address = simplify_regex(pattern)
        for name, value in known.items():
            address = re.sub(rf"<((slug|str|uuid\w*):)?{name}>", str(value), address)
        if (start := route.removesuffix("<str:object_id>/change/")) != route and firsts.get(start):
            address = f"{start}{firsts[start].pk}/change/"
        found[route] = None if "<" in address else address
    return found


def visit(challenge: Any) -> dict[str, tuple[int, float] | None]:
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

    def fetch(client: Any, address: str) -> int:
        snapshot.cache_clear()
        return client.get(address).status_code

    measured: dict[str, tuple[int, float] | None] = {}
    for route, address in addresses(challenge, entry).items():
        client = next((client for client in clients if address and fetch(client, address) == 200), None)
        measured[route] = None
        if client and address:
            connection.queries_log.clear()
            with CaptureQueriesContext(connection) as queries:
                fetch(client, address)
            measured[route] = len(queries), seconds(partial(fetch, client, address))
    return measured


def rebuilds(challenge: Any) -> list[str]:
    from challenge.models.validation import standings_changed
    from leaderboard import standings

    def rebuild() -> None:
        standings_changed(challenge.pk)
        standings.refresh()

    return [duration(seconds(rebuild, 1)), duration(seconds(rebuild))]


def page_rows(small: dict[str, Any], large: dict[str, Any]) -> Iterator[list[object]]:
    for route, (queries, taken) in (
        (route, found) for route, found in large.items() if found and small[route]
    ):
        few, quick = small[route]
        counts = f"{few}, {queries} {verdict(queries <= few)}"
        yield [f"`{route}`", counts, duration(quick), f"{duration(taken)} {verdict(taken <= TARGET)}"]


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"  # A throw-away site.
    os.environ["RISKBOARD_API_RATE"] = "10000"
    django.setup()
    from django.core.management import call_command

    logging.disable(logging.WARNING)  # Routes that take only POST answer 405.
    call_command("migrate", verbosity=0)
    fill(2, 50)  # With only one challenge, the admin panel skips the choice of one.
    boards, pages = [], []
    for teams, entries in SIZES:
        challenge = fill(teams, entries)
        boards.append([f"{teams:,}", f"{entries:,}", *rebuilds(challenge)])
        pages.append(visit(challenge))
    print_table(
        "Rebuilding a leaderboard", ["Teams", "Submissions", "After a start", "After a change"], boards
    )
    header = ["Route", "Queries: small, large (no more)", "Small site", "Large site (300 ms)"]
    print_table("Every page, on the small site and the large", header, page_rows(*pages))
    others = [route for route, found in pages[-1].items() if not found and "object_id" not in route]
    others = [route for route in others if not route.startswith("/accounts/")]
    print(f"\nNot timed, as a GET gives no page on this site: {', '.join(f'`{route}`' for route in others)}")


if __name__ == "__main__":
    with ExitStack() as stack:
        if "--servers" in sys.argv:
            from tests.servers import Postgres

            postgres = stack.enter_context(Postgres())
            os.environ |= {**postgres.environment, "TEST_DATABASE_URL": postgres.url, "DATABASE_URL": ""}
        main()
