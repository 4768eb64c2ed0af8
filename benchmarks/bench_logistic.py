"""Logistic baselines beside R's glm, statsmodels and scikit-learn, on simulated rows."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations_with_replacement
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression

from baselines.logistic import Logistic
from baselines.logistic.shapes import POWERS
from baselines.model_file import Missing
from baselines.recalibration import Recalibrated
from benchmarks.timing import duration, print_table, seconds, verdict
from scoring.threads import one_thread

ROWS = 12_000
OPTIONAL = ["volume", *(f"factor{number}" for number in range(1, 10))]
FEATURES = ["psa", "age", *OPTIONAL]
PATTERNS = 2 ** len(OPTIONAL)
R_LOOP = """
given <- commandArgs(TRUE); rows <- read.csv(given[1]); sampled <- as.integer(given[2])
optional <- c("volume", paste0("factor", 1:9)); set.seed(0)
cat(system.time(for (pattern in sample(0:1023, sampled)) {
  known <- optional[bitwAnd(pattern, 2^(0:9)) > 0]
  glm(reformulate(c("log(psa)", "age", known), "outcome"), binomial, rows)
})[["elapsed"]] / sampled)
"""
Row = tuple[str, ...]
REPEATS = 21


def simulate(rows: int) -> pd.DataFrame:
    """Ten cohorts; each optional predictor is absent from one of them, and has 3% of gaps in the rest."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"id": np.arange(rows), "cohort": rng.integers(0, 10, rows)})
    table = table.assign(psa=rng.lognormal(1.7, 0.7, rows), age=rng.normal(64, 7, rows))
    table["volume"] = rng.lognormal(3.7, 0.4, rows)
    table[OPTIONAL[1:]] = 1.0 * (rng.random((rows, 9)) < 0.2)
    effects = table[OPTIONAL[1:]] @ np.linspace(-0.5, 0.8, 9)
    table["outcome"] = 1 * (
        rng.random(rows) < expit(np.log(table.psa / table.volume) + 0.03 * table.age + effects - 1)
    )
    for number, name in enumerate(OPTIONAL):
        table[name] = table[name].mask((table.cohort == number % 5) | (rng.random(rows) < 0.03))
    return table


def model(missing: Missing = "available-cases") -> Logistic:
    options = {"shapes": {"psa": "log"}, "cuts": {"volume": [30, 50]}, "cohort": "cohort"}
    return Logistic(FEATURES, required=FEATURES[:2], missing=missing).set_params(**options)


def compared(what: str, rows: int, ours: float, peer: str, theirs: float) -> Row:
    ratio = theirs / ours
    return what, f"{rows:,}", duration(ours), peer, duration(theirs), f"{ratio:.1f}×", verdict(ratio >= 2)


def fit_all(table: pd.DataFrame) -> object:
    return model().fit(table, table.outcome).dump_state()


def every_pattern(folder: Path) -> Iterator[Row]:
    for rows, sampled in ((ROWS, 64), (10 * ROWS, 16)):
        table = simulate(rows)
        ours = seconds(partial(fit_all, table), 1)
        what = f"All {PATTERNS:,} available-cases models"
        if shutil.which("Rscript") is None:
            yield what, f"{rows:,}", duration(ours), "R glm", "SKIPPED: R is not installed", "", ""
            continue
        table.to_csv(folder / "rows.csv", index=False)
        (folder / "loop.R").write_text(R_LOOP)
        each = float(
            subprocess.check_output(["Rscript", folder / "loop.R", folder / "rows.csv", str(sampled)])
        )
        yield compared(what, rows, ours, f"R glm ({sampled} timed, scaled)", each * PATTERNS)


def with_scikit_learn(columns: pd.DataFrame, y: pd.Series, with_errors: bool) -> object:
    """It has no standard errors, so its users invert the information matrix themselves."""
    fit = LogisticRegression(C=np.inf, solver="newton-cholesky").fit(columns, y)
    if not with_errors:
        return fit
    design = np.vstack([np.ones(len(y)), columns.to_numpy().T])
    risks = list(enumerate(fit.predict_proba(columns).T[1:]))
    blocks = [[(design * (p * ((a == b) - q))) @ design.T for b, q in risks] for a, p in risks]
    return fit, np.sqrt(np.linalg.inv(np.block(blocks)).diagonal())


