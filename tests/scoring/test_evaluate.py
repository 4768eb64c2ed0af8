import numpy as np
import pytest
from sklearn import metrics

from scoring.auc import auc_curve
from scoring.data import Outcomes, Predictions
from scoring.errors import InputError
from scoring.evaluate import evaluate
from scoring.settings import Settings
from tests.scoring.reference_cases import (
    assert_matches,
    assert_sound,
    ids,
    load_case,
    simulated_binary,
    simulated_survival,
)

QUICK = {"bootstraps": 200, "permutations": 50}


@pytest.mark.parametrize("case", ["survival", "survival-tied", "survival-gbsg"])
def test_survival_matches_r(case):
    outcomes, models, expected = load_case(case)
    settings = Settings(months=expected["months"], bootstraps=4000, permutations=0)
    evaluation = evaluate(outcomes, models, settings, reference="reference")
    assert_sound(evaluation.results)
    assert evaluation.results["months"] == expected["months"]
    for model in expected["models"]:
        found, rough = evaluation.model(model["name"]), model.pop("monte_carlo")
        assert_matches(found, model | {"score": model["iauc"]}, path=model["name"])
        assert found["iauc_ci"] == found["ci"] == pytest.approx(rough["iauc_ci"], abs=0.015)
        factor = found["bayes_factor"]["value"]
        assert factor / (1 + factor) == pytest.approx(rough["share_beating_reference"], abs=0.04)


def test_binary_matches_r():
    outcomes, models, expected = load_case("binary")
    evaluation = evaluate(outcomes, models, Settings(type="binary", **QUICK))
    assert_sound(evaluation.results)
    for model in expected["models"]:
        found = evaluation.model(model["name"])
        assert_matches(found, model | {"overall": model["auc"]}, path=model["name"])
        within = sum(cohort["n"] * cohort["auc"] for cohort in found["cohorts"].values()) / len(outcomes)
        assert found["score"] == pytest.approx(within, abs=1e-11)


def test_ranking_and_comparisons():
    outcomes, models, _ = load_case("survival")
    evaluation = evaluate(outcomes, models, Settings(**QUICK), reference="reference")
    entries = evaluation.results["models"]
    leader, reference, worst = entries[0], evaluation.model("reference"), entries[-1]
    assert [entry["score"] for entry in entries] == sorted(evaluation.scores, reverse=True)
    assert (leader["rank"], leader["tie_group"], leader["leader_bayes_factor"]) == (1, 1, None)
    assert (worst["name"], worst["reversed"], worst["permutation_p"]) == ("reversed", True, 1)
    assert worst["leader_bayes_factor"] == {"value": 200, "is_bound": True}
    assert worst["leader_difference"]["value"] == pytest.approx(leader["score"] - worst["score"])
    assert worst["difference"]["value"] == pytest.approx(worst["score"] - reference["score"])
    assert worst["difference"]["simultaneous_ci"][1] < 0
    assert reference["bayes_factor"] == {"value": 1, "is_bound": False}
    assert evaluation.results["beat_reference"] == sum(
        entry["bayes_factor"]["value"] > 3 for entry in entries
    )
    backwards = evaluate(outcomes, dict(reversed(models.items())), Settings(**QUICK), reference="reference")
    assert_matches(backwards.results, evaluation.results, 1e-12)


@pytest.mark.parametrize("resamples", [0, 1, 100])
def test_degenerate_survival_entries(resamples):
    time, event, _ = simulated_survival(0, step=1e-6)
    models = {"constant": np.ones(len(time)), "perfect": -time, "copy": -time * 1e-12}
    results = evaluate(
        Outcomes(ids(len(time)), event, time),
        {name: Predictions(score) for name, score in models.items()},
        Settings(bootstraps=resamples, permutations=resamples),
    ).results
    assert_sound(results)
    copy, perfect, constant = results["models"]
    assert [(entry["name"], entry["rank"]) for entry in (copy, perfect)] == [("copy", 1), ("perfect", 1)]
    assert (perfect["c_index"], perfect["median_split"]["hazard_ratio"]) == (1, None)
    assert (constant["score"], constant["reversed"], constant["median_split"]) == (0.5, False, None)
    assert constant["undefined"]["median_split"] == "All scores are equal, so there is no median split."
    assert (constant["ci"] is None) == (constant["permutation_p"] is None) == (resamples == 0)


