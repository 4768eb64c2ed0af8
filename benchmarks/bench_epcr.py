"""The survival baselines, on simulated trials, beside glmnet, Coxnet and lifelines."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd

from baselines.model_file import ALPHAS
from baselines.survival.design import Design, with_products
from benchmarks.timing import duration, print_table, seconds, verdict, with_peak_megabytes
from riskboard.baselines import (
    EPCR,
    AdaptiveLassoCox,
    Cox,
    Fitted,
    ModelFile,
    fit_model,
    read_table,
    survival_target,
)
from scoring.data import Floats

PATIENTS, VARIABLES = 1124, 100
FITS_PER_ALPHA = 30
"""Three repeats of ten folds."""
GLMNET = """
suppressMessages(library(glmnet))
arguments <- commandArgs(TRUE); rows <- as.integer(arguments[2])
data <- matrix(readBin(arguments[1], "double", file.size(arguments[1]) / 8), rows)
x <- data[, -(1:2)]; y <- cbind(time = data[, 1], status = data[, 2])
cat(system.time(for (alpha in as.numeric(arguments[-(1:2)]))
  glmnet(x, y, "cox", alpha = alpha, nlambda = 30, lambda.min.ratio = 0.1, standardize = FALSE))[[1]])
"""


def trials(patients: int, variables: int = VARIABLES, gaps: float = 0.0) -> pd.DataFrame:
    """Two trials; half of the variables are correlated measurements, half yes/no findings."""
    random = np.random.default_rng(0)
    values = random.normal(size=(patients, variables)) + 0.5 * random.normal(size=(patients, 1))
    risk = values[:, :8] @ np.linspace(0.35, -0.2, 8) + 0.3 * values[:, 0] * values[:, 1]
    values[:, variables // 2 :] = values[:, variables // 2 :] > 0.8
    values[random.random(values.shape) < gaps] = np.nan
    death, censoring = random.exponential(700 * np.exp(-risk)), random.uniform(100, 1400, patients)
    return (
        pd.DataFrame(values.round(3))
        .add_prefix("x")
        .assign(
            id=np.arange(patients),
            cohort=np.where(np.arange(patients) < patients * 526 / 1124, "A", "B"),
            time=np.ceil(np.minimum(death, censoring)),
            event=(death <= censoring).astype(int),
        )
    )


def fit_epcr(patients: int) -> float:
    frame = trials(patients, gaps=0.03)
    X, y = frame.drop(columns=["id", "time", "event"]), survival_target(frame.time, frame.event)
    EPCR(["x0", "x1"], repeats=1, lambdas=2).fit(X, y)  # loads the compiled solver
    return seconds(lambda: EPCR(cohort="cohort").fit(X, y), 1)


def one_fold_of_each_component(patients: int) -> Iterator[Floats]:
    """Time, event and every standardised term."""
    frame = trials(patients)
    terms = with_products(np.arange(VARIABLES))
    for part in (frame[frame.cohort == "A"], frame[frame.cohort == "B"], frame):
        fold = part[part.id % 10 > 0]
        explicit = Design(fold.filter(like="x").to_numpy(), terms).rows_of(np.arange(terms.shape[1]))
        yield np.vstack([fold.time, fold.event, explicit]).T


def glmnet(data: Floats) -> float:
    with tempfile.NamedTemporaryFile() as file:
        data.T.tofile(file.name)
        command = ["Rscript", "-e", GLMNET.strip(), file.name, str(len(data)), *map(str, ALPHAS)]
        return float(subprocess.run(command, check=True, capture_output=True).stdout)


def has_glmnet() -> bool:
    probe = ["Rscript", "-e", "library(glmnet)"]
    return bool(shutil.which("Rscript")) and not subprocess.run(probe, capture_output=True).returncode


def coxnet(data: Floats) -> float:
    from sksurv.linear_model import CoxnetSurvivalAnalysis

    start = time.process_time()
    for alpha in ALPHAS:
        peer = CoxnetSurvivalAnalysis(l1_ratio=alpha, n_alphas=30, alpha_min_ratio=0.1)
        peer.fit(data[:, 2:], survival_target(data[:, 0], data[:, 1]))
    return time.process_time() - start


def epcr_rows() -> Iterator[list[str]]:
    cores = os.cpu_count() or 1
    peers = {"glmnet": glmnet if has_glmnet() else None, "Coxnet": coxnet if find_spec("sksurv") else None}
    for patients in (PATIENTS, 10 * PATIENTS):
        taken, megabytes = with_peak_megabytes(fit_epcr, patients)
        target = f"under 3 min and 2 GB: {verdict(taken < 180 and megabytes < 2048)}"
        target = target if patients == PATIENTS else ""
        yield [f"{patients:,}", "riskboard", duration(taken), f"{megabytes:,.0f} MB", target]
        for name, peer in peers.items():
            if peer is None:
                yield [f"{patients:,}", name, "SKIPPED: not installed", "", ""]
                continue
            theirs = FITS_PER_ALPHA * sum(map(peer, one_fold_of_each_component(patients))) / cores
            ratio = f"{theirs / taken:.1f}× as fast; twice: {verdict(theirs > 2 * taken)}"
            yield [f"{patients:,}", name, duration(theirs), "", ratio]


def other_rows(patients: int) -> Iterator[list[str]]:
    from lifelines import CoxPHFitter

    size, frame = f"{patients:,}", trials(patients, 20)
    X, y = frame.filter(like="x"), survival_target(frame.time, frame.event)
    ours = seconds(lambda: Cox().fit(X, y))
    theirs = seconds(lambda: CoxPHFitter().fit(frame.drop(columns=["id", "cohort"]), "time", "event"))
    ratio = f"lifelines {duration(theirs)}; twice as fast: {verdict(theirs > 2 * ours)}"
    yield [size, "Cox.fit", duration(ours), ratio]
    yield [size, "AdaptiveLassoCox.fit", duration(seconds(lambda: AdaptiveLassoCox().fit(X, y))), ""]

    data = frame.to_csv(index=False).encode()
    table = read_table(data, "trials.csv")
    fitted = fit_model(ModelFile(method="epcr", repeats=1), table)
    saved = fitted.to_json()
    yield [size, "ePCR predictions_csv", duration(seconds(lambda: fitted.predictions_csv(table))), ""]
    entry = {fitted.factors[0].name: "1"}
    yield [
        size,
        "ePCR from_json and risk",
        duration(seconds(lambda: Fitted.from_json(saved).risk(entry))),
        "",
    ]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "trials.csv").write_bytes(data)
        Path(folder, "cox.toml").write_text('method = "cox"')
        command = [
            sys.executable,
            "-m",
            "riskboard",
            "fit",
            "cox.toml",
            "trials.csv",
            "--predict",
            "trials.csv",
        ]
        taken = seconds(lambda: subprocess.run(command, cwd=folder, check=True, capture_output=True))
    yield [size, "riskboard fit, Cox", duration(taken), ""]


def main() -> None:
    print_table(
        "ePCR: 100 variables with all pairs, three components, default grid",
        ["Patients", "Program", "Time", "Peak memory", "Target"],
        epcr_rows(),
    )
    print(
        "\nriskboard's time is the whole fit, with imputation. A peer's is the CPU time of its paths "
        f"alone, on one fold of each component, times {FITS_PER_ALPHA} and divided by the number of cores."
    )
    rows = (row for patients in (PATIENTS, 10 * PATIENTS) for row in other_rows(patients))
    print_table("Survival baselines: 20 variables", ["Patients", "Call", "Time", "Peer"], rows)


if __name__ == "__main__":
    main()
