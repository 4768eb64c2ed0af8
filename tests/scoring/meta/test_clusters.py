import json

import numpy as np
import pytest
from scipy import stats
from scipy.cluster.hierarchy import cophenet, leaves_list, linkage

from scoring.data import Outcomes, Predictions
from scoring.meta import clusters
from scoring.meta.clusters import meta_analysis
from scoring.meta.tree import cut_tree, grow_tree
from scoring.settings import Settings
from tests.scoring.reference_cases import assert_matches, ids, load_case, simulated_binary, simulated_survival


def as_models(scores):
    return {f"team{index}": Predictions(np.asarray(score, float)) for index, score in enumerate(scores)}


def test_matches_r():
    outcomes, models, expected = load_case("meta")
    for group in expected["groups"].values():
        group["ids"] = group["ids"].split()
    found = meta_analysis(outcomes, models, Settings()).clusters
    assert_matches(found, expected)
    assert (found["notes"], found["sampled"]) == ([], False)


def test_trees_and_agreement_match_scipy():
    outcomes, models, _ = load_case("meta")
    meta = meta_analysis(outcomes, models, Settings())
    scores = np.array([model.score for model in models.values()])
    ranks = stats.rankdata(scores, axis=1) / len(outcomes)
    np.testing.assert_allclose(meta.ranks, ranks)
    np.testing.assert_allclose(meta.agreement, stats.spearmanr(scores, axis=1).statistic)
    for tree, points in ((meta.models, ranks), (meta.patients, ranks.T)):
        np.testing.assert_allclose(cophenet(tree.linkage), cophenet(linkage(points, "average")))
        assert tree.order.tolist() == leaves_list(tree.linkage).tolist()
    assert meta.labels[meta.patients.order[0]] == "A"


@pytest.mark.parametrize(
    ("count", "width", "levels"), [(2, 1, 2), (40, 1, 3), (150, 3, 4), (200, 8, 2), (90, 5, 99)]
)
def test_ties_fall_as_in_scipy(count, width, levels):
    for seed in range(10):
        points = np.random.default_rng(seed).integers(levels, size=(count, width)).astype(float)
        tree, expected = grow_tree(points, np.zeros(count)), linkage(points, "average")
        np.testing.assert_allclose(tree.linkage, expected, rtol=1e-14)
        assert tree.order.tolist() == leaves_list(expected).tolist()


def test_outliers_join_the_nearest_large_cluster():
    points = np.concatenate([[-500], *(centre + np.arange(10) / 10 for centre in (0, 10, 30)), [900]])
    cut = cut_tree(grow_tree(points[:, None], points), points[:, None], 3)
    assert cut.joined == 2
    assert [len(set(part)) for part in np.split(cut.labels, [11, 21])] == [1, 1, 1]
    assert sorted(np.bincount(cut.labels)) == [10, 11, 11]


def analyse(scores, **options):
    time, event, _ = simulated_survival(0, n=len(scores[0]))
    meta = meta_analysis(Outcomes(ids(len(time)), event, time), as_models(scores), Settings(**options))
    json.dumps(meta.clusters, allow_nan=False)
    return meta


DEGENERATE = {
    "constant": ([[1] * 30], [30], "too few patients apart"),
    "two levels": ([[0] * 10 + [1] * 20] * 2, [20, 10], "too few patients apart"),
    "cluster of one": ([[0] * 15 + [1] * 14 + [2]], [1, 14, 15], "smallest group holds only 1."),
    "outlier": (
        [[0] * 10 + [1] * 10 + [2] * 10 + [3], [1] * 10 + [2] * 10 + [3] * 10 + [0]],
        [10, 11, 10],
        "The rest (1) joined",
    ),
}


@pytest.mark.parametrize(("scores", "sizes", "note"), DEGENERATE.values(), ids=DEGENERATE)
def test_degenerate_entries(scores, sizes, note):
    found = analyse(scores).clusters
    assert [group["n"] for group in found["groups"].values()] == sizes
    assert note in found["notes"][0]


def test_a_constant_model_has_no_correlation():
    meta = analyse([np.ones(30), np.arange(30), np.arange(30)])
    assert np.isnan(meta.agreement[0]).all()
    assert meta.agreement[1, 2] == pytest.approx(1)
    assert meta.model_labels[0] != meta.model_labels[1] == meta.model_labels[2]


def test_many_groups_are_named_by_falling_rank():
    groups = analyse([np.arange(200)], clusters=12).clusters["groups"]
    ranks = [group["mean_rank"] for group in groups.values()]
    assert ("".join(groups), ranks) == ("ABCDEFGHIJKL", sorted(ranks, reverse=True))


def test_a_large_set_is_sampled_by_seed(monkeypatch):
    monkeypatch.setattr(clusters, "MAX_CLUSTERED", 50)
    scores = np.random.default_rng(0).normal(size=(3, 200))
    first, again, other = (analyse(scores, seed=seed) for seed in (7, 7, 8))
    assert first.rows.tolist() == again.rows.tolist() != other.rows.tolist()
    assert "sample of 50 of the 200." in first.clusters["notes"][0]
    np.testing.assert_allclose(first.ranks, stats.rankdata(scores, axis=1)[:, first.rows] / 200)


def test_binary_groups_have_event_rates():
    event, p = simulated_binary(0)
    meta = meta_analysis(Outcomes(ids(len(p)), event), as_models([p]), Settings(type="binary"))
    rates = [group["event_rate"] for group in meta.clusters["groups"].values()]
    assert rates == [event[meta.labels == name].mean() for name in "ABC"]
    peer = stats.chi2_contingency(stats.contingency.crosstab(meta.labels.astype(str), event).count)
    assert (meta.clusters["chi2"], meta.clusters["p"]) == pytest.approx((peer.statistic, peer.pvalue))
