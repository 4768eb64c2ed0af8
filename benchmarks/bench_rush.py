"""The last minute before a deadline: 1,000 uploads from 200 teams, with 20 people watching the leaderboard.

The load is open: uploads start on a timetable, however slow the site is, and their times count from it.
It comes from this process, over loopback, so it shares the site's cores. The patients are simulated.
`--share 0.2` runs a fifth of the minute at the same rate, and `--uploads` sets another rate. Teams ask for
their result as often as the page does; `--ask-every 0.05` measures in finer steps, and adds load.
"""

import argparse
import http.client
import json
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from benchmarks.timing import duration, print_table, verdict
from tests import crowd, simulated
from tests.live import LiveSite, write_bundle
from tests.servers import NotInstalledError, Postgres, Redis

UPLOADS, TEAMS, SECONDS, READERS, PATIENTS, FINALISTS = 1000, 200, 60, 20, 313, 50
SCORE_TARGET, BOARD_TARGET, SLOWING_TARGET = 2, 0.1, 1.5
ASK_EVERY, READ_EVERY, GIVE_UP_AFTER = 0.25, 1, 60
PHASES = "/api/v1/challenges/trial/phases"
PAGE = "/challenges/trial/leaderboard/open/"
BOARDS = (PAGE, f"{PHASES}/open/leaderboard", f"{PAGE}table/", f"{PHASES}/open/leaderboard")


class RefusedError(Exception):
    pass


@dataclass
class Rush:
    port: int
    scored: list[float] = field(default_factory=list)
    looks: list[int] = field(default_factory=list)
    reads: list[float] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    over: threading.Event = field(default_factory=threading.Event)

    def fetch(self, path: str, token: str = "", file: bytes | None = None) -> bytes:
        """With the standard library, which takes a fraction of httpx's CPU time."""
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        if file:
            headers["Content-Type"] = "multipart/form-data; boundary=edge"
            part = b'Content-Disposition: form-data; name="file"; filename="scores.csv"'
            file = b"--edge\r\n%s\r\n\r\n%s\r\n--edge--\r\n" % (part, file)
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=GIVE_UP_AFTER)) as connection:
            connection.request("POST" if file else "GET", path, file, headers)
            answer = connection.getresponse()
            if answer.status != (202 if file else 200):
                raise RefusedError(answer.status)
            return answer.read()

    def enter(self, phase: str, token: str, file: bytes, due: float) -> int:
        """Return how often the team had to ask for its result."""
        entry, looks = json.loads(self.fetch(f"{PHASES}/{phase}/submissions", token, file)), 0
        while entry["status"] != "scored":
            if entry["status"] == "failed" or time.perf_counter() > due + GIVE_UP_AFTER:
                raise RefusedError(entry["status"])
            time.sleep(max(ASK_EVERY, (time.perf_counter() - due) / 10))  # As the page does.
            entry = json.loads(self.fetch(f"/api/v1/submissions/{entry['id']}", token))
            looks += 1
        return looks

    def upload(self, token: str, file: bytes, due: float) -> None:
        with self.counting_errors():
            self.looks.append(self.enter("open", token, file, due))
            self.scored.append(time.perf_counter() - due)

    def read(self, number: int) -> None:
        due = time.perf_counter() + READ_EVERY * number / READERS
        while not self.over.wait(max(0, due - time.perf_counter())):
            with self.counting_errors():
                self.fetch(BOARDS[number % len(BOARDS)])
                self.reads.append(time.perf_counter() - due)
            due += READ_EVERY

    @contextmanager
    def counting_errors(self) -> Iterator[None]:
        try:
            yield
        except (OSError, http.client.HTTPException, RefusedError) as error:
            self.errors.append(repr(error))

    def run(self, tokens: list[str], share: float) -> None:
        rng, count = np.random.default_rng(0), round(UPLOADS * share)
        moments = np.sort(rng.uniform(0, SECONDS * share, count))
        skills = rng.uniform(0.2, 0.95, count)
        files = [simulated.predictions_file("open", skills[i], i, PATIENTS) for i in range(count)]
        with ThreadPoolExecutor(READERS + count) as pool:
            readers = [pool.submit(self.read, number) for number in range(READERS)]
            try:
                start, uploads = time.perf_counter(), []
                for number, (moment, file) in enumerate(zip(moments, files, strict=True)):
                    time.sleep(max(0, start + moment - time.perf_counter()))
                    uploads.append(pool.submit(self.upload, tokens[number % TEAMS], file, start + moment))
                for upload in uploads:
                    upload.result()
            finally:
                self.over.set()
            for reader in readers:
                reader.result()


