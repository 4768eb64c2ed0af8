import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics

from scoring.binary.curves import decision_curve, precision_recall_curve, roc_curve
from scoring.binary.delong import delong
from scoring.undefined import UndefinedError
from tests.scoring.reference_cases import simulated_binary

scores = st.lists(st.integers(0, 5), min_size=2, max_size=12)


@settings(derandomize=True, deadline=None)
@given(scores, scores)
def test_delong_matches_all_pairs(cases, controls):
    wins = (np.sign(np.subtract.outer(cases, controls)) + 1) / 2
    variance = wins.mean(axis=1).var(ddof=1) / len(cases) + wins.mean(axis=0).var(ddof=1) / len(controls)
    found = delong(np.arange(len(cases + controls)) < len(cases), np.array(cases + controls) * 1e-10)
    assert (found.auc, found.variance) == pytest.approx((wins.mean(), variance), abs=1e-12)
    assert 0 <= found.ci[0] <= found.auc <= found.ci[1] <= 1


def test_delong_with_one_case_or_none():
    assert delong(np.array([True, False, False]), np.array([2.0, 1, 3])) == (0.5, None, None)
    with pytest.raises(UndefinedError, match="same outcome"):
        delong(np.zeros(3, bool), np.arange(3.0))


def test_delong_on_many_rows_needs_little_memory():
    event, p = simulated_binary(0, 150_000)
    tracemalloc.start()
    found = delong(event, p)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200 * len(p)
    assert found.auc == pytest.approx(metrics.roc_auc_score(event, p), abs=1e-12)
    assert 0.002 < found.ci[1] - found.ci[0] < 0.01


@pytest.mark.parametrize("digits", [1, 12])
def test_curves_match_scikit_learn(digits):
    event, p = simulated_binary(1)
    p = p.round(digits)
    np.testing.assert_allclose(roc_curve(event, p), metrics.roc_curve(event, p, drop_intermediate=False)[:2])
    precision, recall, _ = metrics.precision_recall_curve(event, p)
    np.testing.assert_allclose(precision_recall_curve(event, p), (recall[-2::-1], precision[-2::-1]))


def test_net_benefit_matches_counting():
    event, p = simulated_binary(2)
    p = p.round(1)
    for threshold, model, treat_all in zip(*decision_curve(event, p), strict=True):
        gain = np.where(event, 1, -threshold / (1 - threshold))
        assert (model, treat_all) == pytest.approx(((gain * (p >= threshold)).mean(), gain.mean()))


def repeat_biopsies(seed, patients=150):
    random = np.random.default_rng(seed)
    patient = np.repeat(np.arange(patients), random.integers(1, 6, patients))
    risk, luck = random.normal(size=(2, patients))[:, patient]
    event = risk + luck + random.normal(0, 0.5, len(patient)) > 0.5
    return event, (risk + random.normal(0, 0.3, len(patient))).round(1), patient


def test_clustered_variance_matches_obuchowskis_formula():
    event, score, patient = repeat_biopsies(0)
    wins = (np.sign(np.subtract.outer(score[event], score[~event])) + 1) / 2
    x, y = np.equal.outer(np.arange(150), patient[event]), np.equal.outer(np.arange(150), patient[~event])
    d10 = x @ wins.mean(axis=1) - x.sum(axis=1) * wins.mean()
    d01 = y @ wins.mean(axis=0) - y.sum(axis=1) * wins.mean()
    (m, n), i10, i01 = wins.shape, x.any(axis=1).sum(), y.any(axis=1).sum()
    s10, s01, s11 = i10 / (i10 - 1) / m * d10 @ d10, i01 / (i01 - 1) / n * d01 @ d01, 150 / 149 * d10 @ d01
    assert delong(event, score, patient).variance == pytest.approx(s10 / m + s01 / n + 2 * s11 / (m * n))


def test_clustered_variance_is_the_spread_over_new_studies():
    studies = [repeat_biopsies(seed) for seed in range(600)]
    spread = np.var([delong(*study).auc for study in studies])
    assert np.mean([delong(*study).variance for study in studies]) == pytest.approx(spread, rel=0.15)
    assert np.mean([delong(*study[:2]).variance for study in studies]) < 0.6 * spread


def test_one_patient_with_every_case_gives_no_interval():
    assert delong(np.arange(4) < 2, np.arange(4.0), np.array([0, 0, 1, 2])) == (0, None, None)
