from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit

from baselines.logistic import Logistic, patterns
from tests.baselines.logistic.samples import STRATEGIES, case, estimates, patients

OF_THE_CASE = {
    "features": ["psa", "age", "volume", "dre", "family"],
    "required": ["psa", "age"],
    "shapes": {"psa": "log"},
    "cuts": {"volume": [30, 50]},
    "cohort": "cohort",
}


@pytest.mark.parametrize("missing", ["available-cases", "cohort-ensemble", "categorisation", "indicator"])
def test_strategies_match_r(missing):
    train, new, expected = case("missing")
    model = Logistic(**OF_THE_CASE, missing=missing).fit(train, train.outcome)
    assert model.predict_proba(new)[:, 1] == pytest.approx(expected[missing], abs=1e-6)


@pytest.mark.parametrize("missing", STRATEGIES)
def test_a_prediction_does_not_depend_on_the_other_new_rows(missing):
    train, new, _ = case("missing")
    together, alone = (
        Logistic(**OF_THE_CASE, missing=missing, imputations=2).fit(train, train.outcome) for _ in range(2)
    )
    singly = [alone.predict_proba(new[row : row + 1])[0] for row in range(19, -1, -1)]
    assert together.predict_proba(new)[19::-1] == pytest.approx(np.array(singly), abs=1e-12)


def test_patients_with_the_same_known_predictors_share_one_fit(monkeypatch):
    train, new, _ = case("missing")
    fits, fit_equation = [], patterns.fit_equation
    monkeypatch.setattr(patterns, "fit_equation", lambda *given: fits.append(1) or fit_equation(*given))
    model = Logistic(**OF_THE_CASE).fit(train, train.outcome)
    model.predict_proba(new)
    model.predict_proba(new)
    assert len(fits) == len(new.isna().drop_duplicates())


def test_standard_errors_match_statsmodels():
    X, y = patients()
    oracle = sm.Logit(y, np.column_stack([np.ones(len(y)), X.psa, X.zone == "south", X.zone == "west"]))
    rows = Logistic(["psa", "zone"]).fit(X, y).coefficients()
    assert [row.term for row in rows] == ["Intercept", "psa", "zone=south", "zone=west"]
    assert [row.standard_error for row in rows] == pytest.approx(oracle.fit(disp=0).bse, rel=1e-4)


def test_iterative_bic_finds_the_true_terms_and_refits_on_the_rows_that_it_frees():
    X, y = patients(6000, log_odds=lambda X: 0.05 * (X.age - 63) * (1 + 2 * X.dre) + X.dre - 1)
    X.loc[2000:, "psa"] = np.nan
    found = estimates(Logistic(["psa", "age", "dre", "zone"], missing="iterative-bic").fit(X, y))
    assert list(found) == ["Intercept", "age", "dre", "age × dre"]
    on_all_rows = sm.Logit(y, np.column_stack([np.ones(len(y)), X.age, X.dre, X.age * X.dre])).fit(disp=0)
    assert list(found.values()) == pytest.approx(on_all_rows.params, abs=1e-6)
    assert found["age × dre"] == pytest.approx(0.1, abs=0.025)


def stepwise_by_fitting_every_move(X, y, names):
    def bic(terms):
        columns = [np.ones(len(y)), *(X[list(term)].prod(axis=1) for term in terms)]
        return sm.Logit(y, np.column_stack(columns)).fit(disp=0).bic

    def is_hierarchical(terms):
        return all((name,) in terms for term in terms for name in term)

    terms = frozenset((name,) for name in names)
    while True:
        moves = [terms ^ {term} for term in [*combinations(names, 1), *combinations(names, 2)]]
        best = min([terms, *filter(is_hierarchical, moves)], key=bic)
        if best == terms:
            break
        terms = best
    kept = [name for name in names if (name,) in terms]
    return terms if kept == names else stepwise_by_fitting_every_move(X, y, kept)


@pytest.mark.parametrize("seed", range(6))
def test_skipping_hopeless_moves_changes_no_selection(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"a": rng.normal(size=500), "b": rng.exponential(size=500)})
    X = X.assign(c=X.a / 2 + rng.normal(size=500), d=1.0 * (rng.random(500) < 0.3))
    truth = 0.5 * X.a + 0.3 * X.b + 0.25 * X.c + 0.6 * X.d + 0.3 * X.a * X.c - 0.6 * X.b * X.d - 0.7
    y = (rng.random(500) < expit(truth)).to_numpy(int)
    found = estimates(Logistic(missing="iterative-bic").fit(X, y))
    expected = stepwise_by_fitting_every_move(X, y, list("abcd"))
    assert set(found) == {"Intercept", *(" × ".join(term) for term in expected)}


def test_imputation_recovers_the_truth_where_complete_cases_do_not():
    truth = {"Intercept": -2, "log(psa)": 1, "dre": 1, "zone=south": 0, "zone=west": 1}
    X, y = patients(8000, log_odds=lambda X: np.log(X.psa) - 2 + X.dre + (X.zone == "west"))
    rng = np.random.default_rng(1)
    for name in ("psa", "dre", "zone"):
        X[name] = X[name].mask(rng.random(len(y)) < np.where(y, 0.1, 0.4))
    imputed, complete = (
        Logistic(["psa", "dre", "zone"], shapes={"psa": "log"}, missing=missing, imputations=8).fit(X, y)
        for missing in ("imputation", "available-cases")
    )
    assert estimates(imputed) == pytest.approx(truth, abs=0.15)
    assert estimates(complete)["Intercept"] > -1.2


def test_imputation_gives_a_new_gap_the_training_mean():
    X, y = patients()
    X.loc[:99, ["psa", "dre"]] = np.nan
    model = Logistic(["psa", "dre"], shapes={"psa": "log"}, missing="imputation", imputations=3).fit(X, y)
    expected = np.dot(list(estimates(model).values()), [1, np.log(X.psa.mean()), X.dre.mean()])
    assert logit(model.predict_proba(X[:1])[0, 1]) == pytest.approx(expected)


def test_cuts_are_closed_on_the_left():
    X, y = patients()
    model = Logistic(["age"], missing="categorisation", cuts={"age": [60, 70]}).fit(X, y)
    risks = model.predict_proba(pd.DataFrame({"age": [59.99, 60, 69.99, 70]}))[:, 1]
    middle = y[(X.age >= 60) & (X.age < 70)].mean()
    assert risks == pytest.approx([y[X.age < 60].mean(), middle, middle, y[X.age >= 70].mean()])


@pytest.mark.parametrize("missing", ["categorisation", "indicator"])
def test_predictors_that_are_missing_together_share_a_level(missing):
    X, y = patients()
    X.loc[:199, ["dre", "zone"]] = np.nan
    model = Logistic(["dre", "zone"], missing=missing).fit(X, y)
    assert model.notices_ == ["dre and zone are always missing together, so they share a missing level."]
    assert model.predict_proba(X[:1])[0, 1] == pytest.approx(y[:200].mean())


def test_a_gap_that_training_never_had_counts_as_average_not_as_zero():
    X, y = patients(log_odds=lambda X: (X.age - 63) / 7)
    model = Logistic(["age"], missing="indicator").fit(X, y)
    gap, average = model.predict_proba(pd.DataFrame({"age": [np.nan, X.age.mean()]}))
    assert gap == pytest.approx(average)