def measure(servers: list[Any], share: float, *, with_reports: bool) -> tuple[Rush, str]:
    with ExitStack() as stack:
        environment: dict[str, str] = {}
        for server in servers:
            environment |= stack.enter_context(server()).environment
        site = stack.enter_context(
            LiveSite(stack.enter_context(tempfile.TemporaryDirectory()), **environment)
        )
        sizes = {"open": PATIENTS, "final": PATIENTS}
        site.run("challenge", "import", write_bundle(site.folder / "bundle", sizes=sizes))
        tokens = list(crowd.add_teams(site, TEAMS).values())
        site.serve()
        rush = Rush(site.port)

        def enter_final(number: int) -> None:
            file = simulated.predictions_file("final", 0.3 + number / 100, number, PATIENTS)
            rush.enter("final", tokens[number], file, time.perf_counter())

        with ThreadPoolExecutor(5) as pool:
            list(pool.map(enter_final, range(FINALISTS)))
        if not with_reports:
            rush.run(tokens, share)
            return rush, "none"
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with crowd.run_beside(site, "benchmarks.bench_rush", "--organiser", **pipes) as organiser:
            if not organiser.stdout.readline():
                raise RuntimeError("No report was started.")
            rush.run(tokens, share)
            return rush, organiser.communicate()[0].strip()


def keep_asking_for_reports() -> None:
    """Until standard input closes, always have the next preview of the results waiting."""
    from riskboard.startup import load_django

    load_django()
    from challenge import access
    from leaderboard.publication import publishing
    from submissions import jobs

    first = publishing.request_preview(access.challenge_called("trial"), None)
    previews = first.challenge.jobs.filter(kind="preview")
    while previews.filter(status="queued").exists():
        time.sleep(0.1)
    print("started", flush=True)
    parent = threading.Thread(target=sys.stdin.read)
    parent.start()
    while parent.is_alive():
        if not previews.filter(status="queued").exists():
            jobs.start(first.kind, first.challenge, first.title, None, **first.arguments)
        parent.join(0.5)
    begun = Counter(previews.exclude(status="queued").values_list("status", flat=True))
    print(", ".join(f"{count} {status}" for status, count in begun.items()))


def rows(share: float) -> Iterator[list[object]]:
    for name, servers in (("SQLite", []), ("PostgreSQL and Redis", [Postgres, Redis])):
        calm = None
        for with_reports in (False, True):
            try:
                rush, reports = measure(servers, share, with_reports=with_reports)
            except NotInstalledError as error:
                yield [name, f"not run: {error}"]
                break
            median, score = np.percentile(rush.scored, [50, 95]).tolist()
            board = float(np.percentile(rush.reads, 95))
            slowing = ""
            if calm:
                ratios = score / calm[0], board / calm[1]
                slowing = f"{ratios[0]:.2f}×, {ratios[1]:.2f}× {verdict(max(ratios) <= SLOWING_TARGET)}"
            calm = score, board
            yield [
                name,
                reports,
                len(rush.scored),
                f"{dict(Counter(rush.errors)) or 0} {verdict(not rush.errors)}",
                f"{np.mean(np.array(rush.looks) > 1):.1%}",
                duration(median),
                f"{duration(score)} {verdict(score <= SCORE_TARGET)}",
                f"{duration(board)} {verdict(board <= BOARD_TARGET)}",
                slowing,
            ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--share", type=float, default=1)
    parser.add_argument("--organiser", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("--ask-every", type=float, default=ASK_EVERY)
    parser.add_argument("--uploads", type=int, default=UPLOADS)
    options = parser.parse_args()
    ASK_EVERY, UPLOADS = options.ask_every, options.uploads
    if options.organiser:
        keep_asking_for_reports()
    else:
        title = f"{UPLOADS * options.share:,.0f} uploads in {SECONDS * options.share:g} s, {READERS} readers"
        header = ["Set-up", "Reports built meanwhile", "Scored", "Errors", "Missed the first look"]
        header += [
            "To score, median",
            "To score, 95% (2 s)",
            "Leaderboard, 95% (100 ms)",
            "Slowed by reports (1.5×)",
        ]
        print_table(title, header, rows(options.share))
