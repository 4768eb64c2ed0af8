"""Publishing a simulated challenge and serving its results, at the usual size and far above it.

Pages come over HTTP from a newly started `riskboard web`. No peer is timed:
no other challenge platform writes a report.
"""

import json
import logging
import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from typing import Any

from benchmarks.report_inputs import simulated_set
from benchmarks.site import PAGE_TARGET
from benchmarks.timing import duration, print_table, seconds, verdict
from tests.crowd import run_beside
from tests.live import LiveSite

SIZES = ((51, 313, 15), (500, 3_130, 120), (2_000, 313, None))
"""Models, patients, and the seconds that publishing may take."""
MEGABYTES = 2048
RESULTS = "/challenges/trial/results/v1/"
KEYS = ("ranking", "models", "model-40", "compare-20-50", "pairs", "meta-analysis", "methods", "downloads")
PAGES = (
    *(f"{RESULTS}{key}/" for key in KEYS),
    *(f"/challenges/trial/results/v1-exact/{key}/" for key in KEYS),
    "/challenges/trial/leaderboard/final/",
    "/organise/trial/publish/",
)
FILES = ("ranking.svg", "ranking.pdf", "ranking.csv", "pairs.csv", "report.html", "results.json")


def fill(models: int, patients: int) -> Any:
    """A closed final phase. Its stored scores are made up, since publishing computes its own."""
    from django.utils import timezone

    from challenge import storage
    from challenge.models import Challenge
    from submissions.basis import basis_of
    from submissions.models import Score, WriteUp
    from submissions.models.submission import BASIS

    given = simulated_set("survival", models, patients)
    challenge = Challenge.objects.create(slug="trial", title="Trial", is_draft=False, is_simulated=True)
    validation = challenge.validation_sets.create(
        name="final",
        outcomes_name="final.csv",
        outcomes_hash=storage.store(given.outcomes.data),
        rows=patients,
    )
    now = timezone.now()
    phase = challenge.phases.create(slug="final", kind="final", validation=validation, opens=now, closes=now)
    basis = dict(zip(BASIS, basis_of(validation), strict=True))
    for each in given.entries:
        entry = validation.submissions.create(
            team=challenge.teams.create(name=each.name, kind=each.kind),
            phase=phase if each.kind == "team" else None,
            number=1,
            rung=1,
            status="done",
            file_name=each.file.name,
            file_hash=storage.store(each.file.data),
        )
        entry.score = Score.objects.create(submission=entry, value=0.5, low=0.5, high=0.5, **basis)
        entry.save()
        WriteUp.objects.create(team=entry.team, text="A penalised Cox model. " * 200)
    return challenge


def publish(models: int, patients: int) -> dict[str, Any]:
    """In a process of its own, on the site that the environment names."""
    from riskboard.startup import load_django

    load_django()
    logging.disable(logging.INFO)
    from django.db import connection, transaction
    from django.test.utils import CaptureQueriesContext, override_settings

    from benchmarks.site import fetch
    from leaderboard.publication import publishing
    from riskboard.waiting import see_through
    from tests import site
    from tests.pages import browse

    with transaction.atomic():
        challenge = fill(models, patients)
    taken = seconds(lambda: see_through(publishing.request(challenge, None)), 1)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    client, queries = browse(site.make_user("owner", is_staff=True, is_superuser=True)), {}
    for address in PAGES:
        connection.queries_log.clear()
        with override_settings(ALLOWED_HOSTS=["testserver"]), CaptureQueriesContext(connection) as made:
            fetch(client, address)
        queries[address] = len(made)
    cookies = {name: cookie.value for name, cookie in client.cookies.items()}
    return {"taken": taken, "peak": peak, "queries": queries, "cookies": cookies}


def requests(site: LiveSite, published: dict[str, Any]) -> Iterator[list[object]]:
    site.serve("web")
    with site.client() as client:
        client.cookies.update(published["cookies"])

        def get(address: str) -> None:
            client.get(address, timeout=None).raise_for_status()

        get("/")
        for address in (*PAGES, *(f"{RESULTS}files/{name}" for name in FILES)):
            first, later = seconds(partial(get, address), 1), seconds(partial(get, address))
            met = verdict(max(first, later) <= PAGE_TARGET) if address in PAGES else ""
            yield [
                f"`{address}`",
                published["queries"].get(address, ""),
                duration(first),
                duration(later),
                met,
            ]


def main() -> None:
    for models, patients, target in SIZES:
        with tempfile.TemporaryDirectory() as folder, LiveSite(folder) as site:
            site.run("challenge", "list")  # Any command makes the database.
            with run_beside(
                site, "benchmarks.bench_publish", models, patients, stdout=subprocess.PIPE
            ) as job:
                published = json.load(job.stdout)
            taken, peak, size = (
                published["taken"],
                published["peak"],
                f"{models:,} models × {patients:,} patients",
            )
            goal = f"{target} s, 2 GB: {verdict(taken <= target and peak <= MEGABYTES)}" if target else ""
            header = ["Both forms, their figures and the archive", "Peak memory", "Target"]
            print_table(f"Publishing: {size}", header, [[duration(taken), f"{peak:,.0f} MB", goal]])
            header = ["Page or file", "Queries", "First request", "Later ones", "Pages within 300 ms"]
            print_table(f"The results site: {size}", header, requests(site, published))


if __name__ == "__main__":
    if sys.argv[1:]:
        print(json.dumps(publish(*map(int, sys.argv[1:]))))
    else:
        main()
