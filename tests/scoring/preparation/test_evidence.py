"""Tests on many columns at once, against SciPy and scikit-learn on each column's known patients."""

import numpy as np
import pytest
from scipy.stats import spearmanr
from sklearn.metrics import roc_auc_score

from scoring.preparation import evidence


@pytest.mark.parametrize("gaps", [0, 0.3])
def test_each_column_is_judged_on_its_own_patients(gaps):
    rng = np.random.default_rng(0)
    time = rng.integers(1, 60, 400).astype(float)
    event = time + rng.normal(0, 5, 400) < 30
    values = (np.outer([1, -1, 2], time) + rng.normal(0, 10, (3, 400))).round(-1)
    values[rng.random(values.shape) < gaps] = np.nan
    known, ranks = ~np.isnan(values), evidence.ranks_of(values)
    assert evidence.correlation(ranks, evidence.TimeRanks(time).among(known)) == pytest.approx(
        [spearmanr(row[own], time[own]).statistic for row, own in zip(values, known, strict=True)]
    )
    aucs = np.array([roc_auc_score(event[own], row[own]) for row, own in zip(values, known, strict=True)])
    assert evidence.separation(ranks, event) == pytest.approx(np.maximum(aucs, 1 - aucs))


def test_levels_are_ranked_by_their_rate_of_events():
    sizes, events = np.array([50, 0, 30, 60, 40]), np.array([45, 0, 3, 6, 20])
    event = np.concatenate([np.arange(size) < count for size, count in zip(sizes, events, strict=True)])
    auc = roc_auc_score(event, np.repeat([0.9, 0, 0.1, 0.1, 0.5], sizes))
    assert evidence.separation_by_level(sizes, events) == pytest.approx(auc)
