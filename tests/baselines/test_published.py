import io
from math import exp, log, log2
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from baselines.calculator import FactorError
from scoring.errors import InputError
from scoring.inputs.table import read_table
from tests.baselines.cohorts import fitted

MODELS = Path(__file__).parents[2] / "examples/models"
CORE = "RPT,ANALGESICS,LDH,BONE,LIVER,LUNGS,ECOG_C,ALB,HB,PSA,ALP\n"
SUBMODELS = """
method = "published"
intercept = -1
terms = [
    { column = "a", coefficient = 1 }, { column = "b", odds_ratio = 2 }, { column = "c", coefficient = 3 },
]
submodels = [
    { intercept = -2, terms = [{ column = "A", coefficient = 0.5 }] },
    { intercept = -3, terms = [{ column = "a", coefficient = 2 }, { column = "b", coefficient = 1 }] },
    { intercept = -4, terms = [{ column = "c", coefficient = 1 }] },
]
"""


def example(name):
    return fitted((MODELS / f"{name}.toml").read_text())


def predict(model, text):
    return pd.read_csv(io.BytesIO(model.predictions_csv(read_table(text.encode(), "new.csv"))))


def test_halabi():
    rows = "a,,250,,,,0,40,12,1,100\nb,YES,251,Y,,Y,2,35,10,50,300\nc,,.,Y,,,1,,12,1,100"
    found = predict(example("halabi-2014"), CORE + rows)
    first = 0.89**4 * 0.94**12 * 1.16 ** log(100)
    second = 1.09 * 1.4 * 1.34 * 1.36**2 * 0.89**3.5 * 0.94**10 * 1.02 ** log(50) * 1.16 ** log(300)
    assert list(found) == ["RPT", "score"]
    np.testing.assert_allclose(np.exp(found.score), [first, second, first * 1.06 * 1.36 * 0.89**0.3])
    assert not example("halabi-2014").gives_risk


def test_an_undetectable_psa_counts_as_the_floor():
    rows = "\n".join(f"{psa}x,,250,,,,0,40,12,{psa},100" for psa in (0, 0.01, 1))
    found = predict(example("halabi-2014"), CORE + rows).score
    np.testing.assert_allclose(found - found[2], [log(1.02) * log(0.01)] * 2 + [0])


def test_albumin_in_the_wrong_unit_is_refused():
    with pytest.raises(InputError, match=r'new.csv: Column "ALB" is outside 10 to 70 g/L in row 2 \("4.0"\)'):
        predict(example("halabi-2014"), CORE + "a,,250,,,,0,4.0,12,1,100")


def test_pcptrc():
    low = exp(-3.002 + 0.256 * log2(6) + 0.016 * 65 + 0.122 - 0.039)
    high = exp(-7.053 + 0.705 * log2(6) + 0.048 * 65 + 1.042 + 0.401)
    expected = np.array([1, low, high]) / (1 + low + high)
    model = example("pcptrc-2")
    found = predict(model, "id,PSA,age,african,prior_biopsy,dre,family\n1,6,65,1,0,yes,")
    np.testing.assert_allclose(found[["none", "low", "high"]].iloc[0], expected)
    risks = model.risk({"psa": " 6,0 ", "age": "65", "african": "yes", "dre": "yes", "family": ""})
    assert [risk.label for risk in risks] == ["No cancer", "Low-grade cancer", "High-grade cancer"]
    np.testing.assert_allclose([risk.probability for risk in risks], expected)
    assert [factor.name for factor in model.factors if factor.mandatory] == ["psa", "age"]


def test_the_calculator_refuses_by_factor():
    with pytest.raises(FactorError) as refusal:
        example("pcptrc-2").risk({"psa": "-1", "dre": "perhaps"})
    assert refusal.value.by_factor == {
        "psa": "Enter a number from 0.01 to 1,000 ng/mL.",
        "age": "This factor is needed. Enter a number from 18 to 110 years.",
        "dre": "Choose one of: no, yes.",
    }


def test_each_patient_gets_the_fullest_submodel():
    found = predict(fitted(SUBMODELS), "id,a,b,c\n1,1,1,1\n2,1,2,\n3,1,,\n4,,1,2")
    np.testing.assert_allclose(np.log(found.probability / (1 - found.probability)), [3 + log(2), 1, -1.5, -2])
    with pytest.raises(InputError, match=r'"a, c" .* no submodel .* row 3'):
        predict(fitted(SUBMODELS), "id,a,b,c\n1,1,1,1\n2,,2,")


TERMS = {
    "at least": ("at_least = 4", "4", 1),
    "above": ("above = 4", "4", 0),
    "log of one more": ('transform = "log10", add = 1', "99", 2),
    "power and centre": ("per = 2, power = -2, centre = 1", "4", -0.75),
}


@pytest.mark.parametrize(("keys", "cell", "quantity"), TERMS.values(), ids=TERMS)
def test_terms_and_baseline_survival(keys, cell, quantity):
    model = fitted(
        'method = "published"\nbaseline_survival = { 24 = 0.7 }\n'
        f'terms = [{{ column = "a", hazard_ratio = 2, {keys} }}]'
    )
    assert predict(model, f"id,a\n1,{cell}").survival24[0] == pytest.approx(0.7**2**quantity)
    assert model.risk({"a": cell})[0].probability == pytest.approx(1 - 0.7**2**quantity)


FAILURES = {
    "log of zero": ('transform = "log"', "", "0", '"a" must be above 0.*row 2'),
    "root of a negative": ("power = 0.5", "", "-1", '"a" has a value that its term cannot take in row 2'),
    "gap without a rule": ("per = 1", "", "NA", '"a" is required'),
    "unknown level": ('level = "x"', 'levels = ["w", "x"]', "y", '"a" has an unknown level'),
    "unlisted level": ('level = "x"', "", "x", "factors.a.levels must list"),
    "impossible fill": ("per = 1", "fill = 9, range = [0, 1]", "1", "fill of a is not a value"),
}


@pytest.mark.parametrize(("keys", "factor", "cell", "message"), FAILURES.values(), ids=FAILURES)
def test_failures(keys, factor, cell, message):
    text = f'method = "published"\nterms = [{{ column = "a", coefficient = 1, {keys} }}]\n'
    with pytest.raises(InputError, match=message):
        predict(fitted(f"{text}factors.a = {{ {factor} }}"), f"id,a\np1,{cell}")
