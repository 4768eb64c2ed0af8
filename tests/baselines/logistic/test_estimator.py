import json
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.model_selection import GridSearchCV

from baselines.fitted import Fitted, fit_model
from baselines.logistic import Logistic
from baselines.model_file import ModelFile
from scoring.errors import InputError
from scoring.inputs.table import read_table, read_table_file
from tests.baselines.logistic.samples import CASES, STRATEGIES, patients

AWKWARD = {
    "constant": (lambda X, y: np.full(len(y), 3.0), "odd"),
    "collinear": (lambda X, y: 2 * X.psa - X.dre + 1, "odd"),
    "empty": (lambda X, y: np.full(len(y), np.nan), "odd"),
    "separating some": (lambda X, y: 1.0 * y * (X.age > 68), "odd"),
    "separating all": (lambda X, y: y + X.age / 1000, "odd separates the outcomes"),
}


@pytest.mark.parametrize("missing", STRATEGIES)
@pytest.mark.parametrize("fault", AWKWARD)
def test_an_awkward_column_gives_a_sound_fit_and_is_named(fault, missing):
    X, y = patients()
    X["odd"] = AWKWARD[fault][0](X, y)
    required = ["psa"] if fault == "empty" else ["psa", "odd"]
    model = Logistic(["psa", "dre", "odd"], required=required, missing=missing, cohort="cohort").fit(X, y)
    risks = model.predict_proba(X)[:, 1]
    assert 1e-6 < risks.min() < risks.max() < 1 - 1e-6
    assert risks.mean() == pytest.approx(y.mean(), abs=0.02)
    if missing == "iterative-bic" and fault in ("constant", "collinear"):
        assert len(model.coefficients()) == 3
    else:
        assert any(AWKWARD[fault][1] in notice for notice in model.notices_)
    assert not any(notice.startswith(("psa", "dre")) for notice in model.notices_)


def test_predictors_never_measured_together_fall_back_on_one():
    X, y = patients()
    whole = X.copy()
    X.loc[:399, "age"], X.loc[400:, "dre"] = np.nan, np.nan
    model = Logistic(["psa", "age", "dre"]).fit(X, y)
    assert model.predict_proba(whole) == pytest.approx(model.predict_proba(whole.assign(age=np.nan)))
    assert model.notices_ == [
        "Too few rows have age beside the other predictors, so some models leave it out."
    ]


def changed(column, value):
    return lambda X: X.assign(**{column: X[column].mask(X.index == 7, value)})


REFUSED = {
    "zero under a log": ({"shapes": {"psa": "log"}}, changed("psa", 0), r'"psa" is zero or negative.*row 7'),
    "negative under fp": (
        {"shapes": {"psa": "fp2"}},
        changed("psa", -1),
        r'"psa" is zero or negative.*row 7',
    ),
    "gap in required": ({"required": ["age"]}, changed("age", np.nan), r'"age" is required.*row 7'),
    "vast value": ({}, changed("age", 1e60), r'"age" is beyond.*row 7'),
    "absent column": ({"required": ["age"]}, lambda X: X.drop(columns="age"), 'no column "age"'),
}


@pytest.mark.parametrize(("options", "spoil", "message"), REFUSED.values(), ids=REFUSED)
def test_bad_values_are_refused_in_fitting_and_predicting(options, spoil, message):
    X, y = patients()
    model = Logistic(["psa", "age"], **options)
    with pytest.raises(InputError, match=message):
        model.fit(spoil(X), y)
    with pytest.raises(InputError, match=message):
        model.fit(X, y).predict_proba(spoil(X))


BAD_SET_UP = {
    "unknown shape": ({"shapes": {"psa": "cubic"}}, 1, "shapes.psa"),
    "unknown strategy": ({"missing": "drop"}, 1, "missing: "),
    "shape of a category": ({"shapes": {"zone": "rcs3"}}, 1, "zone holds categories"),
    "required is no feature": ({"required": ["age"]}, 1, "age is not among"),
    "no cohort": ({"missing": "cohort-ensemble"}, 1, "Name the cohort column"),
    "one outcome": ({}, 0, "No training row has the outcome 1"),
    "outcome coded 0/2": ({}, 2, "whole number from 0 to 1"),
}


