"""A static model against its annual recalibration, in each cohort."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict

import numpy as np

from baselines.model_file import ModelFile
from baselines.recalibration import Correction, Recalibrated
from baselines.regression import notifier
from baselines.studies.common import (
    check_method,
    cohort_rows,
    has_both,
    heading,
    other_patients,
    validate,
)
from baselines.training import Training
from scoring.data import Floats, Ints, Outcomes
from scoring.errors import InputError
from scoring.progress import Progress, silent
from scoring.repeats import repeats_among
from scoring.spread import spread
from scoring.strata.years import year_groups, year_label
from scoring.threads import one_thread
from scoring.undefined import Result

METHODS = ("static", "recalibrated")


def recalibration_study(training: Training, *, progress: Progress = silent) -> Result:
    """Test both on each year of a cohort, recalibrating on all its earlier years."""
    model, outcomes = training.model, training.outcomes
    check_method(model, "recalibration", ["recalibrated", "published"])
    if outcomes.year is None:
        raise InputError('This study goes year by year. Name the year or date column, as in year = "year".')
    estimator = Recalibrated.from_model(model)
    classes, static = estimator.class_names, estimator.existing(training.X)
    endpoints = _endpoints(model)
    cohorts = cohort_rows(outcomes, 1)

    described = {}
    years: list[Result] = []
    for done, (name, rows) in enumerate(cohorts.items()):
        progress("Recalibrating", done / len(cohorts))
        own, y = outcomes.take(rows), np.asarray(training.y, dtype=np.int64)[rows]
        described[name] = {
            "n": len(own),
            "patients": own.patients,
            "counts": np.bincount(y, minlength=len(classes)).tolist(),
        }
        with one_thread():
            years += [{"cohort": name} | year for year in _years(own, y, static[rows], classes, endpoints)]
    if not any(year["endpoints"] for year in years):
        raise InputError("No cohort has a year to test on, after earlier years that hold every outcome.")
    progress("Recalibrating", 1)

    return heading("recalibration", model) | {
        "classes": [model.endpoint_label([name]) for name in classes]
        if model.classes
        else ["No event", "Event"],
        "endpoints": list(endpoints),
        "cohorts": described,
        "years": years,
        "summary": [
            {"endpoint": endpoint, "cohort": cohort, "method": method}
            | _across(
                [
                    year["endpoints"][endpoint][method]
                    for year in years
                    if year["cohort"] == cohort and endpoint in year["endpoints"]
                ]
            )
            for endpoint in endpoints
            for cohort in cohorts
            for method in METHODS
        ],
    }


def _endpoints(model: ModelFile) -> dict[str, list[int]]:
    """The model's own endpoint, then each class together with all graver ones."""
    classes = model.classes
    if not classes:
        return {model.endpoint_label(()): [1]}
    own = tuple(name for name in classes if name in model.settings.endpoint_classes)
    sets = [own, *(classes[first:] for first in range(len(classes) - 1, 0, -1))]
    return {model.endpoint_label(names): [classes.index(name) for name in names] for names in sets}


def _years(
    outcomes: Outcomes, y: Ints, static: Floats, classes: Sequence[str], endpoints: dict[str, list[int]]
) -> Iterator[Result]:
    assert outcomes.year is not None
    rarest = np.bincount(y, minlength=len(classes)).argmin()
    groups = year_groups(outcomes.year, y == rarest)
    for first, last in groups:
        tested = (outcomes.year >= first) & (outcomes.year <= last)
        taught = (outcomes.year < first) & other_patients(outcomes, tested)
        notices: list[str] = []
        year: Result = {
            "years": year_label(first, last),
            "first": first,
            "last": last,
            "n": int(tested.sum()),
            "counts": np.bincount(y[tested], minlength=len(classes)).tolist(),
            "trained_on": int(taught.sum()),
            "coefficients": [],
            "endpoints": {},
            "notices": notices,
        }
        if (outcomes.year < first).any():
            try:
                patient = repeats_among(outcomes.patient_numbers, taught)
                correction = Correction.fit(static[taught], y[taught], classes, notifier(notices), patient)
            except InputError as error:
                notices.append(f"Not tested. {error}")
            else:
                year["coefficients"] = [asdict(row) for row in correction.rows(classes)]
                predicted = dict(
                    zip(METHODS, (static[tested], correction.apply(static[tested])), strict=True)
                )
                _test(year, y[tested], repeats_among(outcomes.patient_numbers, tested), predicted, endpoints)
        elif len(groups) == 1:
            notices.append("Not tested: the cohort has one year, or too few of its rarest outcome for two.")
        yield year


def _test(
    year: Result, y: Ints, patient: Ints | None, predicted: dict[str, Floats], endpoints: dict[str, list[int]]
) -> None:
    for endpoint, members in endpoints.items():
        event = np.isin(y, members)
        if not has_both(event):
            year["notices"].append(f"Not tested for {endpoint}, which all rows or none have.")
            continue
        year["endpoints"][endpoint] = {
            method: validate(event, np.minimum(risks[:, members].sum(axis=1), 1), patient)
            for method, risks in predicted.items()
        }


def _across(years: Sequence[Result]) -> Result:
    return {
        "auc": spread(year["auc"] for year in years),
        "hosmer_lemeshow": spread((year["hosmer_lemeshow"] or {}).get("chi2") for year in years),
    }
