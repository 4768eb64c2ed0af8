import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from scoring.auc import iauc
from scoring.binary.hosmer_lemeshow import hosmer_lemeshow
from scoring.data import Outcomes, Predictions
from scoring.evaluate import evaluate
from scoring.pooling import pool_aucs
from scoring.scorer import bootstrap_iauc
from scoring.settings import Settings
from scoring.strata.stratum import common_window
from scoring.strata.years import year_groups
from scoring.window import month_times
from tests.scoring.reference_cases import assert_sound, ids, simulated_binary, simulated_survival


def labels(**sizes):
    return np.repeat(np.array(list(sizes), dtype=object), list(sizes.values()))


YEARS = {
    "all full": ([10, 10], [(0, 0), (1, 1)]),
    "sparse ends": ([2, 3, 20, 20, 20, 4], [(0, 2), (3, 3), (4, 5)]),
    "two sparse years make a stratum": ([5, 5, 20], [(0, 1), (2, 2)]),
    "a sparse middle stays": ([10, 1, 10], [(0, 0), (1, 1), (2, 2)]),
    "all sparse": ([1, 1, 1], [(0, 2)]),
}


@pytest.mark.parametrize(("events", "groups"), YEARS.values(), ids=YEARS)
def test_year_groups(events, groups):
    event = np.concatenate([np.arange(50) < count for count in events])
    assert year_groups(np.repeat(np.arange(len(events)), 50), event) == groups


WINDOWS = {
    "the overlap": ([range(6, 31), range(8, 25), range(6, 21)], range(8, 21)),
    "a very short stratum is left out": ([range(6, 31), range(6, 28), range(9, 11)], range(6, 28)),
    "only short strata": ([range(6, 9), range(6, 8), range(0)], range(6, 9)),
    "no overlap": ([range(6, 16), range(17, 31)], range(17, 31)),
    "nothing": ([range(0), range(31, 20)], None),
}


@pytest.mark.parametrize(("supported", "window"), WINDOWS.values(), ids=WINDOWS)
def test_common_window(supported, window):
    assert common_window(supported, range(6, 31)) == window


@pytest.fixture
def trials():
    time, event, risk = simulated_survival(2, n=604, step=1)
    cohort = labels(long=200, other=200, short=200, tiny=4)
    ended = (cohort == "short") & (time > 620)
    year = np.resize([2010, 2011], len(time))
    return Outcomes(
        ids(len(time)), event & ~ended, np.where(ended, 620, time), cohort=cohort, year=year
    ), risk


def test_survival_is_pooled_over_a_common_window(trials):
    outcomes, risk = trials
    models = {"true": Predictions(risk), "constant": Predictions(np.zeros(len(risk)))}
    evaluation = evaluate(outcomes, models, Settings(bootstraps=300, permutations=0))
    results, found, times = evaluation.results, evaluation.model("true"), month_times(range(6, 21))
    assert_sound(results)
    assert results["cohort_months"] == results["year_months"] == "6:20"
    assert results["cohorts"]["tiny"]["reason"] == found["cohorts"]["tiny"]["undefined"]["iauc"]
    assert results["cohorts"]["tiny"]["reason"].startswith("Too small to score: it lacks 5 cases")

    values, variances = [], []
    for name in ("long", "other", "short"):
        rows = outcomes.cohort == name
        data = outcomes.time[rows], outcomes.event[rows], risk[rows], times
        resampled = bootstrap_iauc(*data, resamples=300)
        values.append(iauc(*data))
        variances.append(resampled.var(ddof=1))
        assert found["cohorts"][name]["iauc"] == pytest.approx(values[-1])
        assert found["cohorts"][name]["ci"] == pytest.approx(np.quantile(resampled, [0.025, 0.975]))
    assert found["pooled_iauc"]["ci"] == pytest.approx(pool_aucs(values, variances).ci)
    assert (found["pooled_iauc"]["left_out"], found["cohort_spread"]["n"]) == (["tiny"], 3)
    assert found["iauc_ci"][0] < found["iauc"] < found["iauc_ci"][1]
    assert found["iauc_ci"] != found["ci"]
    assert [stratum["iauc"] is None for stratum in found["years"]] == [False] * 6 + [True]
    assert "variance above 0" in evaluation.model("constant")["undefined"]["pooled_iauc"]


def test_survival_cohorts_without_resamples(trials):
    outcomes, risk = trials
    results = evaluate(outcomes, {"true": Predictions(risk)}, Settings(bootstraps=0, permutations=0)).results
    assert_sound(results)
    found = results["models"][0]
    assert found["cohorts"]["long"]["iauc"] > 0.7
    assert found["undefined"]["pooled_iauc"] == "Pooling the iAUC needs bootstrap resamples."


def test_binary_by_year_and_cohort():
    event, p = simulated_binary(0, 806)
    event[-6:] = False
    year = np.resize([2001, 2002], len(p))
    year[:5] = 2000
    outcomes = Outcomes(ids(len(p)), event, cohort=labels(A=400, B=400, C=6), year=year)
    models = {"true": Predictions(p), "points": Predictions(np.append(p[:-1], 7))}
    evaluation = evaluate(outcomes, models, Settings(type="binary", bootstraps=0, permutations=0))
    assert_sound(evaluation.results)
    found = evaluation.model("true")
    *scored, small = found["years"]
    assert [(one["cohort"], one["years"]) for one in scored] == [
        ("A", "2000–2001"),
        ("A", "2002"),
        ("B", "2001"),
        ("B", "2002"),
    ]
    for one in scored:
        rows = (outcomes.cohort == one["cohort"]) & (year >= one["first"]) & (year <= one["last"])
        assert one["auc"] == pytest.approx(roc_auc_score(event[rows], p[rows]))
        assert one["hosmer_lemeshow"] == hosmer_lemeshow(event[rows], p[rows])
    assert (
        small["undefined"]["auc"]
        == "Too small to score: 0 with the outcome and 6 without; it needs 5 of each."
    )
    assert found["year_spread"]["auc"]["median"] == pytest.approx(np.median([one["auc"] for one in scored]))
    assert found["year_spread"]["hosmer_lemeshow"]["max"] == max(
        one["hosmer_lemeshow"]["chi2"] for one in scored
    )
    assert (found["pooled_auc"]["cohorts"], found["pooled_auc"]["left_out"]) == (2, ["C"])
    assert "not probabilities" in evaluation.model("points")["cohorts"]["A"]["undefined"]["brier"]
