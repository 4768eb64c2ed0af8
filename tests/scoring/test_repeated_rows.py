"""Patients with several rows. A copy of a row adds no evidence, so it must narrow no interval."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import ndtr

from baselines.logistic import Logistic
from baselines.recalibration import Recalibrated
from baselines.studies.common import validate
from riskboard import scoring
from riskboard.local.ranking import ranking_text
from scoring.groups import compare_groups
from scoring.survival.hazard_ratio import hazard_ratio
from scoring.survival.logrank import logrank
from tests.scoring.reference_cases import CASES, assert_matches, simulated_binary, simulated_survival

EVENT, P = simulated_binary(0, 300)
ONCE, THRICE = np.arange(300), np.repeat(np.arange(300), 3)
ROWS = pd.read_csv(CASES / "repeats" / "rows.csv")
FROM_R = json.loads((CASES / "repeats" / "expected.json").read_text())


def results(rows, **more):
    cohort = np.array(["A", "B", "C"], dtype=object)[rows % 3]
    outcomes = scoring.Outcomes(np.arange(len(rows)), EVENT[rows], cohort=cohort, **more)
    settings = scoring.Settings(type="binary", bootstraps=0, permutations=0)
    return scoring.evaluate(outcomes, {"m": scoring.Predictions(P[rows])}, settings).results


def test_intervals_and_pooling():
    copied = results(THRICE, patient=THRICE.astype(str))
    found, expected = copied["models"][0], results(ONCE)["models"][0]
    assert found["auc_ci"] == pytest.approx(expected["auc_ci"])
    assert found["cohorts"]["B"]["ci"] == pytest.approx(expected["cohorts"]["B"]["ci"])
    assert found["pooled_auc"]["q"] == pytest.approx(expected["pooled_auc"]["q"])
    assert_matches(found["hosmer_lemeshow"], expected["hosmer_lemeshow"])
    assert_matches(found["cohorts"]["B"]["hosmer_lemeshow"], expected["cohorts"]["B"]["hosmer_lemeshow"])
    assert_matches(*([point["ci"] for point in model["calibration"]] for model in (found, expected)))
    assert ranking_text(copied).startswith("900 records of 300 patients, ")


def test_studies():
    found, expected = validate(EVENT[THRICE], P[THRICE], THRICE), validate(EVENT, P, None)
    for key in ("auc_ci", "auc_variance", "calibration_in_the_large_ci"):
        assert found[key] == pytest.approx(expected[key])


def test_from_python():
    found = scoring.delong(EVENT[THRICE], P[THRICE], [f"man {row}" for row in THRICE])
    assert found.variance == pytest.approx(scoring.delong(EVENT, P).variance)
    with pytest.raises(scoring.InputError, match="300 rows, so as many patients"):
        scoring.delong(EVENT, P, ["one"])


def test_survival_figures_match_r():
    time, event = ROWS.time.to_numpy(float), ROWS.event.to_numpy(bool)
    outcomes = scoring.Outcomes(ROWS.id.to_numpy(object), event, time, patient=ROWS.patient.to_numpy(object))
    settings = scoring.Settings(bootstraps=0, permutations=0)
    model = scoring.evaluate(outcomes, {"m": scoring.Predictions(ROWS.score.to_numpy())}, settings).model("m")
    assert_matches(model["median_split"], FROM_R["median_split"])
    assert_matches(compare_groups(outcomes, ROWS.group.to_numpy(object)), FROM_R["groups"])
    curve = scoring.kaplan_meier(time, event, ROWS.patient)
    for name, expected in FROM_R["curve"].items():
        np.testing.assert_allclose(getattr(curve, name), np.array(expected, float), atol=1e-9)


def test_logistic_standard_errors_match_r():
    rows = ROWS.assign(high=ROWS.score >= ROWS.score.sort_values().iloc[len(ROWS) // 2])
    fit = Logistic(["score", "high"], patient="patient").fit(rows, rows.event)
    assert [term.standard_error for term in fit.coefficients()] == pytest.approx(
        FROM_R["logistic_errors"], rel=1e-4
    )


def test_recalibration_standard_errors():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.dirichlet([4, 3, 2], 300), columns=["a", "b", "c"]).assign(man=ONCE)
    y = (random.random((300, 1)) > table[["a", "b"]].to_numpy().cumsum(axis=1)).sum(axis=1)
    fit = Recalibrated(["a", "b", "c"], patient="man").fit(table.iloc[THRICE], y[THRICE])
    peer = sm.MNLogit(y, sm.add_constant(np.log(table[["b", "c"]].to_numpy() / table[["a"]].to_numpy())))
    expected = peer.fit(disp=0, cov_type="HC0").bse.T.ravel()
    assert [term.standard_error for term in fit.coefficients()] == pytest.approx(expected, rel=1e-4)


def test_survival_calibration():
    time, event, risk = simulated_survival(0, 301)

    def points(rows):
        outcomes = scoring.Outcomes(np.arange(len(rows)), event[rows], time[rows], patient=rows.astype(str))
        model = scoring.Predictions(risk[rows], survival={12: np.exp(-0.6 * np.exp(risk[rows]))})
        settings = scoring.Settings(bootstraps=0, permutations=0)
        groups = scoring.evaluate(outcomes, {"m": model}, settings).model("m")["calibration"]["12"]
        return [group["ci"] for group in groups]

    assert_matches(points(np.repeat(np.arange(301), 3)), points(np.arange(301)))


def test_event_rates_of_groups():
    labels = np.array(["A", "B", "none"], dtype=object)[np.where(~EVENT & (P < 0.1), 2, ONCE % 2)]
    found, expected = (
        compare_groups(scoring.Outcomes(rows, EVENT[rows], patient=rows.astype(str)), labels[rows])
        for rows in (THRICE, ONCE)
    )
    assert (found["chi2"], found["p"]) == pytest.approx((expected["chi2"], expected["p"]))
    for name, group in expected["groups"].items():
        assert found["groups"][name]["ci"] == pytest.approx(group["ci"])


def test_hosmer_lemeshow_keeps_its_level():
    """Fifteen rows a patient, whose outcomes share most of their luck but whose risks are unrelated."""
    random, patient = np.random.default_rng(0), np.repeat(np.arange(60), 15)
    chances = []
    for _ in range(400):
        p = random.uniform(0.1, 0.6, len(patient))
        event = ndtr(0.96 * random.normal(size=60)[patient] + 0.28 * random.normal(size=len(p))) < p
        chances.append([scoring.hosmer_lemeshow(event, p, who)["p"] for who in (patient, None)])
    corrected, plain = (np.array(chances) < 0.05).mean(axis=0)
    assert 0.02 < corrected < 0.08
    assert plain > 0.3


def test_a_patient_column_without_repeats_changes_nothing():
    assert results(ONCE, patient=ONCE.astype(str)) == results(ONCE)
    patients = simulated_survival(0, 300)
    assert scoring.median_split(*patients, ONCE) == scoring.median_split(*patients)


def test_too_few_patients():
    time, event, _ = simulated_survival(0, 300)
    assert np.isnan(scoring.kaplan_meier(time, event, ["one"] * 300).lower).all()
    with pytest.raises(scoring.UndefinedError, match="too few different patients"):
        logrank(time, event, ONCE % 3, np.zeros(300, int))
    with pytest.raises(scoring.UndefinedError, match="5 expected events in each group"):
        logrank(time, event, ONCE < 3, ONCE // 2)
    with pytest.raises(scoring.UndefinedError, match="all one patient's"):
        hazard_ratio(time, event, ONCE < 30, ONCE // 30)


@pytest.mark.parametrize("kind", ["survival", "binary"])
def test_copies_do_not_hide_a_thin_set(kind):
    time, event, risk = simulated_survival(0, 20)
    settings = scoring.Settings(type=kind, months="6:12", bootstraps=100, permutations=0)

    def judged(rows):
        follow_up = time[rows] if kind == "survival" else None
        outcomes = scoring.Outcomes(rows, event[rows], follow_up, patient=rows.astype(str))
        ready = scoring.readiness(outcomes, settings)
        notices = scoring.evaluate(outcomes, {"m": scoring.Predictions(risk[rows])}, settings).results[
            "notices"
        ]
        return ready.is_thin, ready.fewest_cases, ready.fewest_controls, ready.suggested_months, notices

    assert judged(THRICE[: 3 * 19]) == judged(ONCE[:19])
    assert judged(ONCE[:19])[0]


@pytest.mark.parametrize(
    ("patient", "is_refused"),
    [(np.maximum(ONCE - 180, 0), True), (ONCE // 150, True), (ONCE // 30, False)],
    ids=["one has most rows", "two", "ten alike"],
)
def test_rows_that_rest_on_few_patients(patient, is_refused):
    time, event, risk = simulated_survival(0, 300)
    outcomes = scoring.Outcomes(ONCE, event, time, patient=patient.astype(str))
    settings = scoring.Settings(months="6:12", bootstraps=0, permutations=0)
    found = scoring.evaluate(outcomes, {"m": scoring.Predictions(risk)}, settings).results
    split = found["models"][0]["median_split"]
    rates = compare_groups(scoring.Outcomes(ONCE, event, patient=outcomes.patient), (ONCE % 3).astype(str))
    for result, key in ((split, "logrank_p"), (split, "hazard_ratio_ci"), (rates, "p")):
        assert (result[key] is None) == is_refused
        assert ("too few different patients" in result.get("undefined", {}).get(key, "")) == is_refused
    assert any("A few patients hold" in notice for notice in found["notices"]) == is_refused
