import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lifelines.statistics import multivariate_logrank_test
from statsmodels.duration.hazard_regression import PHReg

from scoring.survival.hazard_ratio import hazard_ratio
from scoring.survival.logrank import logrank
from scoring.survival.median_split import high_risk, median_split
from scoring.undefined import UndefinedError
from tests.scoring.reference_cases import assert_matches, load_case, simulated_survival


@pytest.mark.parametrize("case", ["survival", "survival-tied", "survival-gbsg"])
def test_matches_r(case):
    outcomes, models, expected = load_case(case)
    for model in expected["models"]:
        found = median_split(outcomes.time, outcomes.event, models[model["name"]].score)
        assert_matches(found, model["median_split"], path=model["name"])


SPLITS = {
    "odd count goes high": ([1, 2, 3], [0, 1, 1]),
    "even count": ([1, 2, 3, 4], [0, 0, 1, 1]),
    "ties go low where that is more even": ([1, 1, 1, 2], [0, 0, 0, 1]),
    "ties go high where that is more even": ([1, 2, 2, 2], [0, 1, 1, 1]),
    "a draw goes high": ([1, 2, 2, 3], [0, 1, 1, 1]),
    "tiny differences count": ([1e-10, 0, 0], [1, 0, 0]),
    "neighbouring floats": ([1, np.nextafter(1, 2)], [0, 1]),
    "huge scores": ([1.7e308, 1.6e308], [1, 0]),
}


@pytest.mark.parametrize(("score", "high"), SPLITS.values(), ids=SPLITS)
def test_who_is_high_risk(score, high):
    assert high_risk(np.array(score, float)).tolist() == high


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 4), min_size=2, max_size=15).filter(lambda values: len(set(values)) > 1))
def test_no_threshold_is_more_even(values):
    score = np.array(values, float)
    best = min(np.unique(score)[1:], key=lambda cut: abs(2 * (score >= cut).sum() - len(score)))
    assert (high_risk(score) == (score >= best)).all()


def test_equal_scores_have_no_split():
    with pytest.raises(UndefinedError, match="All scores are equal"):
        median_split(np.arange(4.0), np.ones(4, bool), np.zeros(4))


INFINITE = {"perfect ranking": [1] * 8, "low group without events": [1, 1, 1, 1, 0, 0, 0, 0]}


@pytest.mark.parametrize("event", INFINITE.values(), ids=INFINITE)
def test_infinite_hazard_ratio_is_not_a_number(event):
    split = median_split(np.arange(8.0), np.array(event, bool), -np.arange(8.0))
    assert (split["hazard_ratio"], split["hazard_ratio_ci"]) == (None, None)
    assert split["undefined"]["hazard_ratio"].startswith("Not estimable")
    assert split["logrank_p"] < 0.05


@pytest.mark.parametrize("seed", range(4))
def test_hazard_ratio_matches_statsmodels_with_heavy_ties(seed):
    time, event, risk = simulated_survival(seed, step=200)
    peer = PHReg(time + 1, (risk > 0.3).astype(float), status=event, ties="efron").fit()
    ratio, interval = hazard_ratio(time, event, risk > 0.3)
    np.testing.assert_allclose([ratio, *interval], np.exp([*peer.params, *peer.conf_int()[0]]), rtol=1e-5)


@pytest.mark.parametrize("groups", [2, 3, 6])
def test_logrank_matches_lifelines(groups):
    time, event, risk = simulated_survival(groups)
    group = pd.qcut(risk, groups, labels=False)
    peer = multivariate_logrank_test(time, group, event)
    assert logrank(time, event, group) == pytest.approx((peer.test_statistic, peer.p_value), rel=1e-9)


def test_logrank_ignores_a_group_that_left_before_the_first_event():
    time, event, risk = simulated_survival(0)
    group = (risk > 0).astype(int)
    with_early = logrank(np.append(time + 1, 0), np.append(event, False), np.append(group + 1, 0))
    assert with_early == pytest.approx(logrank(time, event, group))


UNTESTABLE = {
    "no events": ([0, 0], [0, 1]),
    "one group": ([1, 0], [0, 0]),
    "all die at once": ([1, 1], [0, 1]),
}


@pytest.mark.parametrize(("event", "group"), UNTESTABLE.values(), ids=UNTESTABLE)
def test_logrank_without_information(event, group):
    with pytest.raises(UndefinedError, match="needs an event while two groups are at risk"):
        logrank(np.ones(2), np.array(event, bool), np.array(group))
