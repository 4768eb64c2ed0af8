import csv
import io
import json
import re
import shutil
from collections import Counter
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from altair.vegalite.schema import TopLevelSpec
from click.testing import CliRunner
from playwright.sync_api import expect, sync_playwright

from benchmarks.report_inputs import simulated_inputs
from reporting.blocks import Figure, Table
from reporting.export import figure_json, figure_spec, svg_as_pdf, table_csv
from reporting.public import public_form
from reporting.report import Report, compare_key, write_report
from reporting.results import build_results
from reporting.results_file import read_results, results_json
from riskboard.cli import main
from scoring.errors import InputError
from tests.reporting.reports import (
    KINDS,
    QUICK,
    URLS,
    figure_svg,
    figures_of,
    full_results,
    inputs_from,
    survival_outcomes,
    text_of,
)

OUTCOMES, RISK = survival_outcomes()
NOISY = RISK + np.random.default_rng(1).normal(size=120)
BINARY = {"outcome": (NOISY > 0.3).astype(int)}
ONE_APART = np.append(np.arange(119) % 2, 5)
NO_EVENTS = OUTCOMES | {"event": OUTCOMES["event"] * (np.median(RISK) < RISK)}
HOSTILE = ['</script><img src=x onerror="alert(1)">', "=HYPERLINK(1)", "__proto__", "a'\"\\\x01{{7*7}}]]>"]

AWKWARD = {
    "one team": (
        OUTCOMES,
        {"a": RISK},
        {},
        "There is only one entry",
        "An ensemble needs entries from at least two",
    ),
    "no reference": (OUTCOMES, {"a": RISK, "b": NOISY}, {}, "No reference model was named", "did not give"),
    "identical": (
        OUTCOMES,
        {"a": RISK, "b": 2 * RISK},
        {},
        "a and b shared first place",
        "exactly the same order",
    ),
    "constant": (
        OUTCOMES,
        {"a": 0 * RISK, "b": 0 * RISK},
        {},
        "there is no median split",
        "too few patients apart",
    ),
    "reversed": (OUTCOMES, {"a": RISK, "b": -RISK}, {}, "The scores of b rank patients worse than chance"),
    "no resamples": (
        OUTCOMES,
        {"a": RISK, "b": NOISY},
        {"bootstraps": 0, "permutations": 0},
        "No resamples were drawn",
    ),
    "one month": (OUTCOMES, {"a": RISK}, {"months": "13"}, "(iAUC) at month 13"),
    "cluster of one": (OUTCOMES, {"a": ONE_APART}, {}, ("the smallest group holds only 1", "Group A")),
    "no events": (NO_EVENTS, {"a": RISK}, {}, ("not estimable", "Low risk and High risk: withheld")),
    "tiny": (
        {key: column[:8] for key, column in OUTCOMES.items()},
        {"a": RISK[:8]},
        {"months": "12", "bootstraps": 0},
        ("Risk groups", "withheld"),
    ),
    "not probabilities": (
        BINARY,
        {"a": RISK, "b": 0 * RISK},
        {},
        "probabilities",
        "b gave every patient the same score",
    ),
    "separated": (
        BINARY,
        {"a": BINARY["outcome"]},
        {},
        ("Not estimable", "Curves and calibration are withheld"),
    ),
}


