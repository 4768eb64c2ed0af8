import numpy as np
import pytest
from scipy.stats import rankdata

from baselines.survival.cox import Cox
from baselines.survival.epcr import EPCR
from scoring.auc import iauc
from scoring.errors import InputError
from scoring.window import month_times
from tests.baselines.cohorts import interactions, main_effects, simulate

QUICK = {"repeats": 1, "folds": 5, "lambdas": 8, "cohort": "trial"}


def trials(rows=900):
    X, y = simulate(rows, 12, interactions)
    return X.assign(trial=np.resize(["A", "B", "C"], rows)), y


@pytest.fixture(scope="module")
def epcr():
    return EPCR(cohort="trial", components=("a", "B")).fit(*trials())


def test_finds_planted_interactions_and_beats_cox(epcr):
    top = {term.columns: np.sign(term.coefficient) for term in epcr.importances()[:3]}
    assert top == {("x0",): 1, ("x1", "x2"): 1, ("x3", "x4"): -1}
    X, y = simulate(3000, 12, interactions, seed=1)
    cox = Cox(cohort="trial").fit(*trials())
    scores = np.array([epcr.predict(X), cox.predict(X), interactions(X)])
    ours, plain, truth = iauc(y["time"], y["event"], scores, month_times(range(6, 31)))
    assert ours > plain + 0.1
    assert ours > truth - 0.015


def test_score_is_the_mean_rank_and_survival_the_mean_curve(epcr):
    X, _ = trials()
    X = X[X.trial != "C"]
    components = epcr.state_.components
    assert [component.name for component in components] == ["A", "B", "Pooled"]
    predictors = [part.predictor(epcr.state_.preparation.apply(epcr.features_, X)) for part in components]
    ranks = (rankdata(predictors, axis=1) - 0.5) / len(X)
    np.testing.assert_allclose(epcr.predict(X), ranks.mean(axis=0), atol=0.008)
    curves = [
        np.exp(-part.hazard[24] * np.exp(part.slope * lp))
        for part, lp in zip(components, predictors, strict=True)
    ]
    np.testing.assert_allclose(epcr.predict_survival(X)[24], np.mean(curves, axis=0))


@pytest.mark.parametrize("truth", [main_effects, interactions])
def test_survival_is_calibrated_however_strong_the_penalty(truth):
    epcr = EPCR(repeats=1, folds=5, lambdas=8, alphas=[0.1], lambda_ratio=0.3).fit(*simulate(1000, 6, truth))
    X, _ = simulate(2000, 6, truth, seed=1)
    predicted, true = epcr.predict_survival(X)[18], np.exp(-18 * 30.5 / 600 * np.exp(truth(X)))
    assert np.polyfit(predicted, true, 1)[0] == pytest.approx(1, abs=0.12)


def test_patients_beyond_the_training_range_keep_their_order(epcr):
    X = trials()[0].iloc[[0] * 4].assign(x0=[-60, -50, 50, 60])
    assert (np.diff([0, *epcr.predict(X), 1]) > 0).all()


def test_a_cohort_that_serves_imputation_only_lends_no_outcome(epcr):
    X, y = trials()
    y["time"][X.trial == "C"] = 5
    again = EPCR(cohort="trial", components=("A", "B")).fit(X, y)
    np.testing.assert_array_equal(again.predict(X), epcr.predict(X))


def test_a_small_cohort_joins_the_pool_and_a_lacking_column_is_imputed():
    X, y = trials(400)
    X.loc[:7, "trial"] = "tiny"
    X.loc[X.trial == "B", "x0"] = np.nan
    epcr = EPCR(**QUICK, months="6:400").fit(X, y)
    assert [component.name for component in epcr.state_.components] == ["A", "B", "C", "Pooled"]
    assert any("cohort tiny has no month in 6:400" in notice for notice in epcr.notices_)
    assert all(int(part.tuning.months.split(":")[1]) < 66 for part in epcr.state_.components)
    assert epcr.score(X, y) > 0.7


def test_repeated_rows_do_not_flatter_the_cross_validation():
    X, y = simulate(120, 12, lambda X: 0 * X.x0)
    rows = np.repeat(np.arange(120), 4)
    X, y = X.iloc[rows].assign(who=rows, trial="A"), y[rows]
    whole = EPCR(**QUICK, patient="who").fit(X, y).state_.components[0].tuning.iauc
    split = EPCR(**QUICK).fit(X.drop(columns="who"), y).state_.components[0].tuning.iauc
    assert whole < 0.65 < 0.8 < split


@pytest.mark.parametrize(
    ("options", "message"),
    [({"components": ["Z"]}, "No cohort is called Z"), ({"months": "200:300"}, "no month in 200:300")],
)
def test_failures(options, message):
    with pytest.raises(InputError, match=message):
        EPCR(**QUICK, **options).fit(*trials(200))
