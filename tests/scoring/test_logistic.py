import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from scoring.logistic import BLOCK_ROWS, class_probabilities, fit_logistic, fit_multinomial


@pytest.fixture
def sample():
    rng = np.random.default_rng(1)
    design = np.column_stack([np.ones(500), rng.normal(size=500), rng.lognormal(3, 1, 500)])
    return rng, design, rng.random(500) < expit(design @ [-1, 1, 0.02])


@pytest.mark.parametrize("start", [None, np.array([8.0, -9.0, 0.3])], ids=["from zero", "from far away"])
def test_binary_fit_matches_statsmodels(sample, start):
    rng, design, y = sample
    offset = rng.normal(size=500)
    fit = fit_logistic(design, y, offset=offset, start=start)
    oracle = sm.GLM(y, design, sm.families.Binomial(), offset=offset).fit(tol=1e-13)
    assert fit.converged
    assert fit.coefficients == pytest.approx(oracle.params, abs=1e-9)
    assert fit.standard_errors == pytest.approx(oracle.bse, rel=1e-4)
    assert fit.deviance == pytest.approx(oracle.deviance, abs=1e-8)


@pytest.mark.parametrize("columns", [5, 30])
def test_rows_in_several_blocks_match_statsmodels(columns):
    rng = np.random.default_rng(2)
    design = rng.normal(size=(BLOCK_ROWS + 300, columns))
    y = rng.random(len(design)) < expit(design[:, 0])
    fit, oracle = fit_logistic(design, y), sm.Logit(y, design).fit(disp=0)
    assert fit.coefficients == pytest.approx(oracle.params, abs=1e-9)
    assert fit.covariance == pytest.approx(oracle.cov_params(), abs=1e-8)


def test_multinomial_fit_matches_statsmodels(sample):
    rng, design, y = sample
    label = y * rng.integers(1, 3, 500)
    fit = fit_multinomial(design, label, 3)
    oracle = sm.MNLogit(label, design).fit(disp=0)
    assert fit.coefficients == pytest.approx(oracle.params.T, abs=1e-8)
    assert fit.standard_errors == pytest.approx(oracle.bse.T, rel=1e-4)
    assert class_probabilities(design, fit.coefficients) == pytest.approx(oracle.predict(design), abs=1e-8)


def test_a_prior_matches_scikit_learns_ridge(sample):
    _, design, y = sample
    fit = fit_logistic(design, y, precision=np.array([0, 20.0, 20.0]))
    oracle = LogisticRegression(C=1 / 20, solver="newton-cholesky", tol=1e-12).fit(design[:, 1:], y)
    assert fit.coefficients == pytest.approx([*oracle.intercept_, *oracle.coef_[0]], abs=1e-7)


NO_PEAK = {
    "complete separation": lambda design, y: y * 2.0 + np.tanh(design[:, 1]) / 2,
    "one patient set apart": lambda design, y: 1.0 * (np.arange(len(y)) == 0),
    "one patient set apart, centred": lambda design, y: (np.arange(len(y)) == 0) - 0.3,
    "a collinear column": lambda design, y: 0.1 * design[:, 1] + 3,
    "a column of zeros": lambda design, y: np.zeros(len(y)),
}


@pytest.mark.parametrize("column", NO_PEAK.values(), ids=NO_PEAK)
def test_a_likelihood_without_a_peak_does_not_converge(sample, column):
    _, design, y = sample
    design = np.column_stack([design, column(design, y)])
    assert not fit_logistic(design, y).converged
    assert not fit_logistic(design, y, tolerance=0.05).converged
    assert not fit_multinomial(design, y.astype(int), 2).converged
