"""Whole commands, each in a new process, on simulated data. Other benchmarks time the rest.

The peer of `riskboard score` is the script that an organiser would write with pandas, and scikit-survival or
scikit-learn. A sample of its resamples is timed and scaled to 10,000. Its imports are not counted, and it
leaves out the shuffles and descriptions that our time includes. No other tool does the other commands' work.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from sksurv.metrics import cumulative_dynamic_auc

from benchmarks.report_inputs import CLASSES, simulated_set
from benchmarks.timing import duration, print_table, seconds, verdict
from scoring.data import Floats, Ints
from scoring.settings import OutcomeKind
from scoring.window import month_times
from tests import hosted
from tests.bundles import write_files
from tests.live import LiveSite

RESAMPLES = 10_000
PEER_SECONDS = 1
TIMES = month_times(range(6, 31))
SCORED: tuple[tuple[OutcomeKind, int, int], ...] = (
    ("survival", 51, 313),
    ("binary", 10, 2_400),
    ("categories", 10, 2_400),
)
TEAMS = 5
MANIFEST = """format = 1
slug = "trial"
title = "Simulated"
simulated = true
draft = true
[[validation]]
name = "final"
outcomes = "outcomes.csv"
reference = "Reference.csv"
allow_few_events = true
[[phase]]
slug = "final"
kind = "final"
validation = "final"
"""
ENTER = """
from pathlib import Path
from challenge.models import Phase
from submissions import intake
from tests import site
phase = Phase.objects.get()
for path in Path(folder).glob("Team *.csv"):
    user = site.make_member(phase.challenge, path.stem.replace(" ", ""), path.stem)
    intake.submit(user, phase, intake.Upload(path.read_bytes(), path.name))
"""
Rows = Iterator[list[object]]


def write_set(folder: Path, kind: OutcomeKind, models: int, patients: int) -> list[Path]:
    """The outcomes, then each model's predictions."""
    given = simulated_set(kind, models, patients)
    files = {file.name: file.data for file in (given.outcomes, *(entry.file for entry in given.entries))}
    return [write_files(folder, files) / name for name in files]


def organisers_script(kind: OutcomeKind, truth: Path, *paths: Path) -> tuple[float, list[float]]:
    """Its seconds, scaled to all resamples, and each model's score."""
    start = time.perf_counter()
    outcomes = pd.read_csv(truth, index_col="id")
    column = CLASSES[-1] if kind == "categories" else "score"
    models = [pd.read_csv(path, index_col="id")[column].loc[outcomes.index].to_numpy() for path in paths]
    if kind == "survival":
        # It refuses a censoring curve that reaches zero at an event, which has no bearing on the window.
        event = (outcomes.event == 1) & (outcomes.time < outcomes.time.max())
        observed = np.rec.fromarrays([event.to_numpy(), outcomes.time.to_numpy()])
    else:
        observed = outcomes.outcome.isin([1, CLASSES[-1]]).to_numpy()

    def score(model: Floats, rows: Ints) -> float:
        if kind != "survival":
            return float(roc_auc_score(observed[rows], model[rows]))
        auc = cumulative_dynamic_auc(observed, observed[rows], model[rows], TIMES)[0]
        return float(np.trapezoid(auc, TIMES) / np.ptp(TIMES))

    scores = [score(model, np.arange(len(outcomes))) for model in models]
    random, done, looping = np.random.default_rng(0), 0, time.perf_counter()
    while done < 2 or time.perf_counter() < looping + PEER_SECONDS:
        rows = random.integers(len(outcomes), size=len(outcomes))
        for model in models:
            score(model, rows)
        done += 1
    return looping - start + (time.perf_counter() - looping) * RESAMPLES / done, scores


def riskboard(*arguments: object) -> tuple[float, bytes]:
    start = time.perf_counter()
    line = [sys.executable, "-m", "riskboard", *map(str, arguments)]
    done = subprocess.run(line, check=True, capture_output=True)
    return time.perf_counter() - start, done.stdout


def scoring(folder: Path) -> Rows:
    for kind, models, usual in SCORED:
        options = ["--type", kind, "--reference", "Reference", "--json"]
        riskboard("score", *write_set(folder, kind, 2, 313), *options)  # Compiles the kernels.
        for patients in (usual, 10 * usual):
            paths = write_set(folder, kind, models, patients)
            ours, printed = riskboard("score", *paths, *options)
            peer, scores = organisers_script(kind, *paths)
            found = {model["name"]: model["score"] for model in json.loads(printed)["models"]}
            gap = max(abs(found[path.stem] - score) for path, score in zip(paths[1:], scores, strict=True))
            figures = [duration(ours), duration(peer), f"{peer / ours:,.0f}×", verdict(peer >= 2 * ours)]
            target = verdict(ours <= 5) if patients == 313 else ""
            yield [kind, f"{models} × {patients:,}", *figures, target, f"{gap:.0e}"]


def a_challenge(folder: Path, patients: int) -> dict[str, float]:
    """A challenge's life, with no worker: each command does its own work."""
    site, bundle, report = LiveSite(folder / "site"), folder / "bundle", folder / "report"
    write_set(bundle, "survival", TEAMS + 1, patients)
    (bundle / "challenge.toml").write_text(MANIFEST)
    taken: dict[str, float] = {}

    def run(command: str, *arguments: object, label: str = "") -> None:
        taken[label or command] = seconds(lambda: site.run(*command.split(), *arguments), 1)

    run("user add", "ada", "--organiser", label="user add, which also makes the database")
    run("challenge import", bundle)
    run("challenge open", "trial")
    run("challenge export", "trial", folder / "bundle.zip")
    hosted.python(site, f"folder = {str(bundle)!r}\n{ENTER}")
    run("challenge close", "trial", "final", label="challenge close, which also scores the entries")
    run("challenge rescore", "trial")
    run("challenge publish", "trial")
    run("challenge report", "trial", report)
    run("verify", next(report.glob("*.zip")))
    run("render", report / "results.json", folder / "rendered")
    with site:
        taken["serve, until it is ready"] = seconds(site.serve, 1)
    return taken


def main() -> None:
    taken = min(riskboard("--help")[0] for _ in range(3))
    print_table(
        "Starting", ["Command", "Time", "0.3 s"], [["--help", duration(taken), verdict(taken <= 0.3)]]
    )
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        header = ["Type", "Files × patients", "riskboard", "Script, scaled", "Speed-up", "2×", "5 s"]
        print_table("riskboard score", [*header, "Largest difference in a score"], scoring(folder / "score"))
        with LiveSite(folder / "demo") as site:
            demo = seconds(lambda: site.serve("demo"), 1)
        usual, large = (a_challenge(folder / str(patients), patients) for patients in (313, 3_130))
    print_table("The demo, which has one size", ["Command", "Until it is ready"], [["demo", duration(demo)]])
    print_table(
        f"A challenge with {TEAMS} teams and a reference",
        ["Command", "313 patients", "3,130 patients"],
        ([command, duration(usual[command]), duration(large[command])] for command in usual),
    )


if __name__ == "__main__":
    main()
