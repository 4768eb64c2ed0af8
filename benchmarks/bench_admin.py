"""The server's time for the admin panel's slowest pages, and the search for near-identical predictions.

No peer is timed: the other challenge platforms need Docker or are hosted only.
"""

import os
from collections.abc import Iterator
from functools import partial

import django
import numpy as np

from benchmarks.timing import duration, print_table, seconds, verdict
from scoring.meta.likeness import near_identical, profile

TEAMS = (200, 2_000)
ENTRIES_EACH = 25
TARGET = 0.3
SLOWEST = 5


def pages(teams: int) -> Iterator[list[str]]:
    from tests import site
    from tests.pages import browse
    from tests.panel import crowd, pages_of

    organiser = site.make_user(f"organiser-{teams}", is_staff=True)
    challenge = site.make_challenge(f"teams-{teams}", organiser)
    crowd(challenge, teams, ENTRIES_EACH)
    client = browse(organiser, HTTP_HOST="localhost")
    urls = [url for url in pages_of(challenge) if "/csv/" not in url]
    urls += [
        f"/admin/submissions/submission/?{query}" for query in ("o=-5", "q=team", "p=100", "state=scored")
    ]
    urls.append("/admin/challenge/team/?o=-4")
    for url in urls:
        if (status := client.get(url).status_code) != 200:
            raise RuntimeError(f"{url} answered {status}")
    timed = sorted(((seconds(partial(client.get, url)), url) for url in urls), reverse=True)
    for taken, url in timed[:SLOWEST]:
        yield [f"{teams:,} × {teams * ENTRIES_EACH:,}", url, duration(taken), verdict(taken <= TARGET)]


def comparison(entries: int) -> list[str]:
    profiles = np.array([profile(score) for score in np.random.default_rng(0).normal(size=(entries, 313))])
    return [f"{entries:,}", duration(seconds(partial(near_identical, profiles, np.arange(entries), []), 1))]


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    from django.core.management import call_command

    call_command("migrate", verbosity=0)
    header = ["Teams × submissions", "Page", "Time", f"Within {duration(TARGET)}"]
    print_table("The slowest admin pages", header, (row for teams in TEAMS for row in pages(teams)))
    rows = map(comparison, (2_000, 20_000))
    print_table("Near-identical predictions, 313 patients, files already read", ["Entries", "Time"], rows)


if __name__ == "__main__":
    main()
