"""Whatever small, tied and lopsided data the scorer accepts must give a sound result throughout."""

import json

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from scoring.data import Outcomes, Predictions
from scoring.evaluate import evaluate
from scoring.meta.clusters import meta_analysis
from scoring.meta.ensemble import community_ensemble
from scoring.settings import Settings
from tests.scoring.reference_cases import assert_sound, ids

AWKWARD = np.array([0, 1, 0.5, 5e-324, 1e-200, 1 - 1e-16, 0.3, 0.30000000000000004, 0.9])


@settings(derandomize=True, deadline=None, max_examples=120)
@given(
    seed=st.integers(0, 2**32),
    n=st.integers(6, 90),
    survival=st.booleans(),
    resamples=st.sampled_from([0, 40]),
)
def test_results_are_sound(seed, n, survival, resamples):
    rng = np.random.default_rng(seed)
    event, time = rng.random(n) < rng.random(), rng.integers(0, 8, n) * 91.5
    event[:6], time[:6] = [1, 1, 1, 0, 0, 0], [0, 0, 100, 640, 640, 640]
    outcomes = Outcomes(
        ids(n),
        event,
        time if survival else None,
        cohort=rng.choice(np.array(["A", "B", "C"], dtype=object), n, p=[0.6, 0.35, 0.05]),
        year=rng.integers(2000, 2003, n),
    )
    models = {}
    for name in range(rng.integers(1, 4)):
        p = rng.choice(rng.choice(AWKWARD, rng.integers(1, 6)), n)
        models[str(name)] = Predictions(p, survival={18: p}, time_to_event=p * 1e308)
    kind = {"months": "6:18"} if survival else {"type": "binary", "metric": ("auc", "log_loss")[seed % 2]}
    options = Settings(bootstraps=resamples, permutations=resamples, within_cohorts=False, **kind)

    evaluation = evaluate(outcomes, models, options, reference="0")
    assert_sound(evaluation.results)
    clusters = meta_analysis(outcomes, models, options).clusters
    assert sorted(one for group in clusters["groups"].values() for one in group["ids"]) == list(outcomes.ids)
    json.dumps([clusters, community_ensemble(outcomes, models, evaluation)], allow_nan=False)
