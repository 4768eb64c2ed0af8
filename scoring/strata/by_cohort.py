"""Each model's results by cohort, and their pooled estimate."""

from collections.abc import Sequence

import numpy as np

from scoring.compare import interval
from scoring.data import Outcomes, Predictions, Texts
from scoring.errors import InputError
from scoring.metrics import DECIMALS
from scoring.pooling import pool_aucs
from scoring.progress import Progress
from scoring.scorer import Scorer
from scoring.settings import Settings
from scoring.spread import spread
from scoring.strata.stratum import Stratum, cohort_rows, make_strata, score_stratum, stratum_metric
from scoring.undefined import Result, UndefinedError, leave_undefined, record
from scoring.window import month_times, window_text

CALIBRATION = ("brier", "calibration_in_the_large", "calibration_slope", "hosmer_lemeshow")


def by_cohort(
    outcomes: Outcomes, cohort: Texts, models: Sequence[Predictions], settings: Settings, progress: Progress
) -> tuple[Result, list[Result]]:
    """What holds for the whole set, and a result for each model."""
    members, key = cohort_rows(cohort), stratum_metric(settings)
    strata = make_strata(outcomes, list(members.values()), settings)
    common: Result = {"stratum_metric": key, "cohorts": {}}
    if outcomes.time is not None:
        common["cohort_months"] = window_text(strata[0].months) if strata[0].months else None

    results: list[Result] = [{"cohorts": {}} for _ in models]
    variances: list[dict[str, float | None]] = [{} for _ in models]
    for done, (name, stratum) in enumerate(zip(members, strata, strict=True)):

        def report(_: str, share: float, done: int = done) -> None:
            progress("Scoring each cohort", (done + share) / len(strata))

        common["cohorts"][name] = stratum.counts | {"reason": stratum.reason}
        figures, own_variances = score_stratum(stratum, models, CALIBRATION)
        if outcomes.time is not None:
            own_variances = _add_intervals(figures, stratum, models, settings, report)
        for index, result in enumerate(results):
            result["cohorts"][name], variances[index][name] = figures[index], own_variances[index]
        report("", 1)

    for result, own in zip(results, variances, strict=True):
        values = {name: figures[key] for name, figures in result["cohorts"].items()}
        result["cohort_spread"] = spread(values.values())
        if result["cohort_spread"] is None:
            leave_undefined(result, "No cohort is large enough to score.", "cohort_spread")
        if key == "iauc" and settings.bootstraps < 2:
            leave_undefined(result, "Pooling the iAUC needs bootstrap resamples.", "pooled_iauc")
        else:
            record(result, f"pooled_{key}", _pooled, key, values, own)
    return common, results


def _add_intervals(
    figures: list[Result],
    stratum: Stratum,
    models: Sequence[Predictions],
    settings: Settings,
    report: Progress,
) -> list[float | None]:
    """Bootstrap all models' iAUC at once. Stores the intervals and returns the variances."""
    reason = stratum.reason or "An interval needs bootstrap resamples."
    if stratum.months and not stratum.reason:
        scorer = Scorer(stratum.outcomes, settings, times=month_times(stratum.months))
        try:
            resampled = scorer.bootstrap([Predictions(model.score[stratum.rows]) for model in models], report)
        except InputError as error:
            reason = str(error)
        else:
            if len(resampled) > 1:
                for result, column in zip(figures, resampled.T, strict=True):
                    result["ci"] = list(interval(column))
                return [float(np.var(column, ddof=1)) for column in resampled.T]
    for result in figures:
        leave_undefined(result, reason, "ci")
    return [None] * len(models)


def _pooled(key: str, values: dict[str, float], variances: dict[str, float | None]) -> Result:
    # A cohort that is ranked perfectly, or all alike, has no variance and would take all the weight.
    usable = {name: one for name, one in variances.items() if one and one**0.5 > 10.0**-DECIMALS}
    if len(usable) < 2:
        raise UndefinedError("Pooling needs two cohorts that are large enough, each with a variance above 0.")
    pooled = pool_aucs([values[name] for name in usable], list(usable.values()))
    return {
        key: pooled.estimate,
        "ci": list(pooled.ci),
        "tau2": pooled.tau2,
        "i2": pooled.i2,
        "q": pooled.q,
        "q_p": pooled.q_p,
        "prediction_interval": list(pooled.prediction_interval),
        "cohorts": len(usable),
        "weights": dict(zip(usable, pooled.weights.tolist(), strict=True)),
        "left_out": [name for name in values if name not in usable],
    }
