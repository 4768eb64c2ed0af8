"""From upload to visible score on the embedded default, with 10,000 resamples."""

import re
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks.timing import duration, print_table, verdict
from tests import simulated
from tests.live import LiveSite, wait_for, write_bundle

PASSWORD = "a long benchmark password"
Choose = Callable[[Path], Callable[[], object]]
"""Gets ready to send a file. What it returns is timed: sending it, and waiting for its result."""


def through_api(site: LiveSite) -> Iterator[Choose]:
    with site.client(site.add_member("api", "API")) as api:

        def send(file: Path) -> None:
            sent = api.post(
                "/api/v1/challenges/trial/phases/open/submissions", files={"file": file.read_bytes()}
            )
            place = f"/api/v1/submissions/{sent.raise_for_status().json()['id']}"
            wait_for(lambda: api.get(place).json()["status"] == "scored", every=0.02)

        yield lambda file: partial(send, file)


def through_command(site: LiveSite) -> Iterator[Choose]:
    account = {"RISKBOARD_URL": site.url, "RISKBOARD_TOKEN": site.add_member("command", "Command")}
    yield lambda file: partial(site.run, "submit", file, "--challenge", "trial", "--phase", "open", **account)


def through_page(site: LiveSite) -> Iterator[Choose]:
    """From pressing Submit to seeing the result, in Chromium."""
    site.run("user", "add", "page", "--join", "trial/Page", "--password-stdin", stdin=PASSWORD)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(base_url=site.url)
        page.goto("/accounts/login/")
        page.locator("[name=login]").fill("page")
        page.locator("[name=password]").fill(PASSWORD)
        page.keyboard.press("Enter")
        page.get_by_role("button", name="Log out").wait_for()

        def choose(file: Path) -> Callable[[], None]:
            page.goto("/challenges/trial/submit/open/")
            page.get_by_label("File of predictions").set_input_files(file)
            return send

        def send() -> None:
            page.get_by_role("button", name="Submit").click()
            # Playwright's own waiting backs off to half a second.
            result = page.locator("#result").get_by_text(re.compile("This entry (became|did not replace)"))
            wait_for(result.count, every=0.02)

        yield choose
        browser.close()


def timings(choose: Choose, folder: Path, patients: int, uploads: int) -> list[float]:
    taken = []
    for seed in range(uploads):
        file = folder / f"entry-{seed}.csv"
        file.write_bytes(simulated.predictions_file("open", 0.2 + 0.79 * seed / uploads, seed, patients))
        send = choose(file)
        time.sleep(np.random.default_rng(seed).uniform(0, 0.2))  # Out of step with the worker's polling.
        start = time.perf_counter()
        send()
        taken.append(time.perf_counter() - start)
    return taken


def rows() -> Iterator[list[object]]:
    for patients in (313, 3130):
        with tempfile.TemporaryDirectory() as folder, LiveSite(folder) as site:
            site.run(
                "challenge",
                "import",
                write_bundle(site.folder / "bundle", 100, {"open": patients, "final": 313}),
            )
            site.serve()
            doors = [("API", through_api, 40), ("riskboard submit", through_command, 10)]
            if shutil.which("chromium"):
                doors.append(("Page", through_page, 20))
            for name, door, uploads in doors:
                for choose in door(site):
                    median, high = np.percentile(timings(choose, site.folder, patients, uploads), [50, 95])
                    yield [
                        name,
                        f"{patients:,}",
                        uploads,
                        duration(median),
                        duration(high),
                        verdict(high <= 1),
                    ]


if __name__ == "__main__":
    header = ["Through", "Patients", "Uploads", "Median", "95th percentile", "Within 1 s"]
    print_table("From upload to visible score", header, rows())
