import numpy as np
import pytest

from baselines.survival.design import Design, main_effects, with_products
from baselines.survival.path import FINAL_TOLERANCE, TUNING_TOLERANCE, fit_path, largest_penalty
from baselines.survival.risk_sets import RiskSets
from baselines.survival.tuning import held_out
from tests.baselines.cohorts import interactions, simulate


def problem(rows, columns, products=True):
    X, y = simulate(rows, columns, interactions)
    order = np.argsort(y["time"])
    values, y = X.to_numpy()[order], y[order]
    terms = with_products(np.arange(columns)) if products else main_effects(columns)
    centred = np.column_stack([values - values.mean(axis=0), np.ones(rows)])
    explicit = centred[:, terms[0]] * centred[:, terms[1]]
    explicit = (explicit - explicit.mean(axis=0)) / explicit.std(axis=0)
    return values, y, Design(values, terms), RiskSets(y["time"], y["event"]), explicit


def gradient(explicit, y, beta):
    risk = np.exp(explicit @ beta)
    at_risk = (y["time"][None, :] >= y["time"][y["event"], None]) * risk
    means = at_risk @ explicit / at_risk.sum(axis=1, keepdims=True)
    return (explicit[y["event"]] - means).sum(axis=0) / len(y)


@pytest.mark.parametrize("alpha", [0.1, 0.5, 1.0])
@pytest.mark.parametrize(("rows", "columns"), [(300, 6), (120, 20)], ids=["tall", "more terms than rows"])
def test_path_matches_coxnet(alpha, rows, columns):
    linear_model = pytest.importorskip("sksurv.linear_model")
    values, y, design, sets, explicit = problem(rows, columns)
    oracle = linear_model.CoxnetSurvivalAnalysis(l1_ratio=alpha, n_alphas=20, alpha_min_ratio=0.1, tol=1e-14)
    oracle.fit(explicit, y)
    assert largest_penalty(design, sets) / alpha == pytest.approx(oracle.alphas_[0], rel=1e-4)
    path = fit_path(design, sets, alpha, oracle.alphas_, tolerance=FINAL_TOLERANCE)
    assert path.converged
    np.testing.assert_allclose(path.coefficients.T, oracle.coef_, atol=1e-4)
    np.testing.assert_allclose(design.predict(values, path.coefficients), explicit @ oracle.coef_, atol=1e-3)


@pytest.mark.parametrize("tolerance", [TUNING_TOLERANCE, FINAL_TOLERANCE])
@pytest.mark.parametrize("alpha", [0, 0.3, 1])
def test_every_term_is_optimal_whether_or_not_it_was_screened(alpha, tolerance):
    _, y, design, sets, explicit = problem(150, 14)
    weights = np.random.default_rng(0).uniform(0.5, 2, explicit.shape[1])
    # Starting below the largest penalty defeats the strong rule.
    penalties = largest_penalty(design, sets, weights) * np.geomspace(0.4, 0.05, 25)
    path = fit_path(design, sets, alpha, penalties, weights=weights, tolerance=tolerance)
    for penalty, beta in zip(penalties, path.coefficients, strict=True):
        pull = gradient(explicit, y, beta) - penalty * (1 - alpha) * beta
        bound = penalty * alpha * weights
        excess = np.where(beta == 0, np.abs(pull) - bound, np.abs(pull - bound * np.sign(beta)))
        assert excess.max() < 3 * tolerance


def test_levels_of_one_category_are_not_multiplied():
    assert with_products(np.array([0, 1, 1])).T.tolist() == [[0, -1], [1, -1], [2, -1], [0, 1], [0, 2]]


def test_folds_keep_patients_whole_and_share_events():
    random = np.random.default_rng(0)
    patient = random.integers(0, 80, 300)
    event = patient < 20
    masks = np.array(held_out(patient, event, 5, 2, seed=1)).reshape(2, 5, -1)
    assert (masks.sum(axis=1) == 1).all()
    assert not (masks[0] == masks[1]).all()
    for out in masks.reshape(10, -1):
        assert not set(patient[out]) & set(patient[~out])
        assert len(set(patient[out & event])) in (3, 4)
