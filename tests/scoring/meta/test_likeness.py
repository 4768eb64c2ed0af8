import numpy as np
import pytest
from scipy.stats import spearmanr

from scoring.meta.likeness import near_identical, profile

PATIENTS = 313
A, B, C, REFERENCE = np.random.default_rng(1).normal(size=(4, PATIENTS))

CASES = {
    "a copy": ([A, A], True),
    "a rescaled and rounded copy": ([A, np.round(100 * np.exp(A), 1)], True),
    "a copy with a little noise": ([A, A + 0.01 * B], True),
    "a shared improvement on the reference": ([REFERENCE + 0.2 * A] * 2, True),
    "similar models": ([A + 0.1 * B, A + 0.1 * C], False),
    "both copy the reference": ([REFERENCE, REFERENCE], False),
    "both stay close to the reference": ([REFERENCE + 0.025 * A, REFERENCE + 0.025 * A + 0.008 * B], False),
    "the same coarse score": ([np.sign(A)] * 2, False),
    "constant scores": ([np.ones(PATIENTS)] * 2, False),
}


@pytest.mark.parametrize(("scores", "is_flagged"), CASES.values(), ids=CASES)
def test_what_is_flagged(scores, is_flagged):
    profiles = np.array([profile(score) for score in scores])
    expected = [(0, 1, pytest.approx(spearmanr(*scores)[0], abs=1e-5))] if is_flagged else []
    assert near_identical(profiles, np.array([1, 2]), [profile(REFERENCE)]) == expected
    assert near_identical(profiles, np.array([1, 1]), []) == []


def test_one_copy_is_found_among_2000_teams_that_fit_the_same_model_to_resamples():
    random = np.random.default_rng(2)
    training, hidden = random.normal(size=(1600, 8)), random.normal(size=(PATIENTS, 8))
    outcome = training @ np.linspace(0.1, 0.4, 8) + random.normal(scale=3, size=1600)
    samples = random.integers(1600, size=(2000, 1600))
    scores = [hidden @ np.linalg.lstsq(training[rows], outcome[rows])[0] for rows in samples]
    scores[1900] = 3 * scores[20] + 1
    matches = near_identical(np.array([profile(score) for score in scores]), np.arange(2000), [])
    assert [match[:2] for match in matches] == [(20, 1900)]
