"""Each model's results by year and cohort."""

from collections.abc import Sequence

import numpy as np

from scoring.data import Ints, Outcomes, Predictions
from scoring.progress import Progress
from scoring.settings import Settings
from scoring.spread import spread
from scoring.strata.stratum import cohort_rows, make_strata, score_stratum, stratum_metric
from scoring.strata.years import year_groups, year_label
from scoring.undefined import Result
from scoring.window import window_text


def by_year(
    outcomes: Outcomes, year: Ints, models: Sequence[Predictions], settings: Settings, progress: Progress
) -> tuple[Result, list[Result]]:
    """What holds for the whole set, and a result for each model."""
    cohorts = (
        [(None, np.arange(len(year)))] if outcomes.cohort is None else cohort_rows(outcomes.cohort).items()
    )
    labels, parts = [], []
    for cohort, rows in cohorts:
        for first, last in year_groups(year[rows], outcomes.event[rows]):
            labels.append({"cohort": cohort, "years": year_label(first, last), "first": first, "last": last})
            parts.append(rows[(year[rows] >= first) & (year[rows] <= last)])

    strata, key = make_strata(outcomes, parts, settings), stratum_metric(settings)
    results: list[Result] = [{"years": []} for _ in models]
    for done, (label, stratum) in enumerate(zip(labels, strata, strict=True), start=1):
        for result, figures in zip(
            results, score_stratum(stratum, models, ["hosmer_lemeshow"])[0], strict=True
        ):
            result["years"].append(label | figures)
        progress("Scoring each year", done / len(strata))

    for result in results:
        result["year_spread"] = {key: spread(figures[key] for figures in result["years"])}
        if outcomes.time is None:
            tests = (figures["hosmer_lemeshow"] for figures in result["years"])
            result["year_spread"]["hosmer_lemeshow"] = spread(test["chi2"] for test in tests if test)
    common: Result = {"stratum_metric": key}
    if outcomes.time is not None:
        common["year_months"] = window_text(strata[0].months) if strata[0].months else None
    return common, results
