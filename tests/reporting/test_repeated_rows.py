"""A report on copies of each patient's row shows the intervals of the report on one row each."""

import numpy as np
import pytest

from benchmarks.report_inputs import patient_ids, table
from reporting.blocks import Table
from reporting.inputs import CohortData
from reporting.public import public_form
from reporting.report import Report
from reporting.results import build_results
from tests.reporting.reports import inputs_from, survival_outcomes
from tests.scoring.reference_cases import assert_matches, simulated_binary


def results_of(outcomes, score, copies):
    rows = np.repeat(np.arange(len(score)), copies)
    columns = {name: values[rows] for name, values in outcomes.items()} | {"patient": rows}
    inputs = inputs_from(columns, {"m": score[rows]}, bootstraps=0, permutations=0)
    described = table("trial.csv", {"id": patient_ids(len(rows)), "age": rows} | columns)
    return build_results(inputs.model_copy(update={"cohorts": CohortData(files=(described,))}))


def test_bands():
    found, expected = (results_of(*survival_outcomes(), copies) for copies in (3, 1))
    for group in (
        lambda results: results["models"][0]["median_split"]["high"],
        lambda results: results["clusters"]["groups"]["A"],
        lambda results: results["cohort_data"]["outcomes"]["groups"]["trial"],
    ):
        assert_matches(group(found)["curve"]["steps"], group(expected)["curve"]["steps"], 2e-5)


def test_public_calibration():
    event, p = simulated_binary(0, 1000)
    found, expected = (
        public_form(results_of({"outcome": event.astype(int)}, p, copies))["models"][0]["calibration"][-1]
        for copies in (3, 1)
    )
    assert np.ptp(found["ci"]) == pytest.approx(np.ptp(expected["ci"]), abs=0.021)


@pytest.mark.parametrize(("kind", "method"), [("survival", "sandwich"), ("binary", "Rao and Scott")])
def test_methods_are_those_that_gave_the_stored_results(kind, method):
    event, p = simulated_binary(0, 100)
    cohort = survival_outcomes() if kind == "survival" else ({"outcome": event.astype(int)}, p)
    once, twice = (results_of(*cohort, copies) for copies in (1, 2))

    def methods(results):
        blocks = Report(public_form(results)).page("methods").sections[0].blocks
        return " ".join(block.text for block in blocks)

    assert method in methods(twice)
    assert method in methods(once | {"further": [twice]})
    assert method not in methods(twice | {"format": 1})
    assert "rows as patients" in methods(twice | {"format": 1})
    assert "rows" not in methods(once) + methods(once | {"format": 1})


@pytest.mark.parametrize(("copies", "units"), [(1, "Patients"), (2, "Records")])
def test_a_count_of_records_is_not_called_patients(copies, units):
    event, p = simulated_binary(0, 100)
    report = Report(results_of({"outcome": event.astype(int), "year": np.arange(100) % 2 + 2020}, p, copies))
    sections = [section for key, _ in report.menu + report.models for section in report.page(key).sections]
    tables = {each.key: each for section in sections for each in section.blocks if isinstance(each, Table)}
    counting = {key: {"Patients", "Records"} & set(each.header) for key, each in tables.items()}
    assert {"patient-groups", "cohort-outcomes", "model-1-calibration"} < {k for k in tables if counting[k]}
    assert set().union(*counting.values()) == {units}
    assert f"number of {units.lower()}" in tables["baseline"].caption
