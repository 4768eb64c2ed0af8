"""A report on copies of each patient's row shows the intervals of the report on one row each."""

import numpy as np
import pytest

from benchmarks.report_inputs import patient_ids, table
from reporting.inputs import CohortData
from reporting.public import public_form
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
