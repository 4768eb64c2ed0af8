from pathlib import Path

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import logit

from baselines.fitted import Fitted, fit_model
from baselines.model_file import read_model_file
from baselines.published import Published
from baselines.recalibration import Recalibrated
from riskboard.demo.biopsies import simulate_biopsies
from scoring.errors import InputError
from scoring.inputs.table import read_table
from tests.baselines.logistic.samples import case

CLASSES = ["none", "low", "high"]
MODELS = Path(__file__).parents[2] / "examples/models"


@pytest.fixture
def train():
    return case("recalibration")[0].assign(y=lambda table: table.outcome.map(CLASSES.index))


def test_three_classes_match_r(train):
    _, new, expected = case("recalibration")
    model = Recalibrated(CLASSES).fit(train, train.y)
    assert model.predict_proba(new) == pytest.approx(expected[CLASSES].to_numpy(), abs=1e-6)
    assert len(model.coefficients()) == 6


@pytest.mark.parametrize("columns", [["high"], ["rest", "high"]])
def test_two_classes_are_a_logistic_regression_on_the_logit(train, columns):
    train["rest"] = 1 - train.high
    oracle = sm.Logit(train.y == 2, sm.add_constant(logit(train.high))).fit(disp=0)
    model = Recalibrated(columns).fit(train, train.y == 2)
    assert model.predict_proba(train)[:, 1] == pytest.approx(oracle.predict(), abs=1e-8)


def test_a_constant_model_becomes_the_training_rates(train):
    train[CLASSES] = 0.5, 0.3, 0.2
    model = Recalibrated(CLASSES).fit(train, train.y)
    assert model.predict_proba(train[:1])[0] == pytest.approx(np.bincount(train.y) / len(train))
    assert "log(P(low) / P(none)) is constant" in model.notices_[0]


def test_separated_classes_keep_finite_coefficients(train):
    y = np.where(train.high / train.none > 0.3, 2, train.y == 1)
    model = Recalibrated(CLASSES).fit(train, y)
    assert "log(P(high) / P(none)) separates" in model.notices_[0]
    assert max(abs(row.estimate) for row in model.coefficients()) < 50


REFUSED = {
    "zero": ((0.7, 0.3, 0), r'"high" has no log odds.*row 3'),
    "percentages": ((70, 20, 10), r'"none" is outside 0 to 1.*row 3'),
    "wrong sum": ((0.5, 0.2, 0.1), r'"none \+ low \+ high" is not 1.*row 3'),
    "gap": ((0.5, np.nan, 0.1), r'"low" is required.*row 3'),
}


@pytest.mark.parametrize(("row", "message"), REFUSED.values(), ids=REFUSED)
def test_bad_probabilities_are_refused(train, row, message):
    train.loc[3, CLASSES] = row
    with pytest.raises(InputError, match=message):
        Recalibrated(CLASSES).fit(train, train.y)


def test_a_class_that_training_lacks_is_named(train):
    with pytest.raises(InputError, match="No training row has the outcome high"):
        Recalibrated(CLASSES).fit(train, np.minimum(train.y, 1))


def test_an_inline_published_model_is_recalibrated_from_risk_factors():
    rows = simulate_biopsies()[:1500]
    published, inline = (
        read_model_file((MODELS / name).read_bytes(), name)
        for name in ("pcptrc-2.toml", "biopsy-recalibrated.toml")
    )
    rows = rows.assign(
        **dict(zip(CLASSES, Published.from_model(published).predict_proba(rows).T, strict=True))
    )
    expected = Recalibrated(CLASSES).fit(rows, rows.outcome.map(CLASSES.index)).predict_proba(rows[:1])[0]

    table = read_table(rows.drop(columns=CLASSES).to_csv(index=False).encode(), "train.csv")
    calculator = Fitted.from_json(fit_model(inline, table).to_json())
    entered = {factor.name: table.column(factor.name).cells[0] for factor in calculator.factors}
    assert [risk.probability for risk in calculator.risk(entered)] == pytest.approx(expected, abs=1e-8)
