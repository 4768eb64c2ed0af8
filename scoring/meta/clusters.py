"""Groups of patients on whom the models agree, and groups of models that agree."""

from collections.abc import Mapping
from dataclasses import dataclass
from string import ascii_uppercase

import numpy as np

from scoring.data import Floats, Ints, Outcomes, Predictions, Texts
from scoring.groups import compare_groups
from scoring.meta.agreement import agreement
from scoring.meta.tree import Cut, Tree, cut_tree, grow_tree
from scoring.midranks import midranks
from scoring.settings import Settings
from scoring.statistic import score_table
from scoring.undefined import Result

MAX_CLUSTERED = 5000
"""Clustering holds the distance between every two patients."""


@dataclass(frozen=True, eq=False)
class Meta:
    names: list[str]
    rows: Ints
    """The rows of the outcomes that were clustered."""
    ranks: Floats
    """Normalised ranks, as models × `rows`."""
    labels: Texts
    """The group of each of `rows`: A has the highest mean rank."""
    patients: Tree
    models: Tree
    model_labels: Ints
    agreement: Floats
    clusters: Result
    """Each group's outcomes and ids, and the test across groups."""


def meta_analysis(outcomes: Outcomes, models: Mapping[str, Predictions], settings: Settings) -> Meta:
    """Cluster patients and models by the Euclidean distance between ranks, with average linkage."""
    n = len(outcomes)
    ranks = midranks(score_table(list(models.values()), n))
    correlations = agreement(ranks)
    model_tree, model_cut = _cluster(ranks, n, np.nan_to_num(correlations).mean(axis=1), settings.clusters)

    rows = np.arange(n)
    if n > MAX_CLUSTERED:
        rows = np.sort(np.random.default_rng(settings.seed).choice(n, MAX_CLUSTERED, replace=False))
        ranks = ranks[:, rows]
    mean_rank = ranks.mean(axis=0) / n
    patient_tree, cut = _cluster(ranks.T, n, mean_rank, settings.clusters)

    group_rank = np.bincount(cut.labels, weights=mean_rank) / np.bincount(cut.labels)
    place = np.argsort(np.argsort(-group_rank, kind="stable"))
    labels = np.array(list(ascii_uppercase), dtype=object)[place[cut.labels]]
    clustered = outcomes.take(rows)
    clusters = compare_groups(clustered, labels)
    for name, group in clusters["groups"].items():
        members = labels == name
        group.update(mean_rank=float(mean_rank[members].mean()), ids=clustered.ids[members].tolist())
    clusters.update(n=len(rows), sampled=len(rows) < n, notes=_notes(cut, outcomes, settings))
    return Meta(
        list(models),
        rows,
        ranks / n,
        labels,
        patient_tree,
        model_tree,
        model_cut.labels,
        correlations,
        clusters,
    )


def _cluster(ranks: Floats, n: int, value: Floats, groups: int) -> tuple[Tree, Cut]:
    tree = grow_tree(ranks, value)
    tree.linkage[:, 2] /= n  # only now: whole ranks keep equal distances equal
    return tree, cut_tree(tree, ranks, groups)


def _notes(cut: Cut, outcomes: Outcomes, settings: Settings) -> list[str]:
    n, units = len(outcomes), "patients" if outcomes.patient_numbers is None else "records"
    sizes, notes = np.bincount(cut.labels), []
    if len(cut.labels) < n:
        # Not which seed: these notes are public, and the seed also decides every resample.
        notes.append(
            f"{units.capitalize()} were clustered in a random sample of {len(cut.labels):,} of the {n:,}."
        )
    if cut.joined:
        notes.append(
            f"A cut into {settings.clusters} groups split off outliers, so the tree was cut deeper, until "
            f"{settings.clusters} clusters each held at least {cut.least:,} {units}. The rest "
            f"({cut.joined:,}) joined the nearest of these."
        )
    if len(sizes) < settings.clusters:
        notes.append(f"The models tell too few patients apart to form {settings.clusters} groups.")
    elif sizes.min() < cut.least:
        notes.append(
            f"No cut gives {settings.clusters} groups of at least {cut.least:,} {units}, "
            f"so the smallest group holds only {sizes.min():,}."
        )
    return notes
