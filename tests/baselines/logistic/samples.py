"""Data for the tests of logistic baselines."""

from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd
from scipy.special import expit

from baselines.model_file import Missing

CASES = Path(__file__).parents[2] / "cases"
STRATEGIES = get_args(Missing)


def case(name):
    return [pd.read_csv(CASES / name / f"{part}.csv") for part in ("train", "new", "expected")]


def patients(rows=600, seed=0, log_odds=lambda X: np.log(X.psa) - 1.5 + X.dre):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "psa": rng.lognormal(1.3, 0.7, rows),
            "age": rng.normal(63, 7, rows),
            "dre": 1.0 * (rng.random(rows) < 0.3),
            "zone": rng.choice(["north", "south", "west"], rows, p=[0.5, 0.3, 0.2]),
            "cohort": rng.choice(["A", "B", "C"], rows),
        }
    )
    return X, (rng.random(rows) < expit(log_odds(X))).to_numpy(int)


def estimates(model):
    return {row.term: row.estimate for row in model.coefficients()}
