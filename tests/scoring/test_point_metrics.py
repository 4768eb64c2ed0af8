import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import metrics

from scoring.auc import auc, auc_curve, iauc
from scoring.errors import InputError
from scoring.losses import brier, log_loss
from scoring.metrics import METRICS
from scoring.outcome_types import OUTCOME_TYPES
from scoring.precision import average_precision
from scoring.settings import Settings
from scoring.window import censoring_survival, month_times, suggest_window, window_counts
from tests.scoring import brute_force
from tests.scoring.reference_cases import load_case, simulated_binary, simulated_survival


@pytest.mark.parametrize("case", ["survival", "survival-tied", "survival-gbsg"])
def test_survival_matches_r(case):
    outcomes, models, expected = load_case(case)
    times = month_times(Settings(months=expected["months"]).month_grid)
    scores = [models[entry["name"]].score for entry in expected["models"]]
    for function, key in ((auc_curve, "auc"), (iauc, "iauc")):
        found = function(outcomes.time, outcomes.event, scores, times)
        assert_allclose(found, [entry[key] for entry in expected["models"]], rtol=0, atol=1e-9)
        assert_array_equal(function(outcomes.time, outcomes.event, scores[1], times), found[1])


@pytest.mark.parametrize("function", [auc, average_precision, brier])
def test_binary_matches_r(function):
    outcomes, models, expected = load_case("binary")
    for entry in expected["models"]:
        found = function(outcomes.event, models[entry["name"]].score)
        assert found == pytest.approx(entry[function.__name__], rel=0, abs=1e-9)


def test_auc_curve_matches_scikit_survival_without_tied_times():
    oracle = pytest.importorskip("sksurv.metrics")
    time, event, risk = simulated_survival(3, n=300, step=1e-6)
    patients = np.rec.fromarrays([event, time])
    expected = oracle.cumulative_dynamic_auc(patients, patients, risk, [200, 500, 900])[0]
    assert_allclose(auc_curve(time, event, risk, [200, 500, 900]), expected, rtol=0, atol=1e-12)


def test_losses_match_scikit_learn_with_certain_predictions_too():
    event, risk = simulated_binary(1)
    risk[:20] = np.arange(20) % 2
    assert log_loss(event, risk) == pytest.approx(metrics.log_loss(event, risk), abs=1e-12)
    rng = np.random.default_rng(0)
    label, spread = rng.integers(4, size=200), rng.dirichlet(np.ones(4), 200)
    spread[:8] = np.eye(4)[np.arange(8) % 4]
    assert log_loss(label, spread) == pytest.approx(metrics.log_loss(label, spread), abs=1e-12)
    assert brier(label, spread) == pytest.approx(metrics.brier_score_loss(label, spread), abs=1e-12)


BY_HAND = {
    "tiny scores keep their order": (auc, ([1, 0, 0], [1e-10, 0, 0]), 1),
    "zero has no sign": (auc, ([1, 0], [0.0, -0.0]), 0.5),
    "a reversed score is not flipped": (auc, ([1, 0, 0], [0, 1, 2]), 0),
    "equal scores": (auc, ([1, 0, 0, 0], [3] * 4), 0.5),
    "equal scores give the prevalence": (average_precision, ([1, 0, 0, 0], [3] * 4), 0.25),
    "a certain mistake": (log_loss, ([1], [0]), 52 * np.log(2)),
    "certain and right": (log_loss, ([1, 0], [1, 0]), 0),
    "an event on the day is neither case nor control": (iauc, ([0, 5, 9], [1, 1, 0], [2, 0, 1], [5]), 1),
    # G is 2/3 after day 2, so the case of day 3 weighs 1.5 and loses, and that of day 2 weighs 1 and wins.
    "a death and a censoring on one day": (iauc, ([2, 2, 3, 9], [1, 0, 1, 0], [2, 9, 0, 1], [5]), 0.4),
    "censoring reaches zero later": (iauc, ([1, 6, 9, 9], [1, 0, 1, 0], [1, 0, 2, 0], [2, 5]), 2 / 3),
}


@pytest.mark.parametrize(("function", "arguments", "expected"), BY_HAND.values(), ids=BY_HAND)
def test_cases_worked_by_hand(function, arguments, expected):
    assert function(*arguments) == pytest.approx(expected, abs=1e-14)


REFUSED = {
    "one class": (auc, ([0, 0], [1, 2]), "one class only: no patient has the outcome"),
    "infinite score": (average_precision, ([0, 1], [1, np.inf]), "must be finite"),
    "percentages": (brier, ([0, 1], [20, 80]), "between 0 and 1, but these run from 20 to 80"),
    "unknown class": (log_loss, ([0, 2], [0.1, 0.5]), "With 2 classes, outcomes must run from 0 to 1"),
    "fractional outcome": (brier, ([0, 0.5], [0.1, 0.5]), "one whole number"),
    "too few": (brier, ([0, 1], [0.1]), "2 outcomes, but"),
    "no patients": (iauc, ([], [], [], [1]), "needs a case and a control"),
}


@pytest.mark.parametrize(("function", "arguments", "message"), REFUSED.values(), ids=REFUSED)
def test_refused(function, arguments, message):
    with pytest.raises(InputError, match=message):
        function(*arguments)


def test_censoring_curve_agrees_with_brute_force():
    time, event, _ = simulated_survival(2)
    days = np.unique(time)
    for before, shift in ((True, 0), (False, 1)):
        expected = [brute_force.censoring_before(time, event, day + shift) for day in days]
        assert_allclose(censoring_survival(time, event, days, before=before), expected)


def test_the_suggested_window_is_the_widest_with_ten_of_each():
    time, event, _ = simulated_survival(5, n=80, step=30.5)
    counts = [((event & (time < day)).sum(), (time > day).sum()) for day in month_times(range(1, 60))]
    assert_array_equal(np.transpose(window_counts(time, event, month_times(range(1, 60)))), counts)
    assert list(suggest_window(time, event)) == [month for month, n in enumerate(counts, 1) if min(n) >= 10]
    assert suggest_window(time[:15], event[:15]) is None


@pytest.mark.parametrize("kind", OUTCOME_TYPES.values(), ids=OUTCOME_TYPES)
def test_an_outcome_type_offers_the_metrics_that_settings_accept(kind):
    assert Settings(type=kind.name).metric_name == kind.metrics[0]
    for name in METRICS:
        if name in kind.metrics:
            assert Settings(type=kind.name, metric=name).metric_name == name
        else:
            with pytest.raises(ValueError, match="does not score"):
                Settings(type=kind.name, metric=name)


def test_participants_are_told_what_to_predict():
    classes = Settings(type="categories", classes=("none", "high"))
    assert OUTCOME_TYPES["categories"].template_columns(classes) == ("none", "high")
    assert "each class (none, high)" in OUTCOME_TYPES["categories"].direction(classes)
    assert "not a percentage" in OUTCOME_TYPES["binary"].direction(Settings(type="binary", metric="brier"))
    assert "higher means an earlier event" in OUTCOME_TYPES["survival"].direction(Settings())