def test_optional_survival_columns():
    time, event, risk = simulated_survival(1)
    survival = {month: np.exp(-month / 20 * np.exp(risk)) for month in (18, 90)}
    model = Predictions(risk, landmarks={12: -risk, 24: -risk}, survival=survival, time_to_event=time + 3)
    results = evaluate(
        Outcomes(ids(len(time)), event, time), {"only": model}, Settings(months="6:20")
    ).results
    assert_sound(results)
    found = results["models"][0]
    at_12, at_18 = auc_curve(time, event, risk, [366, 549])
    assert found["landmarks"] == pytest.approx({"12": 1 - at_12, "18": at_18})
    assert (len(found["calibration"]["18"]), found["brier"]["90"]) == (7, None)
    assert 0 < found["brier"]["18"] < 0.25
    assert found["time_rmse"] == pytest.approx(3)


def test_a_thin_window_is_pointed_out():
    time, event, risk = simulated_survival(1, n=40)
    results = evaluate(Outcomes(ids(40), event, time), {"only": Predictions(risk)}, Settings(**QUICK)).results
    assert "fewer than 10 cases or controls" in results["notices"][0]


def test_degenerate_binary_entries():
    event, p = simulated_binary(0)
    scores = {
        "constant": np.full(len(p), 0.3),
        "certain": event * 1.0,
        "wrong": ~event * 1.0,
        "points": p * 100,
    }
    models = {name: Predictions(score) for name, score in scores.items()}
    evaluation = evaluate(Outcomes(ids(len(p)), event), models, Settings(type="binary", **QUICK))
    assert_sound(evaluation.results)
    constant, certain, wrong, points = map(evaluation.model, scores)
    assert (constant["auc"], constant["average_precision"]) == pytest.approx((0.5, event.mean()))
    assert (certain["auc_ci"], certain["brier"], certain["calibration_slope"]) == ([1, 1], 0, None)
    assert (wrong["reversed"], wrong["hosmer_lemeshow"]) == (True, None)
    assert points["auc"] == pytest.approx(metrics.roc_auc_score(event, p))
    assert points["undefined"]["brier"] == "The scores are not probabilities: some lie outside 0 to 1."


def test_categories_match_scikit_learn_and_rank_by_lowest_loss():
    rng = np.random.default_rng(0)
    truth = rng.dirichlet([3, 2, 1], 300)
    label = (rng.random((300, 1)) > truth.cumsum(axis=1)).sum(axis=1)
    tables = {"blind": np.full((300, 3), 1 / 3), "true": truth}
    models = {name: Predictions(p[:, 1:].sum(axis=1), probabilities=p) for name, p in tables.items()}
    settings = Settings(
        type="categories",
        metric="log_loss",
        classes=("none", "low", "high"),
        endpoint=("low", "high"),
        **QUICK,
    )
    results = evaluate(
        Outcomes(ids(300), label > 0, label=label), models, settings, reference="blind"
    ).results
    assert_sound(results)
    best = results["models"][0]
    assert (best["name"], results["beat_reference"]) == ("true", 1)
    assert best["score"] == pytest.approx(metrics.log_loss(label, truth)) == best["multiclass_log_loss"]
    assert best["multiclass_brier"] == pytest.approx(metrics.brier_score_loss(label, truth))
    assert best["auc"] == pytest.approx(metrics.roc_auc_score(label > 0, 1 - truth[:, 0]))
    assert best["classes"]["high"]["auc"] == pytest.approx(metrics.roc_auc_score(label == 2, truth[:, 2]))


def test_many_rows():
    time, event, risk = simulated_survival(0, n=150_000, step=1)
    outcomes, settings = Outcomes(ids(len(time)), event, time), Settings(bootstraps=0, permutations=0)
    found = evaluate(outcomes, {"true": Predictions(risk)}, settings).model("true")
    low, high = found["median_split"]["hazard_ratio_ci"]
    assert 3 < low < found["median_split"]["hazard_ratio"] < high < low * 1.05
    assert 0.72 < found["c_index"] < 0.75


FAILURES = {
    "no models": ([], None, "There are no predictions to score."),
    "unknown reference": (["a", "b"], "c", "The reference c is not one of the models, which are a, b."),
}


@pytest.mark.parametrize(("names", "reference", "message"), FAILURES.values(), ids=FAILURES)
def test_failures(names, reference, message):
    event, p = simulated_binary(0)
    with pytest.raises(InputError, match=message):
        evaluate(
            Outcomes(ids(len(p)), event),
            dict.fromkeys(names, Predictions(p)),
            Settings(),
            reference=reference,
        )
