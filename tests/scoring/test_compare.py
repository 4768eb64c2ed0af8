import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import rankdata

from scoring import compare
from scoring.compare import BayesFactor
from scoring.errors import InputError
from scoring.metrics import METRICS

AUC, BRIER = METRICS["auc"], METRICS["brier"]


def duel(wins, ties, losses):
    return np.repeat([0.8, 0.7, 0.6], [wins, ties, losses]), np.full(wins + ties + losses, 0.7)


FACTORS = {
    "ties count half": ((6, 2, 2), BayesFactor(7 / 3, False), "level"),
    "exactly three is not ahead": ((75, 0, 25), BayesFactor(3, False), "level"),
    "just over three": ((76, 0, 24), BayesFactor(76 / 24, False), "ahead"),
    "identical": ((0, 9, 0), BayesFactor(1, False), "level"),
    "never loses": ((50, 0, 0), BayesFactor(50, True), "ahead"),
    "one tie is no bound": ((49, 1, 0), BayesFactor(99, False), "ahead"),
    "never wins": ((0, 0, 50), BayesFactor(0, False), "behind"),
}


@pytest.mark.parametrize(("tally", "factor", "verdict"), FACTORS.values(), ids=FACTORS)
def test_bayes_factor_and_verdict_in_both_directions(tally, factor, verdict):
    a, b = duel(*tally)
    assert compare.bayes_factor(a, b, AUC) == compare.bayes_factor(1 - a, 1 - b, BRIER) == factor
    assert compare.verdict(a, b, AUC) == compare.verdict(1 - a, 1 - b, BRIER) == verdict


STEPS = {
    "clear gain": (AUC, 0.75, (90, 0, 10), True, True),
    "exactly the least gain": (AUC, 0.57 - 0.56 + 0.7, (90, 0, 10), True, True),
    "sure but small": (AUC, 0.709, (100, 0, 0), False, True),
    "large but unsure": (AUC, 0.75, (70, 0, 30), False, True),
    "equal": (AUC, 0.7, (0, 100, 0), False, False),
    "lower is better": (BRIER, 0.69, (0, 0, 100), True, True),
    "higher is worse": (BRIER, 0.75, (100, 0, 0), False, False),
}


@pytest.mark.parametrize(("metric", "score", "tally", "ladder", "exact"), STEPS.values(), ids=STEPS)
def test_ladder_step(metric, score, tally, ladder, exact):
    new, standing = duel(*tally)
    assert compare.replaces(score, new, 0.7, standing, metric, exact=False) is ladder
    assert compare.replaces(score, new, 0.7, standing, metric, exact=True) is exact


def test_equal_scores_share_a_rank():
    scores = np.array([0.3, 0.1 + 0.2, 0.9, 0.1])
    assert compare.ranks(scores, AUC).tolist() == [2, 2, 1, 4]
    assert compare.ranks(scores, BRIER).tolist() == [2, 2, 4, 1]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    seed=st.integers(0, 10**6),
    models=st.integers(1, 12),
    resamples=st.sampled_from([1, 3, 40, 201]),
    noise=st.sampled_from([0, 0.01, 0.1]),
    decimals=st.sampled_from([1, 2, 12]),
    metric=st.sampled_from([AUC, BRIER]),
)
def test_boards_agree_with_the_plain_definitions(seed, models, resamples, noise, decimals, metric):
    rng = np.random.default_rng(seed)
    scores = rng.uniform(0.4, 0.8, models)
    resampled = (scores + rng.normal(0, noise, (resamples, models))).round(decimals)
    untouched, columns = resampled.copy(), resampled.T

    places = rankdata(-metric.oriented(resampled), method="min", axis=1)
    expected = np.quantile(places, [0.025, 0.975], axis=0, method="inverted_cdf").T
    assert_array_equal(compare.rank_intervals(resampled, metric), expected)
    shares = [[(own == place + 1).mean() for place in range(models)] for own in places.T]
    assert_allclose(compare.rank_stability(resampled, metric), shares)

    assert_allclose(compare.intervals(resampled), np.quantile(resampled, [0.025, 0.975], axis=0).T)
    differences = [[np.quantile(a - b, [0.025, 0.975]) for b in columns] for a in columns]
    assert_allclose(compare.paired_difference_matrix(resampled), differences, atol=1e-14)
    assert_allclose(compare.paired_difference(columns[0], columns[-1]), differences[0][-1], atol=1e-14)
    factors = [[compare.bayes_factor(a, b, metric) for b in columns] for a in columns]
    assert compare.bayes_factor_matrix(resampled, metric) == factors

    groups, waiting = np.zeros(models), list(np.argsort(-metric.oriented(scores)))
    while waiting:
        groups[[model for model in waiting if factors[waiting[0]][model].value <= 3]] = groups.max() + 1
        waiting = [model for model in waiting if not groups[model]]
    assert_array_equal(compare.tie_groups(scores, resampled, metric), groups)
    assert_array_equal(resampled, untouched)


def test_models_that_share_a_rank_share_a_tie_group():
    assert compare.tie_groups(np.array([0.7, 0.7]), np.column_stack(duel(90, 0, 10)), AUC).tolist() == [1, 1]


def test_simultaneous_intervals_cover_all_differences_together():
    rng = np.random.default_rng(0)
    spread, covered = np.linspace(0.01, 0.05, 12), 0
    for _ in range(400):
        scores = 0.7 + rng.normal(0, spread)
        ends = compare.simultaneous_intervals(scores, scores + rng.normal(0, spread, (500, 12)), reference=3)
        covered += ((ends[:, 0] <= 0) & (ends[:, 1] >= 0)).all()
    assert ends[3].tolist() == [0, 0]
    assert covered / 400 == pytest.approx(0.95, abs=0.03)


def test_an_empty_board_has_no_ranks():
    assert compare.rank_intervals(np.empty((5, 0)), AUC).shape == (0, 2)
    assert compare.tie_groups(np.empty(0), np.empty((5, 0)), AUC).shape == (0,)


def test_comparisons_need_the_same_resamples():
    with pytest.raises(InputError, match="not scored on the same resamples"):
        compare.bayes_factor(np.ones(3), np.ones(1), AUC)
    with pytest.raises(InputError, match="at least one bootstrap resample"):
        compare.interval(np.empty(0))


def test_the_web_process_can_compare_without_slow_imports():
    script = (
        "import sys, scoring.compare, scoring.outcome_types, scoring.window\n"
        "print(sorted({'numba', 'scipy', 'pandas'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
