"""The check before opening and an entry's exact figures: the page's time, and the worker's behind it.

No peer has these pages.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from benchmarks.site import PAGE_TARGET, start_site
from benchmarks.timing import duration, print_table, seconds, verdict

PATIENTS, HIDDEN_PERCENT, PREDICTORS = 2070, 23, 100


def rows(slug: str, patients: int) -> Iterator[list[str]]:
    from challenge.models import Challenge
    from riskboard.admin.display import address
    from submissions import house, intake
    from tests import simulated, site
    from tests.pages import browse
    from tests.riskboard.wizard.test_wizard import Wizard

    client, rng = browse(site.make_user(slug, is_staff=True)), np.random.default_rng(0)

    def timed(name: str, ask: Callable[[], Any]) -> list[str]:
        answers = []
        waiting = seconds(lambda: answers.append(ask()), 1)
        worker = seconds(site.work, 1)
        page = max(waiting, seconds(lambda: client.get(answers[-1].request["PATH_INFO"]), 1))
        return [f"{patients:,}", name, f"{duration(page)} {verdict(page <= PAGE_TARGET)}", duration(worker)]

    table = {
        "id": [f"P{row}" for row in range(patients)],
        "time": rng.integers(1, 1500, patients),
        "event": rng.integers(0, 2, patients),
        **{f"x{n}": rng.normal(size=patients).round(3) for n in range(PREDICTORS)},
    }
    answers = {"split": {"seed": 1, "hidden_share": HIDDEN_PERCENT}, "about": {"heading": slug}}
    check = Wizard(client).start(trial=table).go_to("check", **answers).page.request["PATH_INFO"]
    yield timed("The set-up's check", lambda: client.post(check, follow=True))
    yield timed("Saving the draft", lambda: client.post(check, {"action": "draft"}, follow=True))
    yield timed("Opening the draft", lambda: client.post(f"/organise/{slug}/check/", follow=True))

    challenge = Challenge.objects.get(slug=slug)
    validation = challenge.validation_sets.get(name="final")
    ids = validation.outcomes().ids
    for team in (house.reference_team(challenge), house.baseline_team(challenge, "Noise")):
        upload = intake.Upload(simulated.table("id,score", ids, rng.normal(size=len(ids))), "scores.csv")
        entry = house.enter(team, validation, upload, None)
    site.work()
    yield timed("Compute all figures", lambda: client.post(address(entry, "figures"), follow=True))


def main() -> None:
    start_site()
    from django.test.utils import setup_test_environment

    setup_test_environment()
    list(rows("warm-up", PATIENTS))
    timings = (row for scale in (1, 10) for row in rows(f"times-{scale}", PATIENTS * scale))
    header = ["Patients", "Task", f"Page ({duration(PAGE_TARGET)})", "Worker"]
    print_table(f"Checks and figures, with {PREDICTORS} predictors", header, timings)


if __name__ == "__main__":
    main()
