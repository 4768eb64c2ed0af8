"""The public form of the results: built by allow-list, and coarsened to hide patients' outcomes."""

from collections import Counter
from itertools import pairwise

import numpy as np

from reporting.formatting import SMALLEST_GROUP
from reporting.public.cohorts import public_cohorts
from reporting.public.groups import public_comparison
from reporting.public.models import BAYES_FACTOR, DIFFERENCE, public_set
from reporting.public.rules import ROUGH, SCORE, keep, same, unchanged
from scoring.undefined import Result

PATIENTS_PER_COLUMN = 5
REPORT = {
    **unchanged("format", "software", "title", "simulated", "credit", "version", "date", "correction"),
    "caution": same,
    "excluded": unchanged("name", "reason"),
    "agreement": ROUGH,
    "median_agreement": ROUGH,
    "variables": {"teams": same, "named": unchanged("name", "teams", "in_reference")},
    "ensemble": {
        **unchanged("method", "members", "order", "note"),
        **{"score": SCORE, "ci": SCORE, "bayes_factor": BAYES_FACTOR, "difference": DIFFERENCE},
        "growth": unchanged("members", "added") | dict.fromkeys(("score", "low", "high"), SCORE),
    },
}


def public_form(results: Result) -> Result:
    if results["form"] == "public":
        return results
    return {
        **keep(results, REPORT),
        "form": "public",
        **public_set(results),
        "clusters": _clusters(results),
        "heat_map": _binned(results["heat_map"]),
        "cohort_data": results["cohort_data"] and public_cohorts(results["cohort_data"]),
        "further": [public_set(other) for other in results["further"]],
    }


def _clusters(results: Result) -> Result:
    clusters = results["clusters"]
    public = public_comparison(clusters, results.get("time_axis", [])) | keep(
        clusters, unchanged("n", "sampled")
    )
    # The notes give the size of the smallest group.
    large = all(group["n"] >= SMALLEST_GROUP for group in clusters["groups"].values())
    return public | {"notes": keep(clusters["notes"], same) if large else []}


def _binned(heat_map: Result) -> Result:
    """Means over neighbours in the dendrogram, which is cut down to the middle patient of each column."""
    patients = len(heat_map["clusters"])
    columns = patients // PATIENTS_PER_COLUMN if patients >= SMALLEST_GROUP else 0
    # The last column takes the remainder.
    edges = [column * PATIENTS_PER_COLUMN for column in range(columns)] + [patients]
    means = (
        np.add.reduceat(heat_map["percentiles"], edges[:-1], axis=1) / np.diff(edges)
        if columns
        else np.empty(0)
    )
    middles = [(start + end) // 2 for start, end in pairwise(edges)]
    return {
        **keep(heat_map, {"models": same, "model_joins": ROUGH}),
        "patients_per_column": PATIENTS_PER_COLUMN,
        "clusters": [
            Counter(heat_map["clusters"][start:end]).most_common(1)[0][0] for start, end in pairwise(edges)
        ],
        "percentiles": means.round().astype(int).tolist(),
        "patient_joins": [
            ROUGH(max(heat_map["patient_joins"][start:end])) for start, end in pairwise(middles)
        ],
    }
