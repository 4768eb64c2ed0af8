"""Simulated survival cohorts with a known truth."""

import numpy as np
import pandas as pd

from baselines.fitted import fit_model
from baselines.model_file import read_model_file
from baselines.training import survival_target
from scoring.inputs.table import read_table


def main_effects(X):
    return 0.8 * X.x0 - 0.6 * X.x1 + 0.4 * X.x2


def interactions(X):
    return 0.5 * X.x0 + 0.7 * X.x1 * X.x2 - 0.7 * X.x3 * X.x4


def simulate(rows=300, columns=4, truth=main_effects, seed=0, days=10):
    """Features and target. Times are rounded up to `days`, which ties them."""
    random = np.random.default_rng(seed)
    values = random.normal(size=(rows, columns)) + 0.4 * random.normal(size=(rows, 1))
    X = pd.DataFrame(values.round(4), columns=[f"x{index}" for index in range(columns)])
    death = random.exponential(600 * np.exp(-truth(X).to_numpy()))
    censoring = random.uniform(200, 2000, rows)
    return X, survival_target(np.ceil(np.minimum(death, censoring) / days) * days, death <= censoring)


def with_outcomes(X, y):
    ids = [f"P{index:05}" for index in range(len(X))]
    return X.assign(id=ids, time=y["time"], event=y["event"].astype(int))


def table(frame, name="train.csv", **options):
    return read_table(frame.to_csv(index=False, **options).encode(), name)


def model(text):
    return read_model_file(text.encode(), "model.toml")


def fitted(text, frame=None):
    return fit_model(model(text), None if frame is None else table(frame))