def fastest_peer(columns: pd.DataFrame, y: pd.Series, *, with_errors: bool = True) -> tuple[str, float]:
    """On one thread, like ours."""
    statsmodels = sm.Logit if y.max() == 1 else sm.MNLogit
    peers: dict[str, Callable[[], object]] = {
        "statsmodels": lambda: statsmodels(y.to_numpy(), sm.add_constant(columns.to_numpy())).fit(disp=0),
        "scikit-learn": partial(with_scikit_learn, columns, y, with_errors),
    }
    with one_thread():
        return min(((name, seconds(fit, REPEATS)) for name, fit in peers.items()), key=lambda peer: peer[1])


def single_fits(rows: int) -> Iterator[Row]:
    table = simulate(rows).fillna({"volume": 40}).fillna(0)
    y = table.outcome
    ours = seconds(partial(Logistic(FEATURES).fit, table, y), REPEATS)
    yield compared("One model, 12 predictors", rows, ours, *fastest_peer(table[FEATURES], y))

    ours = seconds(partial(Logistic(["psa", "age"], shapes={"psa": "fp2"}).fit, table, y), REPEATS)
    candidates = len(POWERS) + len(list(combinations_with_replacement(POWERS, 2)))
    candidate = table[["age"]].assign(log=np.log(table.psa), root=np.sqrt(table.psa))
    peer, each = fastest_peer(candidate, y, with_errors=False)
    yield compared("FP2 search", rows, ours, f"{peer} (1 of {candidates} timed, scaled)", each * candidates)

    rng = np.random.default_rng(0)
    logs = rng.normal([0, -1, -2], [0, 0.5, 1], (rows, 3))
    label = pd.Series((logs + rng.gumbel(size=logs.shape)).argmax(axis=1))
    given = pd.DataFrame(softmax(logs, axis=1), columns=["none", "low", "high"])
    ours = seconds(partial(Recalibrated(list(given)).fit, given, label), REPEATS)
    yield compared("Recalibration, 3 classes", rows, ours, *fastest_peer(pd.DataFrame(logs[:, 1:]), label))


def strategies(folder: Path) -> Iterator[Row]:
    tables = [simulate(rows) for rows in (ROWS, 10 * ROWS)]

    def fit_and_predict(missing: Missing, table: pd.DataFrame) -> object:
        return model(missing).set_params(imputations=3).fit(table, table.outcome).predict_proba(table[:100])

    def command() -> object:
        files = [folder / "model.toml", folder / "rows.csv", "--predict", folder / "rows.csv"]
        line = [sys.executable, "-m", "riskboard", "fit", *files, "--out", folder / "out.csv"]
        return subprocess.run(list(map(str, line)), check=True, capture_output=True)

    for missing in get_args(Missing):
        yield missing, *(duration(seconds(partial(fit_and_predict, missing, table), 1)) for table in tables)
    (folder / "model.toml").write_text(
        'method = "logistic"\nrequired = ["psa", "age"]\nshapes = { psa = "log" }\n'
    )
    taken = []
    for table in tables:
        table.to_csv(folder / "rows.csv", index=False)
        taken.append(duration(seconds(command, 1)))
    yield "`riskboard fit`, available cases, predicting every row", *taken


def main() -> None:
    header = ["Fit", "Rows", "riskboard", "Peer", "Peer's time", "Speed", "Twice as fast"]
    with tempfile.TemporaryDirectory() as name:
        print_table("Every pattern of 10 optional predictors", header, every_pattern(Path(name)))
        title = "Single fits (both sides from a DataFrame to coefficients and standard errors)"
        print_table(title, header, (row for rows in (ROWS, 10 * ROWS) for row in single_fits(rows)))
        title = "Fitting, then predicting 100 patients (3 imputations)"
        print_table(title, ["Strategy", f"{ROWS:,} rows", f"{10 * ROWS:,} rows"], strategies(Path(name)))


if __name__ == "__main__":
    main()
