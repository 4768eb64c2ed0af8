import json
from pathlib import Path

import numpy as np
import pytest
from lifelines import KaplanMeierFitter
from scipy.cluster.hierarchy import cophenet, linkage
from scipy.spatial.distance import squareform
from scipy.stats import rankdata

from benchmarks.report_inputs import patient_ids, table
from reporting.inputs import CohortData, Entry, File, ReportInputs, ValidationSet
from reporting.pages.view import View
from reporting.public import public_form
from reporting.results import build_results
from scoring.errors import InputError
from scoring.settings import Settings, checked
from tests.reporting.reports import QUICK, full_inputs, full_results, inputs_from, survival_outcomes, text_of

META = Path(__file__).parents[1] / "cases" / "meta"


def test_clusters_match_r():
    scores = File(name="scores.csv", data=(META / "scores.csv").read_bytes())
    names = scores.data.decode().splitlines()[0].replace('"', "").split(",")[1:]
    validation = ValidationSet(
        settings=Settings(**QUICK),
        outcomes=File(name="outcomes.csv", data=(META / "outcomes.csv").read_bytes()),
        entries=[Entry(name=name, file=scores, score_column=name, wide=True) for name in names],
    )
    clusters = build_results(ReportInputs(title="Meta", validation=validation))["clusters"]
    expected = json.loads((META / "expected.json").read_text())
    assert clusters["logrank_chi2"] == pytest.approx(expected["logrank_chi2"], abs=1e-9)
    for name, group in expected["groups"].items():
        assert clusters["groups"][name]["ids"] == group.pop("ids").split()
        for key, value in group.items():
            assert clusters["groups"][name][key] == pytest.approx(value, abs=1e-9)


def test_curves_match_lifelines():
    outcomes, risk = survival_outcomes()
    curve = build_results(inputs_from(outcomes, {"a": risk}))["models"][0]["median_split"]["high"]["curve"]
    high = risk > np.median(risk)
    months = outcomes["time"][high] / 30.5
    fit = KaplanMeierFitter().fit(months, outcomes["event"][high])
    steps = curve["steps"]
    assert steps["survival"] == pytest.approx(fit.predict(np.add(steps["month"], 0.001)).tolist(), abs=1e-5)
    assert curve["monthly"]["survival"][:19] == pytest.approx(fit.predict(np.arange(19)).tolist(), abs=1e-5)
    assert curve["at_risk"][:3] == [(months >= month).sum() for month in (0, 6, 12)]


def test_heat_map_and_dendrogram_match_scipy():
    outcomes, risk = survival_outcomes(60)
    scores = {name: risk + np.random.default_rng(at).normal(size=60) for at, name in enumerate("abcdefgh")}
    heat_map = build_results(inputs_from(outcomes, scores))["heat_map"]
    order = [patient_ids(60).index(id_) for id_ in heat_map["ids"]]
    ranks = np.array([rankdata(scores[name]) / 60 for name in heat_map["models"]])[:, order]
    assert np.abs(heat_map["percentiles"] - 100 * ranks).max() <= 0.5
    heights = squareform(cophenet(linkage(ranks.T, "average")))
    assert heat_map["patient_joins"] == pytest.approx(np.diag(heights, 1), abs=1e-6)


@pytest.mark.parametrize("kind", ["survival", "binary"])
def test_pairs_agree_with_the_ranking(kind):
    view = View(full_results(kind), public=False)
    for model in view.models:
        if model is not view.reference:
            factor, difference = view.pair(view.position(model), view.position(view.reference))
            assert factor == pytest.approx(model["bayes_factor"], abs=1e-6)
            assert difference.values == pytest.approx(
                [model["difference"]["value"], *model["difference"]["ci"]]
            )


def test_a_late_entry_changes_nothing_for_the_others():
    inputs, results = full_inputs("survival"), full_results("survival")
    on_time = tuple(entry for entry in inputs.validation.entries if entry.kind != "late")
    without = build_results(
        ReportInputs(title="", validation=inputs.validation.model_copy(update={"entries": on_time}))
    )
    assert results["models"][:-1] == json.loads(json.dumps(without["models"]))
    assert results["models"][-1]["rank"] is None
    assert (results["teams"], results["ensemble"]) == (3, without["ensemble"])


def test_only_teams_count_as_beating_the_reference():
    outcomes, risk = survival_outcomes()
    inputs = inputs_from(outcomes, {"team": risk, "cox": risk, "ref": np.arange(120) % 7}, reference="ref")
    team, cox, reference = inputs.validation.entries
    entries = (team, cox.model_copy(update={"kind": "baseline"}), reference)
    results = build_results(
        ReportInputs(title="", validation=inputs.validation.model_copy(update={"entries": entries}))
    )
    assert "1 of 1 team beat the reference" in text_of(results, "ranking")


def test_variables_are_counted_whatever_their_spelling():
    outcomes, risk = survival_outcomes()
    validation = inputs_from(outcomes, dict.fromkeys("abr", risk), reference="r").validation
    lists = [("psa", "AST", "ast "), ("Psa",), ("PSA",)]
    entries = tuple(
        entry.model_copy(update={"variables": named})
        for entry, named in zip(validation.entries, lists, strict=True)
    )
    found = build_results(
        ReportInputs(title="", validation=validation.model_copy(update={"entries": entries}))
    )
    assert [
        (each["name"].upper(), each["teams"], each["in_reference"]) for each in found["variables"]["named"]
    ] == [("PSA", 2, True), ("AST", 1, False)]


def test_cohort_tables_take_outcomes_from_the_validation_set_and_describe_no_outcome():
    results = full_results("survival")
    data = results["cohort_data"]
    assert data["outcomes"]["groups"]["Validation"]["events"] == results["events"]
    assert list(data["baseline"]["n"]) == ["Trial A", "Trial B", "Validation"]
    names = [variable["name"] for variable in data["baseline"]["variables"]]
    assert names == ["Age (years)", "PSA (ng/mL)", "hb", "ecog", "liver", "bone", "lung"]


def test_an_unknown_baseline_variable_is_refused():
    outcomes, risk = survival_outcomes()
    cohorts = CohortData(files=[table("trial.csv", {"id": ["a", "b"], "age": [1, 2]})], variables=["psa"])
    with pytest.raises(InputError, match="No cohort table has a variable called psa"):
        build_results(inputs_from(outcomes, {"a": risk}).model_copy(update={"cohorts": cohorts}))


def test_a_large_set_is_clustered_on_a_stated_sample(monkeypatch):
    monkeypatch.setattr("scoring.meta.clusters.MAX_CLUSTERED", 100)
    outcomes, risk = survival_outcomes(300)
    results = build_results(inputs_from(outcomes, {"a": risk, "b": risk.round()}, seed=987654321))
    assert len(results["heat_map"]["ids"]) == 100
    for form in (results, public_form(results)):
        assert "a random sample of 100 of the 300." in text_of(form, "meta-analysis")
        assert ("987654321" in json.dumps(form)) == (form is results)


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ([], "at least one entry"),
        ([("a", "late")], "at least one entry that is not late"),
        ([("a", "team"), ("a", "baseline")], "Two entries are named a"),
        ([("a", "reference"), ("b", "reference")], "Only one entry can be the reference"),
    ],
)
def test_bad_entries_are_refused(entries, message):
    file = File(name="f.csv", data=b"")
    given = [Entry(name=name, kind=kind, file=file) for name, kind in entries]
    with pytest.raises(InputError, match=message):
        checked(ValidationSet, {"outcomes": file, "entries": given})
