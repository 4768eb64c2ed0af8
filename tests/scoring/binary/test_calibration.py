import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logit
from statsmodels.stats.proportion import proportion_confint

from scoring.binary.calibration import calibration_intercept, calibration_slope
from scoring.binary.hosmer_lemeshow import calibration_curve, hosmer_lemeshow
from scoring.binary.quantile_groups import quantile_groups
from scoring.undefined import UndefinedError
from tests.scoring.reference_cases import simulated_binary


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.booleans(), st.integers(0, 16)), min_size=1, max_size=40),
    st.sampled_from([2, 4, 8]),
)
def test_quantile_groups_match_cutting_at_the_quantiles(rows, count):
    # Powers of two keep the quantiles of the brute-force version free of rounding.
    event, p = np.array([row[0] for row in rows]), np.array([row[1] / 16 for row in rows])
    group = (p[:, None] > np.quantile(p, np.arange(1, count) / count)).sum(axis=1)
    expected = [(np.sum(group == g), event[group == g].sum(), p[group == g].sum()) for g in np.unique(group)]
    assert list(zip(*quantile_groups(event, p, count), strict=True)) == expected


def test_few_distinct_probabilities_give_fewer_groups_in_order():
    event, _ = simulated_binary(0, 103)
    p = np.resize([0.5, 0.1, 0.3], 103)
    assert hosmer_lemeshow(event, p)["groups"] == 3
    assert [point["predicted"] for point in calibration_curve(event, p)] == pytest.approx([0.1, 0.3, 0.5])


def test_calibration_curve_has_wilson_intervals():
    for point in calibration_curve(*simulated_binary(0, 95)):
        assert point["ci"] == pytest.approx(proportion_confint(point["events"], point["n"], method="wilson"))


@pytest.mark.parametrize("power", [1, 0.2, 6])
def test_intercept_and_slope_match_statsmodels(power):
    event, p = simulated_binary(4)
    p, y = p**power, event.astype(float)
    slope = sm.Logit(y, sm.add_constant(logit(p))).fit(disp=0).params[1]
    assert calibration_slope(event, p) == pytest.approx(slope, abs=1e-6)
    shifted = sm.Logit(y, np.ones(len(p)), offset=logit(p))
    assert shifted.score(np.array([calibration_intercept(event, p)]))[0] == pytest.approx(0, abs=1e-6)


def test_intercept_of_absurdly_small_probabilities():
    event = np.arange(40) < 10
    assert calibration_intercept(event, np.full(40, 1e-200)) == pytest.approx(logit(0.25) - logit(1e-200))


def test_certainties_that_came_true_change_nothing():
    event, p = simulated_binary(5)
    for statistic in (calibration_intercept, calibration_slope):
        assert statistic(np.append(event, [True, False]), np.append(p, [1, 0])) == statistic(event, p)
    assert hosmer_lemeshow(event, event.astype(float)) == {"chi2": 0, "groups": 2, "p": 1}


FAILURES = {
    "separation": (calibration_slope, [0.1, 0.2, 0.6, 0.7], "separate the two outcomes"),
    "separation but for a tie": (calibration_slope, [0.1, 0.5, 0.5, 0.7], "separate the two outcomes"),
    "reversed separation": (calibration_slope, [0.9, 0.8, 0.2, 0.1], "separate the two outcomes"),
    "constant": (calibration_slope, [0.3] * 4, "do not vary"),
    "wrong certainty": (calibration_intercept, [0.1, 0.5, 0, 0.7], "met the opposite outcome"),
    "only certainties": (calibration_intercept, [0, 0, 1, 1], "do not cover both outcomes"),
    "impossible group": (hosmer_lemeshow, [0, 0, 0, 0], "Infinite"),
}


@pytest.mark.parametrize(("statistic", "p", "message"), FAILURES.values(), ids=FAILURES)
def test_undefined(statistic, p, message):
    with pytest.raises(UndefinedError, match=message):
        statistic(np.array([False, False, True, True]), np.array(p, float))
