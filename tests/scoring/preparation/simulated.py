"""A simulated trial with a strong, honest predictor."""

import numpy as np
import pandas as pd

from scoring.inputs.table import read_table


def trial(n=600, seed=0):
    rng = np.random.default_rng(seed)
    marker = rng.normal(size=n)
    death, lost = rng.exponential(600 * np.exp(-1.5 * marker)), rng.uniform(200, 2000, n)
    return pd.DataFrame(
        {
            "id": [f"P{at:05}" for at in rng.permutation(n)],
            "cohort": rng.choice(["A", "B", "C"], n),
            "year": rng.integers(2010, 2020, n),
            "marker": marker.round(3),
            "age": rng.integers(40, 90, n),
            "time": np.minimum(death, lost).astype(int) + 1,
            "event": (death < lost).astype(int),
        }
    )


def as_bytes(frame):
    return frame.to_csv(index=False).encode()


def as_table(frame, name="trial.csv"):
    return read_table(as_bytes(frame), name)
