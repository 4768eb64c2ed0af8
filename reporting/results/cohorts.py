"""The baseline table, outcomes by cohort, and principal components."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import TYPE_CHECKING

import numpy as np

from reporting.inputs import CohortData, File
from reporting.results.curves import plain, time_axis, with_curves
from reporting.results.scored import Scored
from scoring.data import Outcomes, Texts
from scoring.errors import InputError
from scoring.groups import compare_groups
from scoring.inputs.cells import is_missing, to_labels
from scoring.inputs.header import name_key
from scoring.inputs.outcomes import (
    outcome_columns,
    outcomes_in_file_order,
    read_outcomes_table,
    resolve_columns,
)
from scoring.undefined import Result

if TYPE_CHECKING:
    from pandas import DataFrame

MOST_DRAWN = 600
"""Patients of one cohort on the principal components."""


@dataclass(frozen=True, eq=False)
class _Part:
    features: "DataFrame"
    cohort: Texts
    known: list[tuple[Outcomes, Texts]]
    """The outcomes that are known, with each one's cohort."""


def cohort_results(given: CohortData | None, sets: Sequence[Scored]) -> Result | None:
    if given is None:
        outcomes = sets[0].outcomes
        if outcomes.cohort is None or len(set(outcomes.cohort)) < 2:
            return None
        return {
            "baseline": None,
            "outcomes": _outcomes([(outcomes, outcomes.cohort)]),
            "components": None,
            "release_patients": False,
        }

    import pandas as pd

    from scoring.cohorts.baseline_table import baseline_table

    spelling: dict[str, str] = {}
    parts = [_read(file, given, sets, spelling) for file in given.files]
    features = pd.concat([part.features for part in parts], ignore_index=True).fillna("")
    cohort = np.concatenate([part.cohort for part in parts])
    for name in given.variables:
        if name_key(name) not in spelling:
            raise InputError(f"No cohort table has a variable called {name}.")
    chosen = [spelling[name_key(name)] for name in given.variables] or list(features)
    baseline = baseline_table(features[list(dict.fromkeys(chosen))], cohort)
    labels = {name_key(name): label for name, label in given.labels.items()}
    for variable in baseline["variables"]:
        variable["name"] = labels.get(name_key(variable["name"]), variable["name"])
    order = list(dict.fromkeys(cohort))
    baseline["n"] = {name: baseline["n"][name] for name in order}
    return {
        "baseline": baseline,
        "outcomes": _outcomes([known for part in parts for known in part.known]),
        "components": {
            "all": _components(features, cohort, False),
            "binary": _components(features, cohort, True),
        },
        "release_patients": given.release_patients,
    }


def _read(file: File, given: CohortData, sets: Sequence[Scored], spelling: dict[str, str]) -> _Part:
    columns, settings = sets[0].given.columns, sets[0].settings
    table = read_outcomes_table(file.data, file.name, columns)
    columns = resolve_columns(table, columns)
    named_by = given.cohort or columns.cohort
    if named_by and named_by in table:
        cohort = to_labels(table.column(named_by))
    else:
        cohort = np.full(len(table), PurePath(file.name).stem, dtype=object)

    measured = outcome_columns(columns, settings)
    has_outcome = (
        ~is_missing(table.column(measured[0])) if measured[0] in table else np.zeros(len(table), bool)
    )
    known = []
    if has_outcome.any():
        patient = columns.patient if columns.patient and columns.patient in table else None
        own = columns.model_copy(update={"cohort": None, "year": None, "patient": patient})
        known.append((outcomes_in_file_order(table.take(has_outcome), own, settings), cohort[has_outcome]))
    if not has_outcome.all() and columns.id in table:
        waiting = dict(zip(table.column(columns.id).cells[~has_outcome], cohort[~has_outcome], strict=True))
        for outcomes in (scored.outcomes for scored in sets):
            found = outcomes.take(np.array([id_ in waiting for id_ in outcomes.ids]))
            known.append((found, np.array([waiting.pop(id_) for id_ in found.ids], dtype=object)))

    roles = [columns.id, *measured, named_by, columns.cohort, columns.patient, columns.year]
    with_role = {table.index(name) for name in roles if name and name in table}
    kept = [at for at in range(len(table.header)) if at not in with_role]
    features = table.frame.iloc[:, kept]
    features.columns = [spelling.setdefault(name_key(table.header[at]), table.header[at]) for at in kept]
    if features.columns.has_duplicates:
        raise InputError(
            f"Two columns are called {features.columns[features.columns.duplicated()][0]}.", source=file.name
        )
    return _Part(features, cohort, [(outcomes, names) for outcomes, names in known if len(outcomes)])


def _outcomes(known: Sequence[tuple[Outcomes, Texts]]) -> Result | None:
    if not known:
        return None
    times = [part.time for part, _ in known if part.time is not None]
    # Tables may number their patients alike, so a name holds only within its own.
    patients = [
        f"{at} {name}"
        for at, (part, _) in enumerate(known)
        for name in (range(len(part)) if part.patient is None else part.patient)
    ]
    outcomes = Outcomes(
        ids=np.concatenate([part.ids for part, _ in known]),
        event=np.concatenate([part.event for part, _ in known]),
        time=np.concatenate(times) if times else None,
        patient=np.array(patients, dtype=object),
    )
    cohort = np.concatenate([names for _, names in known])
    axis = [] if outcomes.time is None else time_axis(outcomes.time)
    comparison = with_curves(compare_groups(outcomes, cohort), outcomes, cohort, axis)
    return comparison | {
        "groups": {name: comparison["groups"][name] for name in dict.fromkeys(cohort)},
        "time_axis": axis,
    }


def _components(features: "DataFrame", cohort: Texts, binary_only: bool) -> Result | None:
    from scoring.cohorts.components import principal_components

    found = principal_components(features, binary_only=binary_only)
    if found is None:
        return None
    cohorts: Result = {}
    for name in dict.fromkeys(cohort):
        scores = found.scores[cohort == name]
        # In order of position, so that a point's place in the list does not name its row.
        ordered = scores[np.lexsort(scores.round(6).T)]
        drawn = ordered[np.sort(np.random.default_rng(0).permutation(len(ordered))[:MOST_DRAWN])]
        cohorts[name] = {
            "n": len(scores),
            "centre": plain(scores.mean(axis=0)),
            "covariance": [plain(row) for row in np.cov(scores.T, bias=True)],
            "points": {"x": plain(drawn[:, 0], 3), "y": plain(drawn[:, 1], 3)},
        }
    sampled = any(each["n"] > MOST_DRAWN for each in cohorts.values())
    return {
        "explained": list(map(float, found.explained)),
        "variables": list(found.variables),
        "sampled": sampled,
        "cohorts": cohorts,
    }
