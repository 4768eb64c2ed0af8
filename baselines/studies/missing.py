"""The six strategies for missing predictors, under leave-one-cohort-out and external validation."""

from collections.abc import Sequence
from typing import get_args

import numpy as np

from baselines.logistic import Logistic
from baselines.logistic.strategies import fit_strategy, predict_risks
from baselines.model_file import Missing
from baselines.studies.common import (
    check_method,
    cohort_rows,
    describe_cohort,
    has_both,
    heading,
    other_patients,
    pooled_result,
    validate,
)
from baselines.training import Training
from scoring.data import Flags
from scoring.errors import InputError
from scoring.pooling import pool_aucs
from scoring.progress import Progress, silent
from scoring.spread import spread
from scoring.threads import one_thread
from scoring.undefined import Result, record

STRATEGIES: tuple[Missing, ...] = get_args(Missing)


def missing_study(training: Training, *, external: Sequence[str] = (), progress: Progress = silent) -> Result:
    """Hold out each cohort in turn. The `external` cohorts train no model at all."""
    model, outcomes = training.model, training.outcomes
    check_method(model, "missing", ["logistic"])
    cohorts = cohort_rows(outcomes, 2)
    outside = _find(external, cohorts)
    inside = np.any([rows for name, rows in cohorts.items() if name not in outside], axis=0)
    estimator = Logistic.from_model(model)
    sample, options = estimator.prepare(training.X, outcomes.event)
    assert outcomes.cohort is not None

    validations: list[Result] = []
    skipped = {}
    for done, (name, tested) in enumerate(cohorts.items()):
        taught = inside & other_patients(outcomes, tested)
        if not has_both(outcomes.event[tested]):
            skipped[name] = "All its rows have the same outcome."
            continue
        if not has_both(outcomes.event[taught]):
            skipped[name] = "The other training cohorts do not have both outcomes."
            continue
        rows, held_out = sample.take(taught), outcomes.take(tested)
        for step, strategy in enumerate(STRATEGIES):
            progress("Validating strategies", (done + step / len(STRATEGIES)) / len(cohorts))
            with one_thread():
                equations = fit_strategy(strategy, rows, outcomes.cohort[taught], options)
                risks = predict_risks(equations, sample.values[:, tested])
            where = {
                "cohort": name,
                "external": name in outside,
                "strategy": strategy,
                "trained_on": len(rows.y),
            }
            validations.append(where | validate(held_out.event, risks, held_out.patient_numbers))
    if not validations:
        raise InputError(*(f"{name} cannot be validated. {reason}" for name, reason in skipped.items()))
    progress("Validating strategies", 1)

    return heading("missing", model) | {
        "cohorts": {name: describe_cohort(sample.take(rows)) for name, rows in cohorts.items()},
        "external": outside,
        "validations": validations,
        "strategies": {
            strategy: _across(
                [row for row in validations if row["strategy"] == strategy and not row["external"]]
            )
            for strategy in STRATEGIES
        },
        "imputations": model.imputations,
        "skipped": skipped,
        "notices": list(estimator.notices_),
    }


def _find(external: Sequence[str], cohorts: dict[str, Flags]) -> list[str]:
    spelling = {name.casefold(): name for name in cohorts}
    for name in external:
        if name.casefold() not in spelling:
            raise InputError(f"There is no cohort {name}. The cohorts are {', '.join(cohorts)}.")
    found = list(dict.fromkeys(spelling[name.casefold()] for name in external))
    if len(found) == len(cohorts):
        raise InputError("Every cohort is external, which leaves none to train on.")
    return found


def _across(rows: Sequence[Result]) -> Result:
    summary: Result = {key: spread(row[key] for row in rows) for key in ("auc", "calibration_in_the_large")}
    aucs, variances = [row["auc"] for row in rows], [row["auc_variance"] or np.nan for row in rows]
    record(summary, "pooled_auc", lambda: pooled_result(pool_aucs(aucs, variances)))
    return summary
