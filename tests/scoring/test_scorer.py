import itertools
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from scoring import compare
from scoring.data import Outcomes, Predictions
from scoring.errors import InputError
from scoring.scorer import Scorer, bootstrap_iauc, warm_up
from scoring.settings import Settings
from scoring.window import month_times
from tests.scoring import brute_force
from tests.scoring.reference_cases import (
    ids,
    load_case,
    simulated_binary,
    simulated_survival,
)

CLASSES = ("none", "low", "high")
CLASS_METRICS = ("auc", "average_precision", "brier", "log_loss")
KINDS = {
    "iauc": Settings(months="2:6"),
    **{f"binary {name}": Settings(type="binary", metric=name) for name in CLASS_METRICS},
    **{
        f"categories {name}": Settings(type="categories", metric=name, classes=CLASSES)
        for name in CLASS_METRICS
    },
}


def names(numbers):
    return np.array([f"N{number}" for number in numbers], dtype=object)


def simulate(settings, seed, n=60, cohorts=1, repeats=False, levels=4, models=2):
    """Times on half months, so they tie with each other and with the window; `levels` distinct scores."""
    rng = np.random.default_rng(seed)
    label = rng.integers(3, size=n)
    patient = rng.integers(max(2, n // 2), size=n) if repeats else np.arange(n)
    outcomes = Outcomes(
        ids(n),
        event=label > 0 if settings.type == "survival" else label == 2,
        time=rng.integers(2 * settings.month_grid[-1] + 5, size=n) * 15.25
        if settings.type == "survival"
        else None,
        label=label if settings.type == "categories" else None,
        cohort=names(rng.integers(cohorts, size=n)[patient]) if cohorts > 1 else None,
        patient=names(patient) if repeats else None,
    )
    predictions = []
    for risk in rng.integers(levels, size=(models, n)) / max(1, levels - 1):
        spread = np.column_stack([(1 - risk) * 0.75, (1 - risk) * 0.25, risk])
        predictions.append(Predictions(risk, probabilities=spread if settings.type == "categories" else None))
    return outcomes, predictions


def assert_agrees_with_brute_force(outcomes, models, settings):
    scorer = Scorer(outcomes, settings)
    everyone = np.ones((1, len(outcomes)), dtype=int)
    expected = []
    for counts in np.vstack([everyone, scorer.resamples.counts(0, settings.bootstraps)]):
        rows = np.repeat(np.arange(len(outcomes)), counts)
        expected.append(
            [brute_force.primary_score(outcomes.take(rows), m.take(rows), settings) for m in models]
        )
    assert_allclose(scorer.scores(models), expected[0], rtol=0, atol=2e-12)
    assert_allclose(scorer.all_resamples(models), expected[1:], rtol=0, atol=2e-12, equal_nan=True)


@hypothesis_settings(derandomize=True, deadline=None, max_examples=60)
@given(
    seed=st.integers(0, 10**6),
    n=st.integers(5, 40),
    months=st.sampled_from(["3", "1:2", "2:6", "3:11", "5:12", "4:20"]),
    cohorts=st.integers(1, 3),
    repeats=st.booleans(),
    within=st.booleans(),
    levels=st.sampled_from([1, 2, 5, 1000]),
)
def test_iauc_agrees_with_brute_force_in_every_resample(seed, n, months, cohorts, repeats, within, levels):
    settings = Settings(months=months, bootstraps=8, seed=seed, within_cohorts=within)
    outcomes, models = simulate(settings, seed, n, cohorts, repeats, levels)
    assume(not np.isnan(brute_force.primary_score(outcomes, models[0], settings)))
    assert_agrees_with_brute_force(outcomes, models, settings)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("n", "cohorts", "repeats", "levels"),
    [(9, 1, False, 1000), (40, 3, True, 4)],
    ids=["tiny", "cohorts, repeats and ties"],
)
def test_every_metric_agrees_with_brute_force_across_blocks(kind, n, cohorts, repeats, levels):
    settings = KINDS[kind].model_copy(update={"bootstraps": 35})
    assert_agrees_with_brute_force(*simulate(settings, 4, n, cohorts, repeats, levels, models=1), settings)


def test_a_window_longer_than_the_lanes_agrees_with_brute_force():
    settings = Settings(months="10:79", bootstraps=3)
    assert_agrees_with_brute_force(*simulate(settings, 2, n=90, levels=20), settings)


@pytest.mark.parametrize("kind", ["iauc", "binary auc", "binary average_precision", "categories log_loss"])
def test_results_do_not_depend_on_threads_batches_or_other_models(kind, monkeypatch):
    settings = KINDS[kind].model_copy(update={"bootstraps": 300, "permutations": 100})
    outcomes, models = simulate(settings, 3, n=150, cohorts=2, models=5)
    models.append(simulate(settings, 4, n=150, levels=10**9)[1][0])

    def results(scorer, chosen):
        return np.vstack([scorer.scores(chosen), scorer.permutation_p(chosen), scorer.bootstrap(chosen)])

    together = results(Scorer(outcomes, settings, threads=1), models)
    shared = Scorer(outcomes, settings, threads=3)
    with ThreadPoolExecutor(3) as pool:
        assert_array_equal(
            np.hstack(list(pool.map(lambda model: results(shared, [model]), models))), together
        )
    keeping = Scorer(outcomes, settings, one_by_one=True)
    assert_array_equal(np.hstack([results(keeping, [model]) for model in models]), together)
    monkeypatch.setattr("scoring.scorer._PREPARED_CELLS", 600)
    monkeypatch.setattr("scoring.resampling._CELLS_PER_BATCH", 1)
    assert_array_equal(results(shared, models), together)
    fewer = Scorer(outcomes, settings.model_copy(update={"bootstraps": 50})).bootstrap(models)
    assert_array_equal(fewer, together[2 : 2 + len(fewer)])


@pytest.mark.parametrize("case", ["survival", "survival-tied", "survival-gbsg"])
def test_scores_match_r_and_resamples_match_it_roughly(case):
    outcomes, models, expected = load_case(case)
    scorer = Scorer(outcomes, Settings(months=expected["months"]))
    reference = scorer.bootstrap([models["reference"]])[:, 0]
    for entry in expected["models"]:
        model, rough = [models[entry["name"]]], entry["monte_carlo"]
        assert scorer.scores(model)[0] == pytest.approx(entry["iauc"], rel=0, abs=1e-9)
        resampled = scorer.bootstrap(model)[:, 0]
        assert compare.interval(resampled) == pytest.approx(rough["iauc_ci"], abs=0.01)
        if (resampled != reference).any():
            assert (resampled > reference).mean() == pytest.approx(rough["share_beating_reference"], abs=0.04)


def test_equal_values_stay_exactly_equal():
    time, event, risk = simulated_survival(1, n=300)
    nudged = risk.copy()
    nudged[np.argmax(event)] = 99
    scores = [risk, np.exp(risk) * 1e-12, np.zeros(300), nudged]
    resampled = bootstrap_iauc(time, event, scores, month_times(range(6, 31)), resamples=2000)
    assert_array_equal(resampled[:, 0], resampled[:, 1])
    assert (resampled[:, 2] == 0.5).all()
    absent = (
        Scorer(Outcomes(ids(300), event, time), Settings()).resamples.counts(0, 2000)[:, np.argmax(event)]
        == 0
    )
    assert_array_equal(resampled[absent, 0], resampled[absent, 3])


@pytest.mark.parametrize("kind", ["iauc", "binary auc", "binary average_precision", "binary brier"])
def test_150_000_rows(kind):
    time, event, risk = simulated_survival(0, n=150_000, step=0.001)
    outcomes = Outcomes(ids(150_000), event, time if kind == "iauc" else None)
    scorer = Scorer(outcomes, KINDS[kind].model_copy(update={"bootstraps": 32, "permutations": 9}))
    models = [Predictions(1 / (1 + np.exp(-risk))), Predictions(np.full(150_000, 0.5))]
    resampled = scorer.bootstrap(models)
    assert_allclose(resampled.mean(axis=0), scorer.scores(models), atol=0.001)
    assert 0 < resampled[:, 0].std() < 0.005
    assert_array_equal(scorer.permutation_p(models), [0.1, 1])
    if "auc" in kind:
        assert (resampled[:, 1] == 0.5).all()
        assert scorer.scores(models)[1] == 0.5


@pytest.mark.parametrize(
    "kind", ["iauc", "binary auc", "binary average_precision", "binary brier", "categories log_loss"]
)
@pytest.mark.parametrize("within", [True, False])
def test_permutation_p_is_near_the_exact_one(kind, within):
    settings = KINDS[kind].model_copy(update={"within_cohorts": within, "permutations": 20_000})
    label = np.array([2, 0, 1, 2, 2, 0, 1])
    time = np.array([10.0, 400, 100, 50, 20, 300, 250]) if kind == "iauc" else None
    labels = label if settings.type == "categories" else None
    outcomes = Outcomes(ids(7), label == 2, time, labels, cohort=names([0, 0, 0, 0, 1, 1, 1]))
    risk = np.array([0.6, 0.3, 0.3, 0.2, 0.9, 0.4, 0.7])
    model = Predictions(risk, probabilities=np.column_stack([(1 - risk) * 0.7, (1 - risk) * 0.3, risk]))
    scorer = Scorer(outcomes, settings)
    orders = itertools.product(itertools.permutations(range(4)), itertools.permutations(range(4, 7)))
    every = scorer.metric.oriented(scorer.scores([model.take(np.array(a + b)) for a, b in orders]))
    assert scorer.permutation_p([model])[0] == pytest.approx((every >= every[0]).mean(), abs=0.012)


@pytest.mark.parametrize(
    ("kind", "n"), [("survival", 150), ("binary", 150), ("survival", 100_000), ("binary", 100_000)]
)
def test_shuffling_tied_models_together_gives_what_each_gets_alone(kind, n):
    time, event, _ = simulated_survival(0, n, step=1.0)
    outcomes = Outcomes(np.empty(n, object), event, time if kind == "survival" else None)
    guess = np.random.default_rng(1).random(n)
    models = [Predictions(score) for score in (guess, guess.round(1), guess.round(2), guess > 0.5, 0 * guess)]
    scorer = Scorer(outcomes, Settings(type=kind, months="2:40", permutations=500 if n < 1000 else 32))
    together = scorer.permutation_p(models).tolist()
    assert together == [scorer.permutation_p([model])[0] for model in models]
    assert together[-1] == 1


def test_copies_of_a_row_are_no_extra_evidence():
    event, risk = simulated_binary(2, n=25)
    single, rows = Outcomes(ids(25), event), np.repeat(np.arange(25), 4)
    copied = replace(single.take(rows), patient=names(rows))
    once, often = Scorer(single, KINDS["binary auc"]), Scorer(copied, KINDS["binary auc"])
    assert_allclose(
        often.bootstrap([Predictions(risk[rows])]), once.bootstrap([Predictions(risk)]), atol=2e-12
    )
    p = once.permutation_p([Predictions(risk)])
    assert p > 0.005
    assert often.permutation_p([Predictions(risk[rows])]) == pytest.approx(p, abs=0.015)


def test_guessing_the_cohort_earns_nothing():
    cohort = np.repeat([0, 1], 50)
    event = np.arange(100) % 10 < np.where(cohort, 8, 2)
    outcomes, guess = Outcomes(ids(100), event, cohort=names(cohort)), [Predictions(cohort * 1.0)]
    assert Scorer(outcomes, Settings(type="binary")).scores(guess) == 0.5
    assert Scorer(outcomes, Settings(type="binary", within_cohorts=False)).scores(guess) == 0.8


def test_a_cohort_too_small_to_score_is_left_out_and_named():
    event, risk = simulated_binary(0, n=100)
    event[:5] = False
    outcomes = Outcomes(ids(100), event, cohort=names(np.arange(100) >= 5))
    scorer = Scorer(outcomes, Settings(type="binary"))
    assert scorer.notices == (
        "The cohort NFalse is left out of the AUC, because no patient has the outcome.",
    )
    rest = Scorer(Outcomes(ids(95), event[5:]), Settings(type="binary"))
    assert scorer.scores([Predictions(risk)]) == rest.scores([Predictions(risk[5:])])


TIME, EVENT, RISK = simulated_survival(0, n=200)
REFUSED_SETS = {
    "window past follow-up": (
        Outcomes(ids(200), EVENT, TIME),
        Settings(months="6:60"),
        r"no patient is followed beyond month \d+ \(day .*Try the months 1:\d+, which have 10 cases",
    ),
    "window ends on the longest follow-up": (
        Outcomes(ids(3), np.array([True, False, False]), np.array([5, 100, 122.0])),
        Settings(months="1:4"),
        r"followed beyond month 4 \(day 122\)\. The months 1:3 have a case and a control throughout, but no",
    ),
    "years given as days": (
        Outcomes(ids(200), EVENT, TIME / 366),
        Settings(),
        "check the time unit",
    ),
    "no early case": (
        Outcomes(ids(200), EVENT, TIME + 250),
        Settings(),
        r"no patient has the event before month 8 \(day 244\)\. Try the months 9:",
    ),
    "events as numbers": (
        Outcomes(ids(200), EVENT * 1, TIME),
        Settings(),
        "event must be an array of booleans",
    ),
    "too few ids": (Outcomes(ids(9), EVENT, TIME), Settings(), "a value for each of the ids"),
    "one class": (Outcomes(ids(4), np.ones(4, bool)), KINDS["binary brier"], "one class only: every patient"),
    "cohorts that are the classes": (
        Outcomes(ids(200), EVENT, cohort=names(EVENT)),
        Settings(type="binary"),
        "over half of the patients are in cohorts that cannot be scored.*In NTrue, every patient has",
    ),
}


@pytest.mark.parametrize(("outcomes", "settings", "message"), REFUSED_SETS.values(), ids=REFUSED_SETS)
def test_a_set_that_cannot_be_scored_is_refused(outcomes, settings, message):
    with pytest.raises(InputError, match=message):
        Scorer(outcomes, settings)


def test_unusable_resamples_are_dropped_and_over_half_is_refused():
    time, score = np.array([1.0] + [5.0] * 48 + [9.0]), np.arange(50.0)
    kept = len(bootstrap_iauc(time, time == 1, score, [2, 4]))
    assert kept / 10_000 == pytest.approx(1 - 0.98**50, abs=0.015)
    with pytest.raises(InputError, match=r"[56],\d{3} of the 10,000 resamples lack a case or a control"):
        bootstrap_iauc(time, time == 1, score, [2, 8])


REFUSED_ARRAYS = {
    "patients × models": ({"scores": np.zeros((200, 2))}, r"models × patients, for 200 patients.*\(200, 2\)"),
    "NaN score": ({"scores": [RISK, np.where(np.arange(200) == 7, np.nan, RISK)]}, r"index \[1, 7\] is not"),
    "events coded 1/2": ({"event": EVENT + 1}, "1 or True, 0 or False"),
    "short events": ({"event": EVENT[1:]}, "200 follow-up times but 199 events"),
    "negative time": ({"time": TIME - 1}, "cannot be negative"),
    "text": ({"time": ["soon"] * 200}, "must be an array of numbers"),
    "falling times": ({"times": [400, 200]}, "rising order"),
    "negative resamples": ({"resamples": -1}, "greater than or equal to 0"),
}


@pytest.mark.parametrize(("change", "message"), REFUSED_ARRAYS.values(), ids=REFUSED_ARRAYS)
def test_bad_arrays_are_refused(change, message):
    with pytest.raises(InputError, match=message):
        bootstrap_iauc(**{"time": TIME, "event": EVENT, "scores": [RISK], "times": [200, 400], **change})


def test_nothing_to_do():
    scorer = Scorer(Outcomes(ids(200), EVENT, TIME), Settings(bootstraps=0, permutations=0))
    assert scorer.bootstrap([Predictions(RISK)]).shape == (0, 1)
    assert np.isnan(scorer.permutation_p([Predictions(RISK)])).all()
    assert scorer.scores([]).shape == (0,)


def test_progress_rises_to_one():
    seen = []
    bootstrap_iauc(TIME, EVENT, RISK, [200, 400], progress=lambda stage, share: seen.append(share))
    assert len(seen) > 1
    assert seen == sorted(seen)
    assert seen[-1] == 1


def test_warm_up_compiles_what_an_upload_needs():
    from scoring.kernels import concordance, draws, sums

    warm_up()
    kernels = [concordance.weigh, concordance.sweep, concordance.sweep_times, draws.draw_counts]
    kernels += [sums.sum_precision, sums.sum_resampled, sums.sum_shuffled]
    assert [len(kernel.signatures) for kernel in kernels] == [1] * len(kernels)


def test_scoring_works_where_no_cache_folder_is_writable():
    script = (
        "from numba.core.caching import CacheImpl; CacheImpl._locator_classes = []\n"
        "from scoring.auc import auc; print(auc([0, 1, 1], [1, 2, 0]))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "0.5\n"
