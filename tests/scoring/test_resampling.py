import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from scoring.resampling import Resamples

COHORT = np.array(list("BABABAAAB"), dtype=object)
PATIENT = np.array(list("pqpqrstuv"), dtype=object)


def test_counts_are_multinomial_and_independent():
    counts = Resamples(50, seed=0).counts(0, 20_000).astype(float)
    assert (counts.sum(axis=1) == 50).all()
    assert stats.chisquare(counts.sum(axis=0)).pvalue > 0.001
    assert_allclose(np.cov(counts.T), np.eye(50) - 1 / 50, atol=0.05)
    assert_allclose([(counts == k).mean() for k in range(5)], stats.binom.pmf(range(5), 50, 0.02), atol=0.002)
    for other in (np.roll(counts, 1, axis=0), Resamples(50, seed=1).counts(0, 20_000)):
        assert abs(np.corrcoef(counts.ravel(), other.ravel())[0, 1]) < 0.004


def test_the_draws_of_a_seed_never_change():
    """Stored resamples are compared with new ones: a change here needs a new SCORER_VERSION."""
    key = int(np.random.SeedSequence(7).generate_state(1, np.uint64)[0])

    def splitmix(start, step):
        state = (start + step * 0x9E3779B97F4A7C15) % 2**64
        state = (state ^ state >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        state = (state ^ state >> 27) * 0x94D049BB133111EB % 2**64
        return state ^ state >> 31

    drawn = [
        [splitmix(splitmix(key, number), draw + 1) * 11 >> 64 for draw in range(11)] for number in (40, 41)
    ]
    assert_array_equal(Resamples(11, seed=7).counts(40, 2), [np.bincount(row, minlength=11) for row in drawn])


def test_whole_patients_are_drawn_within_cohorts():
    counts = Resamples(9, 0, COHORT, PATIENT).counts(0, 500)
    assert_array_equal(counts[:, :2], counts[:, 2:4])
    assert (counts[:, [0, 4, 8]].sum(axis=1) == 3).all()
    assert (counts[:, [1, 5, 6, 7]].sum(axis=1) == 4).all()


def test_a_patient_seen_in_two_cohorts_stays_whole():
    counts = Resamples(4, 0, np.array(list("AABB"), object), np.array(list("pqqr"), object)).counts(0, 100)
    assert_array_equal(counts[:, 1], counts[:, 2])
    assert (counts[:, :2].sum(axis=1) == 2).all()


def test_shuffles_are_uniform_among_like_patients_of_a_cohort():
    shuffles = Resamples(9, 0, COHORT, PATIENT).shuffles(0, 12_000)
    assert (np.sort(shuffles) == np.arange(9)).all()
    assert (COHORT[shuffles] == COHORT).all()
    assert (shuffles[:, :4] == np.arange(4)).all()
    _, seen = np.unique(shuffles, axis=0, return_counts=True)
    assert len(seen) == 2 * 6
    assert stats.chisquare(seen).pvalue > 0.001
