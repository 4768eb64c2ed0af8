import numpy as np
import pytest

from scoring.auc import auc
from scoring.data import Outcomes
from scoring.errors import InputError
from scoring.readiness import readiness
from scoring.settings import Settings
from tests.scoring.reference_cases import ids, simulated_survival


def test_a_sound_survival_set():
    time, event, _ = simulated_survival(0, n=300)
    found = readiness(Outcomes(ids(300), event, time, patient=ids(150).repeat(2)), Settings(bootstraps=500))
    assert (found.patients, found.rows, found.events) == (150, 300, event.sum())
    cases, controls = (rows.reshape(150, 2).any(axis=1).sum() for rows in (event & (time < 183), time > 915))
    assert (found.fewest_cases, found.fewest_controls) == (cases, controls)
    assert (found.is_thin, found.is_usable, found.unusable_share) == (False, True, 0)
    assert 0.03 < found.detectable_difference < 0.15


def test_a_thin_window_needs_consent_and_the_suggested_one_does_not():
    time, event, _ = simulated_survival(0, n=80)
    outcomes = Outcomes(ids(80), event, time)
    found = readiness(outcomes, Settings(months="1:40", bootstraps=500))
    assert found.is_thin
    assert not readiness(outcomes, Settings(months=found.suggested_months, bootstraps=500)).is_thin
    with pytest.raises(InputError, match=f"Try the months {found.suggested_months}"):
        readiness(outcomes, Settings(months="6:90"))


def test_a_set_with_mostly_unusable_resamples_cannot_open():
    time = np.array([10.0] + [200.0] * 48 + [999.0])
    found = readiness(Outcomes(ids(50), time == 10, time), Settings(bootstraps=2000))
    assert found.unusable_share == pytest.approx(1 - (1 - 2 * 0.98**50 + 0.96**50), abs=0.03)
    assert (found.is_usable, found.detectable_difference, found.suggested_months) == (False, None, None)


def test_the_detectable_difference_is_2_8_standard_errors_of_fresh_samples():
    event, rng = np.arange(400) < 120, np.random.default_rng(1)
    shared, first, second = rng.normal(size=(3, 1000, 400)) / np.sqrt(2)
    gaps = auc(event, 0.95 * event + shared + first) - auc(event, 0.95 * event + shared + second)
    found = readiness(Outcomes(ids(400), event), Settings(type="binary", bootstraps=1000))
    assert found.detectable_difference == pytest.approx(2.8 * gaps.std(), rel=0.1)


@pytest.mark.parametrize("metric", ["auc", "average_precision", "brier", "log_loss"])
def test_four_times_the_patients_halve_the_detectable_difference(metric):
    settings = Settings(type="categories", classes=("none", "low", "high"), metric=metric, bootstraps=400)
    small, large = (
        readiness(Outcomes(ids(n), np.arange(n) % 3 == 2, label=np.arange(n) % 3), settings)
        for n in (600, 2400)
    )
    assert small.detectable_difference / large.detectable_difference == pytest.approx(2, rel=0.15)


def test_a_cohort_that_is_left_out_does_not_count_as_controls():
    event = np.arange(30) < 15
    cohort = np.where(np.arange(30) < 22, "Lund", "Oslo").astype(object)
    found = readiness(Outcomes(ids(30), event, cohort=cohort), Settings(type="binary", bootstraps=200))
    assert (found.fewest_controls, found.is_thin) == (7, True)
    assert "The cohort Oslo is left out" in found.notices[0]
