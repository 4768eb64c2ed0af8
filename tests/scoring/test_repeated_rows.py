"""Copying each patient's row adds no evidence, so it must narrow no interval."""

import numpy as np
import pytest

from baselines.studies.common import validate
from riskboard import scoring
from riskboard.local.ranking import ranking_text
from tests.scoring.reference_cases import simulated_binary

EVENT, P = simulated_binary(0, 300)
ONCE, THRICE = np.arange(300), np.repeat(np.arange(300), 3)


def results(rows, **more):
    cohort = np.array(["A", "B", "C"], dtype=object)[rows % 3]
    outcomes = scoring.Outcomes(np.arange(len(rows)), EVENT[rows], cohort=cohort, **more)
    settings = scoring.Settings(type="binary", bootstraps=0, permutations=0)
    return scoring.evaluate(outcomes, {"m": scoring.Predictions(P[rows])}, settings).results


def test_intervals_and_pooling():
    copied = results(THRICE, patient=THRICE.astype(str))
    found, expected = copied["models"][0], results(ONCE)["models"][0]
    assert found["auc_ci"] == pytest.approx(expected["auc_ci"])
    assert found["cohorts"]["B"]["ci"] == pytest.approx(expected["cohorts"]["B"]["ci"])
    assert found["pooled_auc"]["q"] == pytest.approx(expected["pooled_auc"]["q"])
    assert ranking_text(copied).startswith("900 records of 300 patients, ")


def test_studies():
    found, expected = validate(EVENT[THRICE], P[THRICE], THRICE), validate(EVENT, P, None)
    for key in ("auc_ci", "auc_variance", "calibration_in_the_large_ci"):
        assert found[key] == pytest.approx(expected[key])


def test_from_python():
    found = scoring.delong(EVENT[THRICE], P[THRICE], [f"man {row}" for row in THRICE])
    assert found.variance == pytest.approx(scoring.delong(EVENT, P).variance)
    with pytest.raises(scoring.InputError, match="300 rows, so as many patients"):
        scoring.delong(EVENT, P, ["one"])