@pytest.mark.parametrize("case", AWKWARD)
def test_an_awkward_challenge_gives_a_report_that_says_what_is_missing(case):
    outcomes, scores, settings, *phrases = AWKWARD[case]
    exact = read_results(results_json(build_results(inputs_from(outcomes, scores, **settings))))
    for at, results in enumerate((exact, public_form(exact))):
        text = text_of(results)
        for phrase in phrases:
            assert (phrase if isinstance(phrase, str) else phrase[at]) in text
        assert not re.search(r"\b(None|nan|inf)\b", text)
        for figure in figures_of(Report(results)):
            json.dumps(figure_spec(figure), allow_nan=False)
            if figure.key in ("meta-analysis", "model-1-performance"):
                assert not re.search(rb"NaN|undefined", re.sub(rb"base64,[^\"]+", b"", figure_svg(figure))), (
                    figure.key
                )


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("form", [dict, public_form])
def test_every_link_leads_somewhere_and_pages_suit_a_strict_policy(kind, form):
    report = Report(form(full_results(kind)))
    assert [key for key, _ in report.menu] == [
        "ranking",
        "models",
        "meta-analysis",
        "strata",
        "cohorts",
        "further-1",
        "methods",
    ]
    exhibits = Counter((type(block), block.key) for page in report.pages() for block in page.exhibits())
    assert max(exhibits.values()) == 1
    keys = [page.key for page in report.pages()]
    html = "".join(report.html(report.page(key), URLS) for key in [*keys, compare_key("model-2", "model-1")])
    assert not re.search(r"<script|<style| style=| on[a-z]+=", html)
    assert set(re.findall(r'"/results/([^/]+)/"', html)) <= set(keys)
    for name in set(re.findall(r'"/files/([^"]+)"', html)):
        key, _, suffix = name.rpartition(".")
        assert (
            table_csv(report.exhibit(Table, key))
            if suffix == "csv"
            else figure_json(report.exhibit(Figure, key))
        )


@pytest.mark.parametrize("kind", ["survival", "binary"])
def test_figures_are_valid_vega_lite(kind):
    for figure in figures_of(Report(public_form(full_results(kind)))):
        if not re.match(r"further|model-[2-9]|leader-", figure.key):
            TopLevelSpec.validate(json.loads(json.dumps(figure_spec(figure))))


def test_a_figure_of_simulated_data_says_so():
    figure = Report(full_results("binary")).exhibit(Figure, "further-1-model-2-performance")
    assert b"Simulated data" in figure_svg(figure)


def test_a_table_exports_numbers():
    results = full_results("survival")
    first = next(csv.DictReader(io.StringIO(table_csv(Report(results).exhibit(Table, "ranking")).decode())))
    leader = results["models"][0]
    assert [float(first[f"iAUC{end}"]) for end in ("", ": lower", ": upper")] == [
        leader["score"],
        *leader["ci"],
    ]


def test_comparing_is_directional():
    results = full_results("survival")
    gap = results["models"][0]["score"] - results["models"][2]["score"]
    assert f"is {gap:.3f} (" in text_of(results, "compare-1-3")
    assert f"is −{gap:.3f} (" in text_of(results, "compare-3-1")


@pytest.mark.parametrize(
    ("kind", "key"),
    [
        (Figure, ""),
        (Figure, "nothing"),
        (Figure, "models"),
        (Figure, "model-9-performance"),
        (Table, "compare-1-1-statistics"),
        (Table, "compare-1-99-statistics"),
        (Table, "../results"),
    ],
)
def test_an_unknown_exhibit_is_a_key_error(kind, key):
    with pytest.raises(KeyError):
        Report(full_results("survival")).exhibit(kind, key)


def test_the_page_has_pairs_of_the_best_models_and_the_file_has_all(monkeypatch):
    monkeypatch.setattr("reporting.pages.pairs.MOST_MODELS", 3)
    report = Report(results := full_results("survival"))
    table, labels = report.exhibit(Table, "pairs"), [label for _, label in report.models]
    assert [tuple(row[:2]) for row in table.rows] == list(combinations(labels[:3], 2))
    assert "among the first 3 models" in table.caption
    _, *rows = csv.reader(io.StringIO(table_csv(table).decode()))
    assert [tuple(row[:2]) for row in rows] == list(combinations(labels, 2))
    gaps = [first["score"] - second["score"] for first, second in combinations(results["models"], 2)]
    assert [float(row[2]) for row in rows] == pytest.approx(gaps)
    assert all(float(row[3]) < float(row[2]) < float(row[4]) for row in rows)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"{", "not readable JSON"),
        (b"[]", "not the results"),
        (b'{"format": 9, "form": "public"}', "format 9, and this release reads 1"),
    ],
)
def test_other_results_are_refused(data, message):
    with pytest.raises(InputError, match=message):
        read_results(data)


@pytest.mark.parametrize("kind", ["survival", "categories"])
def test_results_published_in_format_1_still_open(kind):
    """These simulated results stand for those on users' servers. Never make them again to pass this test."""
    results = read_results(Path(__file__).with_name(f"format-1-{kind}.json").read_bytes())
    assert "Team 1" in text_of(results)
    assert all(figure_spec(figure) for figure in figures_of(Report(results)))