@pytest.mark.parametrize(("options", "times", "message"), BAD_SET_UP.values(), ids=BAD_SET_UP)
def test_a_bad_set_up_is_refused(options, times, message):
    X, y = patients()
    with pytest.raises(InputError, match=message):
        Logistic(["psa", "zone"], **options).fit(X, y * times)


def test_an_unseen_category_is_refused():
    X, y = patients()
    with pytest.raises(InputError, match=r'"zone" has an unknown level.*east'):
        Logistic(["zone"]).fit(X, y).predict_proba(changed("zone", "east")(X))


def test_scikit_learn_can_tune_it():
    X, y = patients(2000, log_odds=lambda X: 2 * np.log(X.psa) - 3)
    grid = {"shapes": [{"psa": "linear"}, {"psa": "log"}]}
    search = GridSearchCV(Logistic(["psa"]), grid, scoring="neg_log_loss").fit(X, y)
    assert search.best_params_ == {"shapes": {"psa": "log"}}


@settings(derandomize=True, deadline=None, max_examples=50)
@given(
    rows=st.integers(2, 40),
    seed=st.integers(0, 10_000),
    share=st.sampled_from([0, 0.3, 0.9]),
    missing=st.sampled_from(STRATEGIES),
    shape=st.sampled_from(["linear", "log", "fp2", "rcs5"]),
)
def test_tiny_data_full_of_gaps_still_give_probabilities(rows, seed, share, missing, shape):
    X, y = patients(rows, seed)
    y[:2], X.loc[:1, "cohort"] = (0, 1), "A"
    features = ["psa", "age", "dre", "zone"]
    X[features] = X[features].mask(np.random.default_rng(seed).random((rows, 4)) < share)
    model = Logistic(features, shapes={"psa": shape}, missing=missing, cohort="cohort", imputations=2).fit(
        X, y
    )
    risks = model.predict_proba(X)
    assert ((risks >= 0) & (risks <= 1)).all()
    json.dumps(model.dump_state(), allow_nan=False)


def fitted_case(missing, rows=3000):
    model = ModelFile(
        method="logistic",
        features=["psa", "age", "volume", "dre", "family"],
        required=["psa", "age"],
        shapes={"psa": "rcs3", "volume": "fp1"},
        cohort="cohort",
        missing=missing,
        imputations=2,
    )
    return fit_model(model, read_table_file(CASES / "missing/train.csv").take(np.arange(rows)))


@pytest.mark.parametrize("missing", STRATEGIES)
def test_a_saved_model_predicts_alike_and_serves_the_calculator(missing):
    new = read_table_file(CASES / "missing/new.csv")
    saved = fitted_case(missing).to_json()
    loaded = Fitted.from_json(saved)
    predictions = loaded.predictions_csv(new)
    assert predictions == fitted_case(missing).predictions_csv(new)
    first = float(read_table(predictions, "out.csv").cells[0, 1])
    assert loaded.risk({"psa": "11.96", "age": "54", "family": "no"})[0].probability == pytest.approx(first)
    assert [factor.name for factor in loaded.factors if factor.mandatory] == ["psa", "age"]
    assert not re.search(r"B0\d{4}", saved)
    assert len(saved) < 1.5 * len(fitted_case(missing, 1000).to_json())


DAMAGE = {
    "a pattern is gone": lambda state: state["by_pattern"].pop(),
    "an equation is gone": lambda state: state["equations"].pop(),
    "a coefficient is gone": lambda state: state["equations"][0]["coefficients"].pop(),
    "patterns are swapped": lambda state: state["by_pattern"].reverse(),
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_saved_model_is_refused(damage):
    saved = json.loads(fitted_case("available-cases").to_json())
    damage(saved["state"])
    with pytest.raises(InputError, match=r"do not cover|need 4 coefficients"):
        Fitted.from_json(json.dumps(saved))


def test_iterative_bic_refuses_too_many_interactions():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 63))).add_prefix("x")
    with pytest.raises(InputError, match="make 2,016 columns, and iterative BIC takes 2,000"):
        Logistic(missing="iterative-bic").fit(X, X.index % 2)


def test_too_many_optional_predictors_predict_but_do_not_save():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(300, 13))).add_prefix("x")
    model = Logistic().fit(X, rng.integers(0, 2, 300))
    assert model.predict_proba(X.mask(X > 2.5)).shape == (300, 2)
    with pytest.raises(InputError, match="can have 12 optional predictors, not 13"):
        model.dump_state()
