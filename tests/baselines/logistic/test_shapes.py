from itertools import combinations_with_replacement

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.stats import chi2

from baselines.logistic import Logistic
from tests.baselines.logistic.samples import case, estimates, patients

POWERS = [-2, -1, -0.5, 0, 0.5, 1, 2, 3]


@pytest.mark.parametrize("shape", ["linear", "log", "fp1", "fp2", "rcs3", "rcs5"])
def test_shapes_match_r(shape):
    train, new, expected = case("shapes")
    model = Logistic(["psa", "volume"], shapes={"psa": shape, "volume": shape}).fit(train, train.outcome)
    assert model.predict_proba(new)[:, 1] == pytest.approx(expected[shape], abs=1e-6)


def brute_force(X, y, degree):
    def fit(*powers):
        columns = [X.psa**power if power else np.log(X.psa) for power in powers]
        if len(powers) == 2 and powers[0] == powers[1]:
            columns[1] = columns[1] * np.log(X.psa)
        return sm.GLM(y, np.column_stack([np.ones(len(y)), X.dre, *columns]), sm.families.Binomial()).fit()

    line = fit(1)
    first = min(map(fit, POWERS), key=lambda model: model.deviance)
    pairs = combinations_with_replacement(POWERS, 2) if degree == 2 else ()
    best = min([first, *(fit(*pair) for pair in pairs)], key=lambda model: model.deviance)
    if chi2.sf(line.deviance - best.deviance, 2 * degree - 1) > 0.05:
        return line
    return first if chi2.sf(first.deviance - best.deviance, 2) > 0.05 else best


TRUTHS = {
    "line": lambda X: 0.15 * X.psa - 1,
    "log": lambda X: 1.5 * np.log(X.psa) - 2,
    "hump": lambda X: 1 - (np.log(X.psa) - 1.3) ** 2,
    "nothing": lambda X: 0 * X.psa,
}


@pytest.mark.parametrize("degree", [1, 2])
@pytest.mark.parametrize("truth", TRUTHS.values(), ids=TRUTHS)
def test_the_closed_test_matches_a_brute_force_search(truth, degree):
    X, y = patients(800, 3, truth)
    model = Logistic(["psa", "dre"], shapes={"psa": f"fp{degree}"}).fit(X, y)
    assert model.predict_proba(X)[:, 1] == pytest.approx(brute_force(X, y, degree).predict(), abs=1e-6)


@pytest.mark.parametrize("shape", ["log", "fp2", "rcs5"])
@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_the_unit_changes_no_prediction(shape, unit):
    X, y = patients(log_odds=TRUTHS["hump"])
    model = Logistic(["psa"], shapes={"psa": shape})
    expected = model.fit(X, y).predict_proba(X)
    X["psa"] *= unit
    assert model.fit(X, y).predict_proba(X) == pytest.approx(expected, abs=1e-6)


def test_tied_values_leave_a_spline_fewer_knots():
    X, y = patients()
    X["psa"] = np.maximum(X.psa, X.psa.quantile(0.95))
    model = Logistic(["psa"], shapes={"psa": "rcs3"}).fit(X, y)
    assert list(estimates(model)) == ["Intercept", "psa"]
    assert "psa has too many tied values" in model.notices_[0]


def test_a_fractional_polynomial_beside_an_indicator_is_chosen_on_the_known_values():
    X, y = patients(2000, log_odds=TRUTHS["hump"])
    X.loc[:400, "psa"] = np.nan
    indicator, available = (
        Logistic(["psa"], shapes={"psa": "fp2"}, missing=missing).fit(X, y).predict_proba(X[401:])
        for missing in ("indicator", "available-cases")
    )
    assert indicator == pytest.approx(available, abs=1e-6)