def test_a_correction_shows_on_every_page():
    results = public_form(full_results("binary")) | {
        "version": 2,
        "date": "2027-05-01",
        "correction": "One date was wrong.",
    }
    assert "Version 2 of 2027-05-01. One date was wrong." in text_of(results, "model-2")


def test_render_draws_every_models_figures(tmp_path):
    results = build_results(inputs_from(OUTCOMES, dict.fromkeys("abcd", RISK)))
    (tmp_path / "results.json").write_bytes(results_json(results))
    run = CliRunner().invoke(
        main, ["render", str(tmp_path / "results.json"), str(tmp_path / "out"), "--public"]
    )
    assert run.exit_code == 0, run.output
    assert (tmp_path / "out/figures/model-4-performance.pdf").exists()
    assert read_results((tmp_path / "out/results.json").read_bytes())["form"] == "public"


def test_a_public_report_leaves_no_exact_file_of_an_earlier_one(tmp_path):
    results = build_results(inputs_from(BINARY, {"a": BINARY["outcome"]}))
    write_report(results, tmp_path)
    assert (tmp_path / "figures/model-1-performance.svg").exists()
    (tmp_path / "figures/mine.svg").write_text("")
    run = CliRunner().invoke(main, ["render", str(tmp_path / "results.json"), str(tmp_path), "--public"])
    assert run.exit_code == 2
    assert "would replace the exact results" in run.stderr
    write_report(public_form(results), tmp_path)
    assert not (tmp_path / "figures/model-1-performance.svg").exists()
    assert (tmp_path / "figures/mine.svg").exists()


@pytest.fixture(scope="module")
def hostile():
    inputs = simulated_inputs("survival", 4, 150, **QUICK)
    entries = tuple(
        entry.model_copy(
            update={
                "name": name,
                "write_up": HOSTILE[0],
                "code_url": "javascript:alert(1)",
                "variables": (name,),
            }
        )
        for entry, name in zip(inputs.validation.entries, HOSTILE, strict=True)
    )
    entries = (*entries, entries[0].model_copy(update={"name": HOSTILE[0] + "2", "kind": "late"}))
    validation = inputs.validation.model_copy(update={"entries": entries})
    return Report(
        build_results(
            inputs.model_copy(update={"title": HOSTILE[0], "validation": validation, "cohorts": None})
        )
    )


def test_names_stay_text_in_pages_figures_and_tables(hostile):
    html = "".join(hostile.html(page, URLS) for page in hostile.pages())
    assert "<img src=x" not in html
    assert 'href="javascript' not in html
    drawn = ElementTree.fromstring(figure_svg(hostile.exhibit(Figure, "ranking")))
    assert set(HOSTILE[:3]) <= {element.text for element in drawn.iter()}
    assert svg_as_pdf(figure_svg(hostile.exhibit(Figure, "meta-analysis"))).startswith(b"%PDF")
    assert b",'=HYPERLINK(1)," in table_csv(hostile.exhibit(Table, "ranking"))


@pytest.mark.browser
def test_the_self_contained_report_draws_its_other_figures_with_no_network(hostile, tmp_path):
    (tmp_path / "index.html").write_bytes(hostile.document()[0])
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(offline=True)
        faults = []
        page.on("console", lambda message: faults.append(message.text) if message.type == "error" else None)
        page.on("pageerror", lambda error: faults.append(error.message))
        page.goto((tmp_path / "index.html").as_uri() + "#model-5")
        image = page.locator("#figure-model-5-performance img")
        expect(image).to_be_visible(timeout=60_000)
        assert image.evaluate("async image => (await image.decode(), image.naturalWidth)") > 500
        expect(page.locator("h1")).to_have_text(HOSTILE[0])
        assert faults == []


def test_results_of_format_1_still_give_the_median_agreement():
    results = full_results("survival")
    older = {key: value for key, value in results.items() if key != "median_agreement"} | {"format": 1}
    found, expected = (Report(each).exhibit(Figure, "agreement").caption for each in (older, results))
    assert "The median is" in expected
    assert found == expected
