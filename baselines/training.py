"""From a model file and a table to what an estimator takes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from baselines.model_file import ModelFile
from scoring.data import Outcomes
from scoring.errors import InputError
from scoring.inputs.outcomes import id_order, outcomes_in_file_order, resolve_columns
from scoring.inputs.problems import Problems, quoted
from scoring.inputs.table import UNNAMED, Table
from scoring.settings import checked

ROLES = ("cohort", "year", "patient")


@dataclass(frozen=True, eq=False)
class Training:
    """Rows are sorted by id, so that their order in the file changes no fit."""

    X: pd.DataFrame
    """The features and the cohort, year and patient columns, as text. Never the outcome."""
    y: NDArray[Any]
    outcomes: Outcomes
    model: ModelFile
    """With the features, and any cohort, year and patient columns, that the table supplied."""


def survival_target(time: ArrayLike, event: ArrayLike) -> NDArray[Any]:
    """The `y` of a survival estimator, from times in days and events as 1/0 or True/False."""
    time, event = np.asarray(time, float), np.asarray(event)
    if time.ndim != 1 or time.shape != event.shape or not np.isin(event, (0, 1)).all():
        raise InputError("Give one time, and one event as 1/0 or True/False, for each row.")
    target = np.empty(len(time), [("event", bool), ("time", float)])
    target["event"], target["time"] = event, time
    return target


def read_training(model: ModelFile, table: Table) -> Training:
    columns = resolve_columns(table, model.columns)
    outcomes = outcomes_in_file_order(table, columns, model.settings)
    roles = {role: name for role in ROLES if (name := getattr(columns, role))}
    hidden = {table.find(name) for name in model.outcome_columns}
    features = model.features
    if not features and not model.terms:
        taken = hidden | {table.find(name) for name in roles.values()}
        # An unnamed column is a row number, as R and pandas write them.
        features = tuple(
            name for at, name in enumerate(table.header) if at not in taken and not UNNAMED.fullmatch(name)
        )
    model = checked(ModelFile, model.model_dump(exclude_unset=True) | roles | {"features": features})

    problems = Problems(table.source)
    for name in features:
        with problems.collect():
            if table.index(name) in hidden:
                problems.add(f"Column {quoted(name)} holds the id or the outcome, so it cannot be a feature.")
    problems.raise_any()
    order = id_order(outcomes.ids)
    X = frame_of(table.take(order), [*model.predictors, *roles.values()])
    outcomes = outcomes.take(order)
    y: Any
    if outcomes.time is not None:
        y = survival_target(outcomes.time, outcomes.event)
    else:
        y = outcomes.label if model.kind == "categories" else outcomes.event.astype(np.int64)
    return Training(X, y, outcomes, model)


def frame_of(table: Table, names: list[str]) -> pd.DataFrame:
    """Those of the named columns that the table has, under the names asked for."""
    places = {place: name for name in reversed(names) if (place := table.find(name)) is not None}
    order = sorted(places)
    frame = table.frame.iloc[:, order]
    frame.columns = pd.Index([places[place] for place in order])
    return frame
