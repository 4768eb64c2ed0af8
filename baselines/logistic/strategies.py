"""The six strategies for missing predictors, behind one call: from known predictors to equations."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from baselines.columns import Frame, FrameReader, refuse
from baselines.features import Features
from baselines.logistic.equation import Equation, Pattern, Sample
from baselines.logistic.gap_coding import fit_with_gaps
from baselines.logistic.imputation import fit_imputed
from baselines.logistic.patterns import AvailableCases, CohortEnsemble, IterativeBic
from baselines.logistic.shapes import NEED_POSITIVE
from baselines.model_file import Missing, Shape
from scoring.data import Floats, Texts
from scoring.errors import InputError
from scoring.progress import Progress, silent

Equations = Callable[[Pattern], Sequence[Equation]]
"""Gives the equations whose risks are averaged for a patient who has these predictors."""

PER_PATTERN = ("available-cases", "iterative-bic", "cohort-ensemble")
LARGEST_VALUE = 1e15


@dataclass(frozen=True)
class Options:
    required: Sequence[str]
    cuts: Mapping[str, Sequence[float]]
    imputations: int
    seed: int


def fit_strategy(
    missing: Missing, sample: Sample, cohorts: Texts | None, options: Options, progress: Progress = silent
) -> Equations:
    if missing == "available-cases":
        return AvailableCases(sample)
    if missing == "iterative-bic":
        return IterativeBic(sample)
    if missing == "cohort-ensemble":
        if cohorts is None:
            raise InputError("A cohort ensemble needs the name of the cohort column.")
        return CohortEnsemble(sample, cohorts)

    empty = np.isnan(sample.values).all(axis=1)
    for feature in np.flatnonzero(empty).tolist():
        sample.notify(f"No training row has {sample.features[feature].name}, so the model leaves it out.")
    pattern = tuple(np.flatnonzero(~empty).tolist())
    if missing == "imputation":
        equation = fit_imputed(sample, pattern, options.imputations, options.seed, progress)
    else:
        required = [at for at in pattern if sample.features[at].name in options.required]
        equation = fit_with_gaps(sample, pattern, required, None if missing == "indicator" else options.cuts)
    return Lookup({(): [equation]})


@dataclass(frozen=True)
class Lookup:
    """Equations that are already fitted. A lone entry serves every pattern."""

    by_pattern: Mapping[Pattern, Sequence[Equation]]

    def __call__(self, pattern: Pattern) -> Sequence[Equation]:
        return self.by_pattern[pattern] if len(self.by_pattern) > 1 else next(iter(self.by_pattern.values()))


def predict_risks(equations: Equations, values: Floats) -> Floats:
    """`values` is features × rows. Patients with the same known predictors share one fit."""
    risks = np.empty(values.shape[1])
    known = ~np.isnan(values)
    keys = pd.Series([row.tobytes() for row in np.packbits(known, axis=0).T], dtype=object)
    for rows in keys.groupby(keys).indices.values():
        pattern, group = tuple(np.flatnonzero(known[:, rows[0]]).tolist()), values[:, rows]
        risks[rows] = np.mean([expit(equation.log_odds(group)) for equation in equations(pattern)], axis=0)
    return risks


def encode(features: Features, X: Frame, required: Sequence[str], shapes: Mapping[str, Shape]) -> Floats:
    """Features × rows, refusing values that a shape cannot take."""
    positive = [name for name, shape in shapes.items() if shape in NEED_POSITIVE]
    columns = FrameReader.of(X)
    values = np.ascontiguousarray(features.encode(columns, required=required, positive=positive).T)
    for feature, column in zip(features, values, strict=True):
        found = columns.find(feature.name)
        if found and feature.type == "number" and max(map(abs, found.span)) > LARGEST_VALUE:
            found.refuse(np.abs(column) > LARGEST_VALUE, f"is beyond ±{LARGEST_VALUE:g}")
        if feature.name in positive:
            refuse(columns, feature.name, column < 1 / LARGEST_VALUE, "is too near zero for a log")
    return values


def check_numbers(features: Features, shapes: Mapping[str, Shape], cuts: Mapping[str, object]) -> None:
    curved = [name for name, shape in shapes.items() if shape != "linear"]
    for name in (*curved, *cuts):
        if features[name].is_category or features[name].is_binary:
            raise InputError(f"{name} holds categories, so it takes neither a shape nor cuts.")
