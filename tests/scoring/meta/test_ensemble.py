import json

import numpy as np
import pytest
from scipy.stats import rankdata
from sklearn.metrics import log_loss, roc_auc_score

from scoring.data import Outcomes, Predictions
from scoring.evaluate import evaluate
from scoring.meta.ensemble import community_ensemble
from scoring.settings import Settings
from tests.scoring.reference_cases import ids, simulated_binary

EVENT, TRUTH = simulated_binary(0)
OUTCOMES = Outcomes(ids(len(EVENT)), EVENT)


def teams(names):
    noise = np.random.default_rng(1).random((len(names), len(TRUTH)))
    return {name: Predictions(((TRUTH + own) / 2).round(2)) for name, own in zip(names, noise, strict=True)}


def ensemble(models, *, picked_on=None, reference=None, outcomes=OUTCOMES, **options):
    settings = Settings(**{"type": "binary", "bootstraps": 0, "permutations": 0} | options)
    evaluation = evaluate(outcomes, models, settings, reference=reference)
    result = community_ensemble(outcomes, models, evaluation, picked_on=picked_on)
    assert json.loads(json.dumps(result, allow_nan=False)) == result
    return result


def test_ranks_are_averaged_in_the_order_of_another_set():
    models = teams(["a", "b", "c", "reference"])
    found = ensemble(
        models, picked_on={"b": 0.6, "c": 0.7, "reference": 0.9}, reference="reference", bootstraps=200
    )
    assert found["members"] == [step["added"] for step in found["growth"]] == ["c", "b", "a"]
    totals = np.cumsum([rankdata(models[name].score) for name in "cba"], axis=0)
    expected = [roc_auc_score(EVENT, total) for total in totals]
    assert [step["score"] for step in found["growth"]] == pytest.approx(expected, abs=1e-11)
    best = max(roc_auc_score(EVENT, model.score) for model in models.values())
    assert found["difference"]["value"] == pytest.approx(expected[-1] - best)
    assert found["ci"][0] < found["score"] < found["ci"][1]
    assert found["bayes_factor"]["value"] > 1
    assert "Those without such a score (1) join last" in found["note"]


def test_without_another_set_the_order_is_random_but_repeatable():
    models = teams(list("abc"))
    found = ensemble(models)
    alone = [roc_auc_score(EVENT, model.score) for model in models.values()]
    first, _, last = found["growth"]
    assert (first["low"], first["high"]) == pytest.approx((min(alone), max(alone)))
    assert last["low"] == last["high"] == found["score"]
    assert (found["order"], found["ci"]) == ("random", None)
    assert found == ensemble(dict(reversed(models.items())))


def test_losses_average_probabilities_and_pick_the_lowest_first():
    models = teams(list("ab"))
    found = ensemble(models, picked_on={"a": 0.3, "b": 0.2}, metric="brier")
    mean = (models["a"].score + models["b"].score) / 2
    assert (found["method"], found["members"]) == ("probabilities", ["b", "a"])
    assert found["score"] == pytest.approx(np.mean((mean - EVENT) ** 2))


def test_categories_average_each_class():
    tables, label = np.random.default_rng(0).dirichlet([2, 2, 2], (2, 60)), np.arange(60) % 3
    models = {name: Predictions(p[:, 2], probabilities=p) for name, p in zip("ab", tables, strict=True)}
    outcomes = Outcomes(ids(60), label == 2, label=label)
    found = ensemble(models, outcomes=outcomes, type="categories", classes=tuple("xyz"), metric="log_loss")
    assert found["score"] == pytest.approx(log_loss(label, tables.mean(axis=0)))


def test_many_teams_are_scored_at_fewer_sizes():
    sizes = [step["members"] for step in ensemble(teams([f"team{index}" for index in range(70)]))["growth"]]
    assert (sizes[:5], sizes[-1]) == ([1, 2, 3, 4, 5], 70)
    assert len(sizes) <= 60


def test_one_team_makes_no_ensemble():
    assert ensemble(teams(["a", "reference"]), reference="reference") is None
