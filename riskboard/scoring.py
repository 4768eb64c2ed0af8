"""Scoring, for use from Python. Importing this loads neither Django nor Celery."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar

from scoring import arrays, window
from scoring.auc import TimeAuc, auc, auc_curve, iauc
from scoring.binary import calibration, curves, summary
from scoring.binary import delong as _delong
from scoring.binary import hosmer_lemeshow as _hosmer_lemeshow
from scoring.compare import (
    BayesFactor,
    bayes_factor,
    bayes_factor_matrix,
    interval,
    intervals,
    paired_difference,
    paired_difference_matrix,
    rank_intervals,
    rank_stability,
    ranks,
    replaces,
    simultaneous_intervals,
    tie_groups,
    verdict,
)
from scoring.data import Outcomes, Predictions
from scoring.errors import InputError
from scoring.evaluate import Evaluation, evaluate
from scoring.inputs import outcomes as _outcomes
from scoring.inputs import predictions as _predictions
from scoring.inputs.limits import read_bytes
from scoring.losses import brier, log_loss
from scoring.meta.clusters import meta_analysis
from scoring.meta.ensemble import community_ensemble
from scoring.metrics import METRICS, SCORER_VERSION, Metric
from scoring.pooling import pool, pool_aucs
from scoring.precision import average_precision
from scoring.readiness import Readiness, readiness
from scoring.scorer import Scorer, bootstrap_iauc, warm_up
from scoring.settings import Columns, Settings
from scoring.survival import concordance as _concordance
from scoring.survival import kaplan_meier as _kaplan_meier
from scoring.survival import median_split as _median_split
from scoring.undefined import UndefinedError
from scoring.window import month_times

__all__ = [
    "METRICS",
    "SCORER_VERSION",
    "BayesFactor",
    "Columns",
    "Evaluation",
    "InputError",
    "Metric",
    "Outcomes",
    "Predictions",
    "Readiness",
    "Scorer",
    "Settings",
    "TimeAuc",
    "UndefinedError",
    "auc",
    "auc_curve",
    "average_precision",
    "bayes_factor",
    "bayes_factor_matrix",
    "binary_summary",
    "bootstrap_iauc",
    "brier",
    "calibration_intercept",
    "calibration_slope",
    "community_ensemble",
    "concordance",
    "decision_curve",
    "delong",
    "evaluate",
    "hosmer_lemeshow",
    "iauc",
    "interval",
    "intervals",
    "kaplan_meier",
    "log_loss",
    "median_split",
    "meta_analysis",
    "month_times",
    "paired_difference",
    "paired_difference_matrix",
    "pool",
    "pool_aucs",
    "precision_recall_curve",
    "rank_intervals",
    "rank_stability",
    "ranks",
    "read_outcomes",
    "read_predictions",
    "read_wide",
    "readiness",
    "replaces",
    "roc_curve",
    "simultaneous_intervals",
    "suggest_window",
    "tie_groups",
    "verdict",
    "warm_up",
    "window_counts",
]

Returned = TypeVar("Returned")


def _for_any_arrays(function: Callable[..., Returned]) -> Callable[..., Returned]:
    """Inside the package these get checked NumPy arrays. Users bring lists, Series and 0/1 events."""
    signature = inspect.signature(function)

    @wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Returned:
        return function(**arrays.as_patients(signature.bind(*arguments, **keywords).arguments))

    return call


window_counts = _for_any_arrays(window.window_counts)
suggest_window = _for_any_arrays(window.suggest_window)
concordance = _for_any_arrays(_concordance.concordance)
kaplan_meier = _for_any_arrays(_kaplan_meier.kaplan_meier)
median_split = _for_any_arrays(_median_split.median_split)
binary_summary = _for_any_arrays(summary.binary_summary)
delong = _for_any_arrays(_delong.delong)
hosmer_lemeshow = _for_any_arrays(_hosmer_lemeshow.hosmer_lemeshow)
calibration_intercept = _for_any_arrays(calibration.calibration_intercept)
calibration_slope = _for_any_arrays(calibration.calibration_slope)
roc_curve = _for_any_arrays(curves.roc_curve)
precision_recall_curve = _for_any_arrays(curves.precision_recall_curve)
decision_curve = _for_any_arrays(curves.decision_curve)


def read_outcomes(path: str | Path, settings: Settings, columns: Columns | None = None) -> Outcomes:
    """An outcomes file, sorted by id and with times in days."""
    if settings.type == "categories" and not settings.classes:
        raise InputError("Name the classes in the settings, from the mildest up.")
    return _outcomes.read_outcomes(read_bytes(Path(path)), Path(path).name, columns or Columns(), settings)


def read_predictions(
    path: str | Path, outcomes: Outcomes, settings: Settings, *, score_column: str | None = None
) -> Predictions:
    """One model's file, matched to the outcomes by id."""
    data = read_bytes(Path(path))
    return _predictions.read_predictions(data, Path(path).name, outcomes, settings, score_column=score_column)


def read_wide(path: str | Path, outcomes: Outcomes, settings: Settings) -> dict[str, Predictions]:
    """A file with one model in each column, by the column's name."""
    return _predictions.read_wide(read_bytes(Path(path)), Path(path).name, outcomes, settings)
