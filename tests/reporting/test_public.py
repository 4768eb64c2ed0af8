import copy
import json
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import lsq_linear
from sklearn.metrics import roc_auc_score

from benchmarks.report_inputs import simulated_set
from reporting.export import figure_spec
from reporting.public import public_form
from reporting.public.groups import to_withhold
from reporting.public.models import public_set
from reporting.report import Report, write_report
from reporting.results import build_results
from reporting.results.scored import score_set
from scoring.progress import silent
from tests.reporting.reports import KINDS, figures_of, full_results, inputs_from, survival_outcomes, walk

ID = re.compile(rb"PT[0-9]{6}[XT]")


def chart_data(results):
    return [figure_spec(figure) for figure in figures_of(Report(results))]


def months_in(data):
    return {value for key, value in walk(data) if key == "month" and isinstance(value, int | float)}


@pytest.mark.parametrize("kind", KINDS)
def test_no_id_in_the_results_or_the_chart_data(kind):
    exact = full_results(kind)
    public = public_form(exact)
    assert ID.search(json.dumps(exact).encode())
    assert not ID.search(json.dumps([public, chart_data(public)]).encode())


def test_no_id_in_any_download(tmp_path):
    exact = copy.deepcopy(full_results("survival"))
    exact["models"][0]["notices"] = ["PT000001X was passed over."]
    write_report(public_form(exact), tmp_path)
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert {path.suffix for path in files} == {".html", ".json", ".csv", ".svg", ".pdf"}
    assert [path.name for path in files if ID.search(path.read_bytes())] == []


def test_no_curve_is_finer_than_monthly():
    exact = full_results("survival")
    public = public_form(exact)
    assert any(month % 1 for month in months_in(chart_data(exact)))
    for data in (public, chart_data(public)):
        assert months_in(data) > {0, 12}
        assert not any(month % 1 for month in months_in(data))
    assert "censored" not in dict(walk(public))
    assert "M0,-1L0,1" not in json.dumps(chart_data(public))


def test_the_day_of_an_event_within_its_month_changes_no_curve_or_time():
    outcomes, risk = survival_outcomes()
    # Moving every time towards the end of its month keeps their order, so only the days differ.
    ends = np.ceil(outcomes["time"] / 30.5) * 30.5
    forms = [
        public_form(
            build_results(
                inputs_from(outcomes | {"time": ends - (ends - outcomes["time"]) * squeeze}, {"a": risk})
            )
        )
        for squeeze in (0.4, 0.1)
    ]
    first, second = (form["models"][0]["median_split"]["high"] for form in forms)
    assert first["median"] % 30.5 == 0
    assert first == second


@pytest.mark.parametrize("kind", KINDS)
def test_no_small_group_and_no_long_figure(kind):
    public = public_form(full_results(kind))
    for key, value in walk(public):
        if key in ("events", "at_risk", "cases", "controls") and isinstance(value, int):
            assert value >= 10, key
        if isinstance(value, dict) and isinstance(value.get("n"), int) and "median" not in value:
            assert value["n"] >= 10, key
        if isinstance(value, float):
            assert value == round(value, 4) or value == float(f"{value:.3g}"), key
    assert not {"ids", "seed", "sources", "points", "deciles", "monthly"} & dict(walk(public)).keys()


@pytest.mark.parametrize("kind", KINDS)
def test_what_is_not_listed_stays_out(kind):
    exact = copy.deepcopy(full_results(kind))
    for _, value in list(walk(exact)):
        if isinstance(value, dict) and value.keys() & {
            "n",
            "name",
            "value",
            "chi2",
            "percentiles",
            "steps",
            "lower",
        }:
            value["added_later"] = "SECRET"
    assert "SECRET" not in json.dumps(public_form(exact))


def test_the_heat_map_is_binned_by_five():
    exact = full_results("survival")
    binned = public_form(exact)["heat_map"]
    means = np.reshape(exact["heat_map"]["percentiles"], (4, 80, 5)).mean(axis=2)
    assert np.abs(binned["percentiles"] - means).max() <= 0.5
    assert len(binned["patient_joins"]) == 79
    assert max(binned["patient_joins"]) == pytest.approx(max(exact["heat_map"]["patient_joins"]), abs=0.005)


def test_binary_curves_have_a_point_a_decile_and_follow_the_exact_curve():
    random = np.random.default_rng(0)
    risk = random.random(3000)
    outcome = random.random(3000) < risk**2
    model = public_form(build_results(inputs_from({"outcome": outcome.astype(int)}, {"a": risk})))["models"][
        0
    ]
    assert outcome[np.argsort(risk)[:600]].sum() < 10
    assert [group["n"] for group in model["calibration"]] == [900] + [300] * 7
    flagged = np.cumsum([0] + [group["n"] for group in reversed(model["calibration"])])
    found = np.append(0, np.cumsum(outcome[np.argsort(-risk)]))[flagged]
    assert model["curves"]["roc"][1] == pytest.approx(found / outcome.sum(), abs=0.01)
    thresholds = np.sort(risk)[3000 - flagged[:0:-1]]
    for threshold, benefit in zip(thresholds, model["curves"]["net_benefit"][1], strict=True):
        treated = outcome[risk >= threshold]
        exact = (treated.sum() - (~treated).sum() * threshold / (1 - threshold)) / 3000
        assert benefit == pytest.approx(exact, abs=0.01)


