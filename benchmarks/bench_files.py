"""Reading files, refusing those past a limit, and checking for leaks.

All data are simulated. The peer for reading is pandas, doing the same job with none of the checks.
Several files are read for one set, as in use, so riskboard has indexed its ids already.
"""

import gzip
import io
import resource
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from benchmarks.timing import duration, print_table, seconds, verdict, with_peak_megabytes
from scoring.errors import TooLargeError
from scoring.inputs import limits
from scoring.inputs.outcomes import read_outcomes
from scoring.inputs.predictions import read_predictions
from scoring.inputs.table import read_table
from scoring.inputs.writing import csv_bytes
from scoring.preparation.leaks import check_download
from scoring.preparation.release import prepare
from scoring.preparation.splitting import Split
from scoring.settings import Columns, Settings

COLUMNS, SETTINGS = Columns(), Settings()
FORMS = ("Six decimals", "All digits", "R's write.csv")
Rows = Iterator[tuple[object, ...]]


def simulated(n: int, columns: dict[str, Any]) -> bytes:
    ids = [f"P{at:07}" for at in np.random.default_rng(n).permutation(n)]
    return csv_bytes(
        ["id", *columns], zip(ids, *(column.tolist() for column in columns.values()), strict=True)
    )


def follow_up(n: int) -> dict[str, Any]:
    rng = np.random.default_rng(0)
    return {"time": rng.exponential(700, n).astype(int), "event": (rng.random(n) < 0.6).astype(int)}


def scores(n: int, form: str) -> bytes:
    values = np.random.default_rng(1).normal(size=n)
    data = simulated(n, {"score": values.round(6) if form == "Six decimals" else values})
    if form != "R's write.csv":
        return data
    rows = enumerate((line.split(b",") for line in data.splitlines()[1:]), 1)
    return b'"","id","score"\n' + b"".join(b'"%d","%s",%.15g\n' % (at, i, float(x)) for at, (i, x) in rows)


def with_pandas(data: bytes, ids: Any) -> Any:
    import pandas as pd

    return pd.read_csv(io.BytesIO(data), dtype={"id": str}, index_col="id").score.loc[ids].to_numpy()


def reading() -> Rows:
    for n, form in [*product((313, 3_130), FORMS), (200_000, FORMS[0]), (limits.MAX_ROWS, FORMS[0])]:
        truth, data, repeats = simulated(n, follow_up(n)), scores(n, form), 101 if n < 10_000 else 3
        outcomes = read_outcomes(truth, "outcomes.csv", COLUMNS, SETTINGS)
        ours = seconds(partial(read_predictions, data, "p.csv", outcomes, SETTINGS), repeats)
        peer = seconds(partial(with_pandas, data, outcomes.ids), repeats)
        yield f"{n:,}", form, duration(ours), duration(peer), f"{peer / ours:.1f}×", verdict(peer >= 2 * ours)


def zipped(files: dict[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def workbook(far_cell: str) -> bytes:
    import openpyxl

    book, buffer = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"] = book.active[far_cell] = "id"
    book.save(buffer)
    return buffer.getvalue()


def long_rows(count: int) -> bytes:
    return b"id,score\n" + (b"P" * 40 + b",0.12345\n") * count


OVER: dict[str, Callable[[], bytes]] = {
    "Bytes": lambda: long_rows(2_040_817),
    "Bytes, gzip": lambda: gzip.compress(long_rows(2_040_817), 1),
    "Bytes, zip": lambda: zipped({"p.csv": long_rows(2_040_817)}),
    "Rows": lambda: long_rows(limits.MAX_ROWS + 1),
    "Rows, gzip": lambda: gzip.compress(long_rows(limits.MAX_ROWS + 1), 1),
    "Columns": lambda: b"a," * limits.MAX_COLUMNS + b"a\n",
    "Cells": lambda: (b"12," * 999 + b"12\n") * 20_002,
    "Cells, a 5 kB workbook": lambda: workbook("T1000001"),
    "The largest sheet, a 5 kB workbook": lambda: workbook("XFD1048576"),
}


def refuse(data: bytes) -> float:
    resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))

    def attempt() -> None:
        try:
            read_table(data, "big")
        except TooLargeError:
            return
        raise AssertionError("The file was accepted.")

    return seconds(attempt, 1)


def refusals() -> Rows:
    for name, make in OVER.items():
        taken, _ = with_peak_megabytes(refuse, make())
        yield name, duration(taken), verdict(taken <= 2)


def preparation() -> Rows:
    rng = np.random.default_rng(1)
    for n in (2_000, 20_000):
        features = {
            f"x{at}": np.where(rng.random(n) < 0.1, np.nan, rng.lognormal(size=n).round(2))
            for at in range(90)
        }
        features |= {f"c{at}": rng.choice(["YES", "NO", ""], n) for at in range(39)}
        whole, released = simulated(n, follow_up(n) | features), simulated(n, features)
        hidden = {"final": read_outcomes(whole, "trial.csv", COLUMNS, SETTINGS)}
        split = seconds(partial(prepare, read_table(whole, "trial.csv"), COLUMNS, SETTINGS, Split()), 1)
        check = seconds(partial(check_download, released, "features.csv", hidden, COLUMNS), 1)
        yield f"{n:,} × 130", duration(split), duration(check), verdict(check <= n / 2_000)


def main() -> None:
    header = ["Rows", "Saved with", "riskboard", "pandas", "Ratio", "2×"]
    print_table("Reading and checking a prediction file", header, reading())
    print_table("Refusing a file just over a limit, under a 1 GB cap", ["Limit", "Time", "2 s"], refusals())
    header = ["Table", "Split and write", "Leak check", "1 s for 2,000 rows"]
    print_table("Preparing a challenge (no peer does this)", header, preparation())


if __name__ == "__main__":
    main()
