"""Baseline characteristics by cohort: a paper's first table."""

from typing import TYPE_CHECKING

import numpy as np

from scoring.cohorts.variables import Variable, read_variables
from scoring.data import Ints, Texts
from scoring.spread import spread
from scoring.strata.stratum import cohort_rows
from scoring.undefined import Result, leave_undefined

if TYPE_CHECKING:
    import pandas as pd

EVERYONE = "All patients"


def baseline_table(features: "pd.DataFrame", cohort: Texts | None) -> Result:
    """Median and quartiles of each number and counts of each category. `n` counts known values."""
    members = {EVERYONE: np.arange(len(features))} if cohort is None else cohort_rows(cohort)
    variables, skipped = read_variables(features)
    return {
        "cohorts": list(members),
        "n": {name: len(rows) for name, rows in members.items()},
        "variables": [
            {
                "name": variable.name,
                **(
                    {"kind": "category", "levels": list(variable.levels)}
                    if variable.levels
                    else {"kind": "number"}
                ),
                "cohorts": {name: _describe(variable, rows) for name, rows in members.items()},
            }
            for variable in variables
        ],
        "skipped": skipped,
    }


def _describe(variable: Variable, rows: Ints) -> Result:
    values = variable.values[rows]
    known = values[~np.isnan(values)]
    cell: Result = {"n": len(known), "missing": len(values) - len(known)}
    if variable.levels:
        counts = np.bincount(known.astype(np.int64), minlength=len(variable.levels))
        cell["counts"] = dict(zip(variable.levels, counts.tolist(), strict=True))
    elif quartiles := spread(known.tolist()):
        cell.update({key: quartiles[key] for key in ("median", "q1", "q3")})
    else:
        leave_undefined(cell, "The cohort has no values.", "median", "q1", "q3")
    return cell
