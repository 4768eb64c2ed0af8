import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from riskboard.demo.biopsies import simulate_biopsies

# Patients, biopsies, first and last year, median age and PSA, shares of any and of high-grade cancer.
TABLE = {
    "SABOR": (722, 900, 2001, 2010, 63.9, 3.3, 0.32, 0.10),
    "Cleveland Clinic": (2603, 3257, 2000, 2008, 64.0, 5.7, 0.39, 0.18),
    "ProtecT": (7260, 7260, 2001, 2008, 62.6, 4.3, 0.35, 0.11),
    "Tyrol": (3628, 4788, 1995, 2007, 62.0, 4.0, 0.28, 0.09),
    "Durham VA": (1674, 2195, 1994, 2009, 63.9, 5.0, 0.44, 0.20),
}


@pytest.fixture(scope="module")
def biopsies():
    return simulate_biopsies()


@pytest.mark.parametrize("name", TABLE)
def test_cohorts_follow_the_published_table(biopsies, name):
    rows = biopsies[biopsies.cohort == name]
    *exact, age, psa, cancer, high = TABLE[name]
    assert [rows.patient.nunique(), len(rows), rows.year.min(), rows.year.max()] == exact
    assert rows.age.median() == pytest.approx(age, abs=1.1)
    assert rows.psa.median() == pytest.approx(psa, abs=0.1)
    assert (rows.outcome != "none").mean() == pytest.approx(cancer, abs=0.035)
    assert (rows.outcome == "high").mean() == pytest.approx(high, abs=0.025)


def test_some_cohorts_never_collected_some_predictors(biopsies):
    known = biopsies.groupby("cohort").count().stack()
    assert set(known[known == 0].index) == {
        ("ProtecT", "dre"),
        ("ProtecT", "volume"),
        ("Tyrol", "family"),
        ("Tyrol", "african"),
        ("Durham VA", "family"),
    }


def test_a_repeat_biopsy_is_of_the_same_man(biopsies):
    men = biopsies.groupby("patient")
    assert (men[["cohort", "family", "african"]].nunique(dropna=False) == 1).all(axis=None)
    assert (men.prior_biopsy.sum() >= men.size() - 1).all()


def test_high_grade_cancer_grows_more_common(biopsies):
    elapsed = biopsies.year - biopsies.groupby("cohort").year.transform("mean")
    assert roc_auc_score(biopsies.outcome == "high", elapsed) > 0.53


@pytest.mark.parametrize("column", ["id", "patient"])
def test_ids_say_simulated_and_nothing_of_the_outcome(biopsies, column):
    assert biopsies[column].str.startswith("SIM-").all()
    number = biopsies[column].str[-5:].astype(int)
    assert roc_auc_score(biopsies.outcome != "none", number) == pytest.approx(0.5, abs=0.015)


def test_the_seed_fixes_the_data(biopsies):
    assert biopsies.id.is_unique
    assert biopsies.equals(simulate_biopsies(0))
    assert not np.array_equal(biopsies.psa, simulate_biopsies(1).psa)
