import numpy as np
import pytest
from statsmodels.duration.hazard_regression import PHReg

from baselines.survival.adaptive_lasso import AdaptiveLassoCox
from baselines.survival.cox import Cox
from baselines.training import survival_target
from scoring.errors import InputError
from tests.baselines.cohorts import simulate


@pytest.mark.parametrize("days", [0.001, 10, 200], ids=["no ties", "ties", "heavy ties"])
def test_matches_statsmodels(days):
    X, y = simulate(days=days)
    X["x3"] = np.exp(X.x3) * 1000
    X["stage"] = np.where(X.x0 > 1, "c", np.where(X.x1 > 0.5, "b", "a"))
    explicit = np.column_stack([X.x0, X.x1, X.x2, np.log(X.x3), X.stage == "b", X.stage == "c"])
    oracle = PHReg(y["time"], explicit, y["event"], ties="efron").fit()
    rows = Cox(shapes={"X3": "log"}).fit(X, y).coefficients()
    assert [row.term for row in rows] == ["x0", "x1", "x2", "log(x3)", "stage=b", "stage=c"]
    np.testing.assert_allclose([row.estimate for row in rows], oracle.params, atol=1e-7)
    np.testing.assert_allclose([row.standard_error for row in rows], oracle.bse, atol=1e-7)


@pytest.mark.parametrize("estimator", [Cox(), AdaptiveLassoCox(repeats=1)], ids=["cox", "adaptive"])
def test_survival_is_breslows(estimator):
    X, y = simulate(days=61)
    risk = np.exp(estimator.fit(X, y).predict(X))
    curves = estimator.predict_survival(X)
    assert list(curves) == [18, 24, 30, 36]
    for month, alive in curves.items():
        deaths = y["time"][y["event"] & (y["time"] <= month * 30.5)]
        hazard = sum(1 / risk[y["time"] >= time].sum() for time in deaths)
        np.testing.assert_allclose(alive, np.exp(-hazard * risk), atol=1e-12)


def test_no_survival_beyond_follow_up():
    X, y = simulate()
    cox = Cox(survival_months=(12, 100)).fit(X, y)
    assert list(cox.predict_survival(X)) == [12]
    assert "ends before month 100" in cox.notices_[0]


IDLE = {
    "constant": (lambda X: 7, "extra is constant"),
    "constant text": (lambda X: "arm A", "extra is constant"),
    "empty": (lambda X: np.nan, "extra is empty"),
    "collinear": (lambda X: 2 * X.x0 - X.x1 + 5, "extra follows from other columns"),
}


@pytest.mark.parametrize(("column", "notice"), IDLE.values(), ids=IDLE)
def test_an_idle_column_changes_nothing(column, notice):
    X, y = simulate()
    wider = X.assign(extra=column)
    cox = Cox().fit(wider, y)
    np.testing.assert_allclose(cox.predict(wider), Cox().fit(X, y).predict(X), atol=1e-9)
    assert notice in cox.notices_[0]
    assert "extra" not in cox.variables()


SEPARATING = {
    "a group without events": lambda y: (~y["event"] & (np.arange(len(y)) % 3 == 0)).astype(int),
    "the first to die": lambda y: (y["time"] <= 20).astype(int),
    "the time itself": lambda y: y["time"],
}


@pytest.mark.parametrize("column", SEPARATING.values(), ids=SEPARATING)
def test_separation_gives_a_finite_fit_and_names_the_column(column):
    X, y = simulate(days=0.001)
    X["extra"] = column(y)
    cox = Cox().fit(X, y)
    assert any("extra has no finite hazard ratio" in notice for notice in cox.notices_)
    assert np.abs(cox.predict(X)).max() < 100


FAILURES = {
    "no events": (Cox(), lambda X, y: (X, survival_target(y["time"], 0 * y["event"])), "had the event"),
    "few events": (Cox(), lambda X, y: (X[:4], y[:4]), "cannot estimate"),
    "log of a negative": (Cox(shapes={"x0": "log"}), lambda X, y: (X, y), '"x0" is zero or negative.*row'),
    "unknown feature": (Cox(["x9"]), lambda X, y: (X, y), 'no column "x9"'),
    "plain y": (Cox(), lambda X, y: (X, y["time"]), "survival_target"),
    "array": (Cox(), lambda X, y: (X.to_numpy(), y), "pandas DataFrame"),
    "nothing varies": (Cox(), lambda X, y: (X * 0, y), "No feature varies"),
    "one fold": (AdaptiveLassoCox(folds=1), lambda X, y: (X, y), "folds: .* greater than or equal to 2"),
    "few for folds": (AdaptiveLassoCox(), lambda X, y: (X[:9], y[:9]), "needs 10 patients with an event"),
}


@pytest.mark.parametrize(("estimator", "change", "message"), FAILURES.values(), ids=FAILURES)
def test_failures(estimator, change, message):
    with pytest.raises(InputError, match=message):
        estimator.fit(*change(*simulate()))


def test_adaptive_lasso_recovers_the_truth():
    truth = {"x0": 0.8, "x1": -0.6, "x2": 0.4}
    strays, estimates = [], []
    for seed in range(6):
        lasso = AdaptiveLassoCox(repeats=1).fit(*simulate(1000, 20, seed=seed))
        found = {row.term: row.estimate for row in lasso.coefficients()}
        estimates.append([found.pop(name) for name in truth])
        strays.append(len(found))
        assert all(abs(value) < 0.12 for value in found.values())
    np.testing.assert_allclose(np.mean(estimates, axis=0), list(truth.values()), atol=0.05)
    assert np.mean(strays) < 2.5


def test_gaps_are_filled_by_regression_on_what_is_known():
    X, y = simulate(2000)
    X["x3"] = X.x0 + np.random.default_rng(1).normal(0, 0.3, len(X))
    gappy = X.copy()
    # Missing at random, not completely at random: the known values have the wrong mean.
    gappy.loc[(X.x3 > 0.5) & (X.index % 4 > 0), "x0"] = np.nan
    gappy.loc[X.index % 5 == 0, "x1"] = np.nan
    cox = Cox().fit(gappy, y)
    preparation = cox.state_.preparation
    filled = preparation.apply(cox.features_, gappy)[:, 0]
    filled = filled * preparation.columns[0].scale + preparation.columns[0].centre
    error = (filled - X.x0)[gappy.x0.isna()]
    assert abs(error.mean()) < 0.06
    assert error.std() < 0.32
    np.testing.assert_allclose(filled[gappy.x0.notna()], gappy.x0.dropna(), atol=1e-12)
    assert "imputed: x0 (" in cox.notices_[0]
