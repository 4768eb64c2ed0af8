"""Publishing a simulated challenge and serving its results, at the usual size and far above it.

No peer is timed: no other challenge platform writes a report.
"""

from functools import partial
from typing import Any

from benchmarks.report_inputs import simulated_set
from benchmarks.site import PAGE_TARGET, fetch, start_site
from benchmarks.timing import duration, print_table, seconds, verdict, with_peak_megabytes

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
    from submissions.models import Score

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
    basis = dict(
        zip(("outcomes_hash", "settings_hash", "seed", "scorer_version"), basis_of(validation), strict=True)
    )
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
    return challenge


def publish(models: int, patients: int) -> float:
    from leaderboard.publication import publishing
    from riskboard.waiting import see_through

    challenge = fill(models, patients)
    return seconds(lambda: see_through(publishing.request(challenge, None)), 1)


def measure(models: int, patients: int) -> tuple[float, list[list[object]]]:
    start_site()
    from django.db import connection
    from django.test.utils import CaptureQueriesContext

    from leaderboard.publication import drawing, editions
    from tests import site
    from tests.pages import browse

    taken, rows = publish(models, patients), []
    client = browse(site.make_user("owner", is_staff=True, is_superuser=True), SERVER_NAME="localhost")
    fetch(client, "/")
    for address in (*PAGES, *(f"{RESULTS}files/{name}" for name in FILES)):
        editions._report.cache_clear()
        drawing._small.clear()
        get = partial(fetch, client, address)
        first, later = seconds(get, 1), seconds(get)
        with CaptureQueriesContext(connection) as queries:
            get()
        met = verdict(max(first, later) <= PAGE_TARGET) if address in PAGES else ""
        row: list[object] = [f"`{address}`", len(queries), duration(first), duration(later), met]
        rows.append(row)
    return taken, rows


def main() -> None:
    for models, patients, target in SIZES:
        (taken, rows), peak = with_peak_megabytes(measure, models, patients)
        size = f"{models:,} models × {patients:,} patients"
        goal = f"{target} s, 2 GB: {verdict(taken <= target and peak <= MEGABYTES)}" if target else ""
        header = ["Both forms, their figures and the archive", "Peak memory", "Target"]
        print_table(f"Publishing: {size}", header, [[duration(taken), f"{peak:,.0f} MB", goal]])
        header = ["Page or file", "Queries", "With nothing cached", "Again", "Pages within 300 ms"]
        print_table(f"The results site: {size}", header, rows)


if __name__ == "__main__":
    main()