def test_many_models_calibration_tables_cannot_be_solved_for_the_outcomes():
    """From exact counts by decile, this reader, who holds every model's predictions, gets every outcome."""
    scored = score_set(simulated_set("binary", 51, 313, bootstraps=0, permutations=0), silent)

    def solved(results):
        rows, counts = [], []
        for model in results["models"]:
            order = np.argsort(scored.ranked[model["name"]].score)
            groups = model["calibration"]
            for group, members in zip(
                groups, np.split(order, np.cumsum([each["n"] for each in groups])), strict=False
            ):
                rows.append(np.isin(np.arange(313), members))
                counts.append(group["observed"] * group["n"])
        guess = lsq_linear(np.array(rows, float), counts, bounds=(0, 1)).x
        return roc_auc_score(scored.outcomes.event, guess)

    assert solved(scored.results) > 0.999
    assert solved(public_set(scored.results)) < 0.9


def with_patients(outcomes, risk, rows_each):
    """Each patient's record, several times over, and a small hospital of four patients."""
    patients = np.arange(len(risk))
    extra = {"patient": patients, "cohort": np.where(patients < 4, "Small", np.where(patients % 2, "A", "B"))}
    repeated = {name: np.repeat(values, rows_each) for name, values in (outcomes | extra).items()}
    inputs = inputs_from(repeated, {"a": np.repeat(risk, rows_each)}, within_cohorts=False, months="1:30")
    return public_form(build_results(inputs))


def test_ten_records_of_four_patients_are_not_ten_patients():
    outcomes, risk = survival_outcomes()
    assert 0 < outcomes["event"][:4].sum() < 4
    once, thrice = (with_patients(outcomes, risk, rows_each) for rows_each in (1, 3))
    assert "withheld" in thrice["cohort_data"]["outcomes"]["groups"]["Small"]
    assert "it takes 28 records" in " ".join(thrice["notices"])

    def shown(public):
        model = public["models"][0]
        curves = [model["median_split"][half]["curve"]["steps"]["survival"] for half in ("low", "high")]
        return curves, model["auc"]

    assert None in shown(once)[1]
    assert shown(thrice) == shown(once)
    assert "Some months have fewer than 10 cases" in " ".join(thrice["notices"])


def test_the_public_is_told_when_one_patient_has_a_fifth_of_the_records():
    outcomes, risk = survival_outcomes()
    public = with_patients(outcomes, risk, np.where(np.arange(len(risk)) == 50, 30, 1))
    assert "A few patients hold much of the data, so the intervals are too narrow." in public["notices"]


def test_groups_of_risk_hold_ten_patients_of_each_outcome_however_many_records():
    random = np.random.default_rng(0)
    risk = random.random(300)
    outcome = (random.random(300) < risk).astype(int)
    groups = with_patients({"outcome": outcome}, risk, 4)["models"][0]["calibration"]
    patients = np.split(outcome[np.argsort(risk)], np.cumsum([group["n"] // 4 for group in groups])[:-1])
    assert min(np.bincount(each, minlength=2).min() for each in patients) >= 10


def test_patients_points_appear_only_once_released():
    exact = copy.deepcopy(full_results("survival"))
    exact["cohort_data"]["release_patients"] = True
    assert "points" in dict(walk(public_form(exact)))


def test_a_small_count_in_the_baseline_table_cannot_be_had_by_subtraction():
    exact = full_results("survival")
    before, after = (
        form["cohort_data"]["baseline"]["variables"][3]["cohorts"] for form in (exact, public_form(exact))
    )
    small = [name for name, cell in before.items() if 0 < cell["counts"]["2"] < 10]
    assert small
    for name in small:
        assert after[name]["counts"]["2"] is None
        assert after[name]["counts"]["0"] % 10 == after[name]["counts"]["1"] % 10 == 0


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 20), st.integers(1, 20)), min_size=1, max_size=5))
def test_neither_a_shown_group_nor_the_remainder_gives_an_outcome_away(counts):
    groups = {str(at): {"n": events + others, "events": events} for at, (events, others) in enumerate(counts)}
    hidden = to_withhold(groups, 10)
    visible = [[name] for name in groups if name not in hidden]
    for names in visible + [hidden] * bool(hidden and visible):
        n, events = (sum(groups[name][key] for name in names) for key in ("n", "events"))
        assert n >= 10
        assert 0 < events < n
