"""Six shapes for the continuous predictors: developed in each cohort, and validated in every cohort."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import get_args

import numpy as np
from scipy.special import expit

from baselines.features import respelt
from baselines.logistic import Logistic
from baselines.logistic.equation import Equation, Pattern, Sample, fit_equation
from baselines.logistic.shapes import learn_bases
from baselines.logistic.strategies import check_numbers, encode
from baselines.model_file import Shape
from baselines.studies.case_mix import case_mix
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
from baselines.studies.optimism import MEASURES, optimism
from baselines.training import Training
from scoring.data import Flags, Floats, Ints, Outcomes
from scoring.errors import InputError
from scoring.intervals import Z_95
from scoring.pooling import pool
from scoring.progress import Progress, silent
from scoring.threads import one_thread
from scoring.undefined import Result, record

SHAPES: tuple[Shape, ...] = get_args(Shape)
CURVE_POINTS = 60
FEWEST_VALUES = 6
"""A number with fewer distinct values is not taken for continuous."""


@dataclass(frozen=True, eq=False)
class _Cohort:
    name: str
    pattern: Pattern
    """The predictors that it measured."""
    rows: Flags
    """Its rows that have them all."""
    sample: Sample


def shapes_study(
    training: Training,
    *,
    vary: Sequence[str] = (),
    bootstraps: int,
    progress: Progress = silent,
) -> Result:
    """Give the predictors in `vary`, by default all continuous ones, each shape in turn."""
    model, outcomes = training.model, training.outcomes
    check_method(model, "shapes", ["logistic"])
    everyone = cohort_rows(outcomes, 1)
    estimator = Logistic.from_model(model)
    sample, _ = estimator.prepare(training.X, outcomes.event)
    varied = _varied(sample, vary)
    logs: dict[str, Shape] = dict.fromkeys(varied, "log")
    check_numbers(estimator.features_, logs, {})
    encode(estimator.features_, training.X, (), logs)

    cohorts, skipped = [], {}
    for name, rows in everyone.items():
        pattern = sample.take(rows).measured()
        complete = rows & sample.known(pattern)
        if not set(pattern) & set(varied.values()):
            skipped[name] = f"It did not measure {' or '.join(varied)}."
        elif not sample.take(complete).supports(pattern):
            skipped[name] = "It has too few complete rows of each outcome."
        else:
            cohorts.append(_Cohort(name, pattern, complete, sample.of_cohort(name, complete)))
    if not cohorts:
        raise InputError(*(f"The cohort {name} cannot be used. {reason}" for name, reason in skipped.items()))

    study = _Study(sample, outcomes, varied)
    with one_thread():
        models = {cohort.name: study.develop(cohort.sample, cohort.pattern) for cohort in cohorts}
        for done, cohort in enumerate(cohorts):

            def report(stage: str, share: float, done: int = done) -> None:
                progress(stage, (done + share) / len(cohorts))

            study.validate_internally(cohort, models[cohort.name], bootstraps, model.seed, report)
            for other in cohorts:
                if other is not cohort:
                    study.validate_externally(cohort, models[cohort.name], other)
    return heading("shapes", model) | {
        "cohorts": {name: describe_cohort(sample.take(rows)) for name, rows in everyone.items()},
        "used": {
            cohort.name: {"n": len(cohort.sample.y), "predictors": study.names(cohort.pattern)}
            for cohort in cohorts
        },
        "shapes": list(SHAPES),
        "bootstraps": bootstraps,
        "validations": study.validations,
        "case_mix": study.case_mix,
        "predictors": {name: _predictor(sample, at, cohorts, models) for name, at in varied.items()},
        "skipped": skipped,
        "notices": list(estimator.notices_),
    }


def _varied(sample: Sample, vary: Sequence[str]) -> dict[str, int]:
    names = [feature.name for feature in sample.features]
    chosen = [names.index(name) for name in respelt(vary, names)] or [
        at
        for at, values in enumerate(sample.values)
        if not sample.features[at].is_category and len(np.unique(values[~np.isnan(values)])) >= FEWEST_VALUES
    ]
    if not chosen:
        raise InputError("None of the model's features is continuous, so there is no shape to compare.")
    return {sample.features[at].name: at for at in chosen}


class _Study:
    def __init__(self, sample: Sample, outcomes: Outcomes, varied: Mapping[str, int]) -> None:
        self.sample, self.outcomes, self.varied = sample, outcomes, varied
        self.validations: list[Result] = []
        self.case_mix: list[Result] = []

    def names(self, pattern: Pattern) -> list[str]:
        return [self.sample.features[at].name for at in pattern]

    def develop(self, rows: Sample, pattern: Pattern) -> dict[Shape, Equation]:
        shaped = {
            shape: replace(rows, shapes={**rows.shapes, **dict.fromkeys(self.varied, shape)})
            for shape in SHAPES
        }
        return {shape: fit_equation(rows, learn_bases(shaped[shape], pattern)) for shape in SHAPES}

    def validate_internally(
        self,
        cohort: _Cohort,
        models: Mapping[Shape, Equation],
        bootstraps: int,
        seed: int,
        progress: Progress,
    ) -> None:
        # What happens to a column in one bootstrap sample is no news about the data, and no
        # standard error is read from one.
        quiet = replace(cohort.sample, notify=lambda notice: None, patient=None)

        def refit(rows: Ints) -> Floats:
            refitted = self.develop(quiet.take(rows), cohort.pattern).values()
            return expit([equation.log_odds(quiet.values) for equation in refitted])

        patient = self.outcomes.take(cohort.rows).patient
        drops, used = optimism(
            refit, quiet.y == 1, patient=patient, bootstraps=bootstraps, seed=seed, progress=progress
        )
        for at, apparent in enumerate(self._validate(cohort, models, cohort.sample, cohort, cohort.pattern)):
            row = {
                key: apparent[key]
                for key in ("development", "validation", "shape", "predictors", "n", "events")
            }
            row |= {"bootstraps": used, "apparent": {key: apparent[key] for key in MEASURES}}
            for column, key in enumerate(MEASURES):
                row[key] = None if drops is None else apparent[key] - float(drops[at, column])
            self.validations.append(row)

    def validate_externally(self, cohort: _Cohort, models: Mapping[Shape, Equation], other: _Cohort) -> None:
        """On the predictors that both measured, and without the patients whom they share."""
        pattern = tuple(at for at in cohort.pattern if at in other.pattern)
        taught = cohort.rows & other_patients(self.outcomes, other.rows)
        if not pattern or not has_both(self.outcomes.event[taught]):
            self.sample.notify(
                f"{cohort.name} cannot be validated in {other.name}: they share no predictor, or too many "
                "patients."
            )
            return
        rows = self.sample.of_cohort(cohort.name, taught)
        if pattern != cohort.pattern or len(rows.y) < len(cohort.sample.y):
            models = self.develop(rows, pattern)
        self.validations += self._validate(cohort, models, rows, other, pattern)

    def _validate(
        self,
        cohort: _Cohort,
        models: Mapping[Shape, Equation],
        taught: Sample,
        other: _Cohort,
        pattern: Pattern,
    ) -> list[Result]:
        where = {"development": cohort.name, "validation": other.name, "predictors": self.names(pattern)}
        self.case_mix.append(where | case_mix(models["log"], taught, other.sample))
        event, values = other.sample.y == 1, other.sample.values
        return [
            where | {"shape": shape} | validate(event, expit(equation.log_odds(values)), other.sample.patient)
            for shape, equation in models.items()
        ]


def _predictor(
    sample: Sample, feature: int, cohorts: Sequence[_Cohort], models: Mapping[str, Mapping[Shape, Equation]]
) -> Result:
    """One predictor's curves and powers in each cohort, and the meta-analysis of its log's coefficient."""
    typical = np.array(
        [
            _typical(values, bool(item.levels))
            for item, values in zip(sample.features, sample.values, strict=True)
        ]
    )
    by_cohort: Result = {}
    for cohort in cohorts:
        if feature not in cohort.pattern:
            continue
        own, place = models[cohort.name], cohort.pattern.index(feature)
        grid = np.repeat(typical[:, None], CURVE_POINTS, axis=1)
        low, high = np.percentile(cohort.sample.values[feature], [0.5, 99.5])
        grid[feature] = np.geomspace(low, high, CURVE_POINTS)
        column = 1 + sum(basis.width for basis in own["log"].bases[:place])
        estimate, error = own["log"].coefficients[column], own["log"].standard_errors[column]
        by_cohort[cohort.name] = {
            "values": grid[feature].tolist(),
            "log_odds": {shape: equation.log_odds(grid).tolist() for shape, equation in own.items()},
            "points": {shape: list(own[shape].bases[place].points) for shape in SHAPES[2:]},
            "coefficient": estimate if error else None,
            "standard_error": error or None,
            "ci": [estimate - Z_95 * error, estimate + Z_95 * error] if error else None,
        }
    result: Result = {
        "cohorts": by_cohort,
        "held": {
            item.name: item.levels[int(value)] if item.levels else float(value)
            for at, (item, value) in enumerate(zip(sample.features, typical, strict=True))
            if at != feature and not np.isnan(value)
        },
    }
    known = [row for row in by_cohort.values() if row["standard_error"]]
    estimates, variances = (
        [row["coefficient"] for row in known],
        [row["standard_error"] ** 2 for row in known],
    )
    record(result, "pooled", lambda: pooled_result(pool(estimates, variances)))
    return result


def _typical(values: Floats, is_category: bool) -> float:
    """The median over all cohorts, or the commonest level."""
    known = values[~np.isnan(values)]
    if not len(known):
        return np.nan
    return float(
        np.bincount(known.astype(int)).argmax() if is_category else np.quantile(known, 0.5, method="lower")
    )
