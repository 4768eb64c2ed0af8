import numpy as np
import pytest
from lifelines import KaplanMeierFitter

from scoring.survival.groups import describe_group, follow_up
from scoring.survival.kaplan_meier import kaplan_meier
from tests.scoring.reference_cases import simulated_survival


def patients(text):
    """'1 2+ 3': events at 1 and 3, a censoring at 2."""
    words = text.split()
    return np.array([float(word.rstrip("+")) for word in words]), np.array(
        [word[-1] != "+" for word in words]
    )


@pytest.mark.parametrize("seed", range(4))
def test_curve_band_and_numbers_at_risk_match_lifelines(seed):
    time, event, _ = simulated_survival(seed)
    curve, peer = kaplan_meier(time, event), KaplanMeierFitter().fit(time, event)
    inside = (curve.survival > 0) & (curve.survival < 1)
    np.testing.assert_allclose(curve.survival, peer.survival_function_.loc[curve.time].iloc[:, 0], atol=1e-12)
    np.testing.assert_allclose(
        np.column_stack([curve.lower, curve.upper])[inside],
        peer.confidence_interval_.loc[curve.time[inside]],
        atol=1e-12,
    )
    times = [0, 45, 300, 5000]
    assert curve.at_risk_at(times).tolist() == [(time >= moment).sum() for moment in times]


MEDIANS = {
    "first time below a half": ("1 2 3", 2),
    "stretch at a half": ("1 2 6 9", 4),
    "stretch that lasts to the end": ("1 2 6+ 10+", 6),
    "a half but for rounding": ("1 2 3 4 5 6 7 8 9 10 11 12 13 14", 7.5),
    "not reached": ("1 2+ 3+", None),
    "time zero": ("0 0 5+", 0),
    "death and censoring on one day": ("1 1+ 2 3+", 2),
}


@pytest.mark.parametrize(("text", "median"), MEDIANS.values(), ids=MEDIANS)
def test_median(text, median):
    assert describe_group(*patients(text))["median"] == median


def test_survival_beyond_follow_up_is_unknown_unless_everyone_died():
    alive = describe_group(*patients("100 400+"))
    assert (alive["survival_1y"], alive["survival_2y"]) == (0.5, None)
    assert alive["undefined"] == {"survival_2y": "No patient of the group was followed for this long."}
    assert describe_group(*patients("100 400"))["survival_2y"] == 0


def test_group_without_events():
    group = describe_group(*patients("400+ 800+ 900+"))
    assert (group["median"], group["median_ci"], group["survival_2y"]) == (None, [None, None], 1)
    assert group["undefined"]["median"].startswith("Not reached")


def test_follow_up_is_the_reverse_curve():
    time, event, _ = simulated_survival(1, n=301, step=0.001)
    peer = KaplanMeierFitter().fit(time, ~event).survival_function_.iloc[:, 0]
    expected = {"median": peer.lt(0.5).idxmax(), "q1": peer.lt(0.75).idxmax(), "q3": peer.lt(0.25).idxmax()}
    assert follow_up(time, event) == expected
