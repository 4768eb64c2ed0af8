"""The meta-analysis, in the order and shape in which it is drawn."""

from collections import Counter

import numpy as np

from reporting.inputs import Entry
from reporting.results.curves import plain, with_curves
from reporting.results.scored import Scored
from scoring.meta.agreement import median_agreement
from scoring.meta.clusters import meta_analysis
from scoring.meta.ensemble import community_ensemble
from scoring.meta.tree import Tree
from scoring.progress import Progress
from scoring.undefined import Result


def meta_results(scored: Scored, progress: Progress) -> Result:
    progress("Clustering patients", 0)
    meta = meta_analysis(scored.outcomes, scored.ranked, scored.settings)
    clustered = scored.outcomes.take(meta.rows)
    models, patients = meta.models.order, meta.patients.order
    heat_map = {
        "models": [meta.names[at] for at in models],
        "ids": clustered.ids[patients].tolist(),
        "patients_per_column": 1,
        "clusters": meta.labels[patients].tolist(),
        "percentiles": (100 * meta.ranks[np.ix_(models, patients)]).round().astype(int).tolist(),
        "patient_joins": _joins(meta.patients),
        "model_joins": _joins(meta.models),
    }
    progress("Building the ensemble", 0)
    teams = [entry for entry in scored.given.entries if entry.kind == "team"]
    earlier = {entry.name: entry.leaderboard_score for entry in teams if entry.leaderboard_score is not None}
    members = {entry.name: scored.ranked[entry.name] for entry in teams}
    picked_on = earlier if len(earlier) == len(teams) else None
    return {
        "clusters": with_curves(meta.clusters, clustered, meta.labels, scored.results.get("time_axis", [])),
        "heat_map": heat_map,
        "agreement": [plain(row, 4) for row in meta.agreement[np.ix_(models, models)]],
        "median_agreement": median_agreement(meta.agreement),
        "ensemble": community_ensemble(scored.outcomes, members, scored.evaluation, picked_on=picked_on),
        "variables": _variables(scored.given.entries),
    }


def _joins(tree: Tree) -> list[float]:
    """The height at which each leaf joins the next in the tree's order. That is the whole dendrogram."""
    last_leaf = np.argsort(tree.order).tolist()
    joins = [0.0] * len(tree.linkage)
    for left, right, height, _ in tree.linkage.tolist():
        joins[last_leaf[int(left)]] = round(height, 6)
        last_leaf.append(last_leaf[int(right)])
    return joins


def _variables(entries: tuple[Entry, ...]) -> Result:
    """Spellings that differ only in letter case or spacing are one variable."""

    def named(entry: Entry) -> dict[str, str]:
        names = (" ".join(name.split()) for name in entry.variables)
        return {name.casefold(): name for name in names if name}

    lists = [found for entry in entries if entry.kind == "team" and (found := named(entry))]
    reference = next((named(entry) for entry in entries if entry.kind == "reference"), {})
    spelling = {key: name for found in (*reversed(lists), reference) for key, name in found.items()}
    times = Counter(key for found in lists for key in found)
    return {
        "teams": len(lists),
        "named": [
            {
                "name": spelling[key],
                "teams": times[key],
                "in_reference": key in reference if reference else None,
            }
            for key in sorted(times, key=lambda key: (-times[key], key))
        ],
    }
