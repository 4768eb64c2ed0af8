"""`riskboard backup` and `restore` on a simulated site, beside Django's dumpdata and loaddata with tar."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.timing import duration, print_table, verdict
from tests import hosted
from tests.live import LiveSite

SIZES = (2_000, 20_000)
MIGRATE = "from riskboard.startup import open_site; open_site()"
FILL = """
from django.conf import settings
from challenge import storage
from submissions.models import Score, Submission
from tests import site
challenge = site.make_challenge()
phase = challenge.phases.get(slug="open")
teams = [challenge.teams.create(name=f"Team {n}") for n in range(size // 25)]
entries, data = [], site.predictions_file()
for n in range(size):
    file_hash = storage.digest(data + b"%d" % n)
    path = settings.DATA_FOLDER / "files" / storage.name_of(file_hash)
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(data + b"%d" % n)
    entries.append(Submission(team=teams[n // 25], phase=phase, validation=phase.validation, number=n,
                              rung=n, status="done", file_hash=file_hash))
Submission.objects.bulk_create(entries)
Score.objects.bulk_create(
    Score(submission=e, value=0.7, low=0.6, high=0.8, seed=1, file_hash=e.file_hash) for e in entries
)
"""


def run(site: LiveSite, *commands: list[object]) -> tuple[float, float]:
    """Seconds for all the commands, and the largest one's megabytes."""
    environment = {**site.environment, "DJANGO_SETTINGS_MODULE": "riskboard.settings"}
    started, peak = time.perf_counter(), 0
    for command in commands:
        with subprocess.Popen(list(map(str, command)), env=environment, stdout=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise RuntimeError(f"{command} failed.")
        peak = max(peak, usage.ru_maxrss)
    return time.perf_counter() - started, peak / 1024


def rows(size: int, folder: Path) -> Iterator[list[object]]:
    site, ours, theirs = (LiveSite(folder / name) for name in ("site", "ours", "theirs"))
    hosted.python(site, f"{MIGRATE}\nsize = {size}\n{FILL}")
    riskboard, django = ([sys.executable, "-m", name] for name in ("riskboard", "django"))
    backup, dump, tar = folder / "site.zip", folder / "dump.jsonl.gz", folder / "files.tgz"
    skipped = ["-e", "contenttypes", "-e", "auth.permission"]
    measured = {
        "backup": (
            run(site, [*riskboard, "backup", backup]),
            run(
                site,
                [*django, "dumpdata", "-v0", "--format", "jsonl", *skipped, "-o", dump],
                ["tar", "czf", tar, "-C", site.folder / "data", "files"],
            ),
        ),
        "restore": (
            run(ours, [*riskboard, "restore", backup]),
            run(
                theirs,
                [*django, "migrate"],
                [*django, "loaddata", dump],
                ["tar", "xzf", tar, "-C", theirs.folder / "data"],
                ["sync", "-f", theirs.folder],
            ),
        ),
    }
    for name, ((taken, megabytes), (peer, _)) in measured.items():
        ratio = f"{peer / taken:.1f}×"
        yield [
            name,
            f"{size:,}",
            duration(taken),
            f"{megabytes:.0f} MB",
            duration(peer),
            ratio,
            verdict(peer >= 2 * taken),
        ]


def all_rows() -> Iterator[list[object]]:
    for size in map(int, sys.argv[1:] or SIZES):
        with tempfile.TemporaryDirectory() as folder:
            yield from rows(size, Path(folder))


if __name__ == "__main__":
    header = ["Command", "Submissions", "riskboard", "Peak memory", "Django and tar", "Speed-up", "Target 2×"]
    print_table("Backup and restore, on SQLite and a folder", header, all_rows())
