"""Publishing a simulated challenge and serving its results, at the usual size and ten times that.

No peer is timed: no other challenge platform writes a report.
"""

import os
from functools import partial
from typing import Any

import django

from benchmarks.bench_pages import PAGE_TARGET, fetch
from benchmarks.report_inputs import simulated_set
from benchmarks.timing import duration, print_table, seconds, verdict, with_peak_megabytes

SIZES = ((51, 313, 15), (500, 3_130, 120))
"""Models, patients, and the seconds that publishing may take."""
MEGABYTES = 2048
PAGES = ("ranking", "models", "model-2", "compare-2-3", "meta-analysis", "methods", "downloads")
FILES = ("ranking.svg", "ranking.pdf", "ranking.csv", "report.html", "results.json")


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


def measure(models: int, patients: int) -> tuple[float, list[list[object]]]:
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"  # A throw-away site.
    django.setup()
    from django.core.management import call_command

    from leaderboard.publication import publishing
    from riskboard.waiting import see_through
    from tests.pages import browse

    call_command("migrate", verbosity=0)
    challenge = fill(models, patients)
    taken = seconds(lambda: see_through(publishing.request(challenge, None)), 1)
    client, rows = browse(SERVER_NAME="localhost"), []
    fetch(client, "/")
    for name in (*PAGES, *FILES):
        path = f"{name}/" if name in PAGES else f"files/{name}"
        get = partial(fetch, client, f"/challenges/trial/results/v1/{path}")
        first, later = seconds(get, 1), seconds(get)
        row: list[object] = [name, duration(first), duration(later), verdict(later <= PAGE_TARGET)]
        rows.append(row)
    return taken, rows


def main() -> None:
    for models, patients, target in SIZES:
        (taken, rows), peak = with_peak_megabytes(measure, models, patients)
        size = f"{models} models × {patients:,} patients"
        print_table(
            f"Publishing: {size}",
            ["Both forms, their figures and the archive", "Peak memory", f"Within {target} s and 2 GB"],
            [[duration(taken), f"{peak:,.0f} MB", verdict(taken <= target and peak <= MEGABYTES)]],
        )
        header = ["Page or file", "A process's first request", "Later ones", "Later ones within 300 ms"]
        print_table(f"The results site: {size}", header, rows)


if __name__ == "__main__":
    main()
