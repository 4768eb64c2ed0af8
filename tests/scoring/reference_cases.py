"""The reference cases as arrays, read without the product's readers, and small simulated sets."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from scoring.data import Outcomes, Predictions

CASES = Path(__file__).parents[1] / "cases"
FITTED = {"hazard_ratio", "hazard_ratio_ci", "calibration_intercept", "calibration_slope", "pooled_auc"}


def _table(path):
    return pd.read_csv(path, float_precision="round_trip").sort_values("id")


def load_case(name):
    """Outcomes, models and R's results."""
    table = _table(CASES / name / "outcomes.csv")
    outcomes = Outcomes(
        ids=table["id"].to_numpy(object),
        event=table["event" if "event" in table else "outcome"].to_numpy(bool),
        time=table["time"].to_numpy(float) if "time" in table else None,
        cohort=table["cohort"].to_numpy(object) if "cohort" in table else None,
    )
    models = {}
    for path in sorted(set((CASES / name).glob("*.csv")) - {CASES / name / "outcomes.csv"}):
        scores = _table(path).drop(columns="id")
        for column in scores:
            models[column if scores.shape[1] > 1 else path.stem] = Predictions(scores[column].to_numpy(float))
    return outcomes, models, json.loads((CASES / name / "expected.json").read_text())


def assert_matches(found, expected, tolerance=1e-9, path=""):
    """Every value of `expected` is in `found`: to 1e-9, or 1e-4 where it is fitted."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_matches(found[key], value, 1e-4 if key in FITTED else tolerance, f"{path}.{key}")
    elif isinstance(expected, list):
        for index, (one, other) in enumerate(zip(found, expected, strict=True)):
            assert_matches(one, other, tolerance, f"{path}[{index}]")
    elif expected is None or isinstance(expected, str):
        assert found == expected, path
    else:
        assert found == pytest.approx(expected, rel=0, abs=tolerance), path


def ids(n):
    return np.array([f"P{row:06}" for row in range(n)], dtype=object)


def simulated_survival(seed, n=120, step=30.0):
    """Time, event and the true risk; times are rounded down to `step` days, so ties and zeros occur."""
    rng = np.random.default_rng(seed)
    risk = rng.normal(size=n)
    death, censoring = rng.exponential(600 * np.exp(-risk)), rng.uniform(0, 1500, n)
    return np.minimum(death, censoring) // step * step, death <= censoring, risk


def simulated_binary(seed, n=400):
    """Outcome and its true probability."""
    rng = np.random.default_rng(seed)
    p = 1 / (1 + np.exp(-rng.normal(-1, 1.2, n)))
    return rng.random(n) < p, p


def assert_sound(results):
    """Plain JSON without NaN, in which every missing figure of a model has its reason."""
    assert json.loads(json.dumps(results, allow_nan=False)) == results
    for model in results["models"]:
        missing = {key for key, value in model.items() if value is None}
        assert missing == set(model.get("undefined", {})), model["name"]
