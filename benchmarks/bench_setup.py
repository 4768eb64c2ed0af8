"""Importing, checking and exporting a challenge, and refusing a zip bomb.

The peer is a pandas script that reads the same tables and makes the main leak checks. That part of the import
is timed beside it. So is the whole import, which also resamples each set to see what it can tell apart,
stores the files and writes to the database.
"""

import os
import tempfile
import zipfile
from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.timing import duration, print_table, seconds, verdict, with_peak_megabytes
from riskboard.startup import load_django, open_site
from scoring.errors import InputError
from scoring.inputs.writing import csv_bytes

SIZES = {"training": 1600, "leaderboard": 157, "final": 313}
PREDICTORS = 100
HEAD = 'format = 1\nslug = "{slug}"\ntitle = "Simulated"\nsimulated = true\nfiles = {files}\n'
SET = """[[validation]]
name = "{name}"
outcomes = "{name}-outcomes.csv"
allow_few_events = true
[[phase]]
slug = "{name}"
kind = "{name}"
validation = "{name}"
"""


def predictor(number: int, rows: int, rng: np.random.Generator, *, mixed: bool) -> Any:
    """A mixed table is like a trial's: measurements with gaps, whole numbers, flags and words."""
    if not mixed:
        return rng.normal(size=rows).round(3)
    if number % 10 < 5:
        return np.where(rng.random(rows) < 0.1, np.nan, rng.lognormal(3, size=rows).round(2))
    if number % 10 < 7:
        return rng.integers(0, rng.choice([2, 5, 100, 1000]), rows)
    return rng.choice(["YES", "NO", ""] if number % 10 < 9 else ["Bone, multiple", "Liver", "NA"], rows)


def write_bundle(folder: Path, scale: int, *, mixed: bool = False) -> Path:
    rng = np.random.default_rng(0)
    folder.mkdir()
    manifest = HEAD.format(slug=folder.name, files=[f"{name}.csv" for name in SIZES])
    for name, size in SIZES.items():
        rows = size * scale
        ids = [f"{name}-{row}" for row in range(rows)]
        outcome = {"id": ids, "time": rng.integers(1, 1500, rows), "event": rng.integers(0, 2, rows)}
        released = {"id": ids, **{f"x{n}": predictor(n, rows, rng, mixed=mixed) for n in range(PREDICTORS)}}
        tables = {name: released | outcome}
        if name != "training":
            tables = {name: released, f"{name}-outcomes": outcome}
            manifest += SET.format(name=name)
        for stem, table in tables.items():
            (folder / f"{stem}.csv").write_bytes(csv_bytes(list(table), zip(*table.values(), strict=True)))
    (folder / "challenge.toml").write_text(manifest)
    return folder


def with_pandas(folder: Path) -> list[str]:
    """What an organiser's script would object to."""
    import pandas as pd

    downloads = [pd.read_csv(folder / f"{name}.csv", dtype={"id": str}) for name in SIZES]
    sets = [pd.read_csv(path, dtype={"id": str}, index_col="id") for path in folder.glob("*-outcomes.csv")]
    faults = ["repeated ids"] * pd.concat(sets).index.has_duplicates
    for hidden in sets:
        faults += ["outcomes"] * (not ((hidden.time >= 0) & hidden.event.isin([0, 1])).all())
        for table in downloads:
            numbers = table.set_index("id").select_dtypes("number")
            shared = numbers[numbers.index.isin(hidden.index)]
            if shared.empty:  # The same patients may be there under other ids.
                faults += [name for name in numbers if hidden.time.isin(numbers[name]).mean() > 0.98]
                continue
            truth, ranks = hidden.loc[shared.index], shared.rank()
            auc = 0.5 + (ranks[truth.event == 1].mean() - ranks[truth.event == 0].mean()).abs() / len(ranks)
            tells = (auc >= 0.95) | (ranks.corrwith(truth.time.rank()).abs() >= 0.9)
            faults += [*shared.columns[tells | shared.eq(truth.time, axis=0).all()]]
    return faults


def timings(folder: Path) -> Iterator[list[object]]:
    from challenge import opening
    from challenge.bundle.contents import contents_of
    from challenge.bundle.reading import read_bundle
    from challenge.models import Challenge
    from challenge.review import Review, overlaps, review_downloads, review_ids
    from riskboard.bundles.exporting import export_bundle
    from riskboard.bundles.importing import import_bundle

    def load(path: Path) -> None:
        import_bundle(read_bundle(path), None)

    def read_and_check(path: Path) -> None:
        contents = contents_of(read_bundle(path))
        review = Review(faults=list(overlaps(contents.sets)))
        review_ids(review, contents.sets)
        review_downloads(review, contents.columns, contents.sets, contents.downloads, contents.findings)
        review.require_passed()

    load(write_bundle(folder / "warm-up", 1))
    for kind, scale in product(("numbers", "mixed"), (1, 10)):
        path = write_bundle(folder / f"{kind}-{scale}", scale, mixed=kind == "mixed")
        whole = seconds(partial(load, path), 1)
        part, peer = (seconds(partial(work, path), 7) for work in (read_and_check, with_pandas))
        challenge = Challenge.objects.get(slug=path.name)
        rest = (partial(opening.review, challenge), partial(export_bundle, challenge, None))
        yield [
            f"{sum(SIZES.values()) * scale:,}",
            kind,
            duration(peer),
            *(f"{duration(ours)}, {peer / ours:.2f}× {verdict(peer >= 2 * ours)}" for ours in (part, whole)),
            *(duration(seconds(w, 1)) for w in rest),
        ]


def refuse(path: Path) -> float:
    load_django()
    from challenge.bundle.reading import read_bundle

    def attempt() -> None:
        try:
            read_bundle(path)
        except InputError:
            return
        raise AssertionError("The bomb was read.")

    return seconds(attempt, 1)


def bomb(path: Path) -> list[object]:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("challenge.toml", HEAD.format(slug="bomb", files=["zeros.csv"]))
        with archive.open("zeros.csv", "w") as file:
            for _ in range(1000):
                file.write(bytes(10**6))
    taken, megabytes = with_peak_megabytes(refuse, path)
    return ["1 GB", duration(taken), f"{megabytes:.0f} MB", verdict(taken < 2 and megabytes < 1000)]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(RISKBOARD_DATA=f"{folder}/data", DATABASE_URL="", REDIS_URL="")
        header = ["Unpacks to", "Refused in", "Peak memory", "Within 2 s and 1 GB"]
        print_table("A bundle that is a zip bomb", header, [bomb(Path(folder) / "bomb.zip")])
        open_site()
        header = ["Patients", "Columns", "pandas", "Reading and leak checks (2×)", "The whole import (2×)"]
        header += ["The check before opening", "Export"]
        print_table(f"A challenge with {PREDICTORS} predictors", header, timings(Path(folder)))


if __name__ == "__main__":
    main()
