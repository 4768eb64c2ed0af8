import numpy as np
import pytest
from lifelines import KaplanMeierFitter

from scoring.survival.brier import weighted_brier
from scoring.survival.calibration import calibration
from scoring.survival.time_error import time_rmse
from scoring.undefined import UndefinedError
from tests.scoring.reference_cases import simulated_survival


def test_calibration_groups_match_lifelines():
    time, event, risk = simulated_survival(0, n=700)
    predicted = np.exp(-366 / 600 * np.exp(risk))
    points = calibration(time, event, predicted, 366)
    for point, rows in zip(points, np.argsort(predicted).reshape(7, 100), strict=True):
        peer = KaplanMeierFitter().fit(time[rows], event[rows])
        assert (point["n"], point["predicted"]) == (100, pytest.approx(predicted[rows].mean()))
        assert point["observed"] == pytest.approx(peer.predict(366))
        assert point["ci"] == pytest.approx(peer.confidence_interval_.loc[:366].iloc[-1].tolist())


def test_calibration_keeps_ties_together_and_stops_at_follow_up():
    time, event = np.array([10.0, 20, 500, 600]), np.array([True, False, False, False])
    short, healthy = calibration(time, event, np.array([0.2, 0.2, 0.9, 0.9]), 366)
    assert (short["n"], short["observed"], healthy["observed"], healthy["ci"]) == (2, None, 1, None)
    assert short["undefined"]["observed"] == "No patient of the group was followed for this long."


def test_brier_matches_scikit_survival():
    metrics = pytest.importorskip("sksurv.metrics")
    time, event, risk = simulated_survival(3, n=300, step=1e-6)
    predicted = np.exp(-549 / 600 * np.exp(risk))
    outcomes = np.rec.fromarrays([event, time])
    expected = metrics.brier_score(outcomes, outcomes, predicted, [549])[1][0]
    assert weighted_brier(time, event, predicted, 549) == pytest.approx(expected, abs=1e-12)


def test_brier_weights_sum_to_one_with_tied_times():
    time, event, _ = simulated_survival(3, step=183)
    assert weighted_brier(time, event, np.full(len(time), 0.5), 549) == pytest.approx(0.25, abs=1e-12)


def test_brier_beyond_follow_up():
    with pytest.raises(UndefinedError, match="No patient was followed beyond"):
        weighted_brier(np.array([1.0, 5]), np.array([True, False]), np.ones(2), 5)


def test_time_error_counts_only_patients_with_the_event():
    time, event = np.array([10.0, 20, 30]), np.array([True, True, False])
    assert time_rmse(time, event, np.array([13.0, 16, 900])) == pytest.approx(12.5**0.5)
    assert time_rmse(time, event, np.full(3, 1e200)) == pytest.approx(1e200)
