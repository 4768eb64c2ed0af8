import gzip
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from riskboard.cli import main

CASES = Path(__file__).parents[1] / "cases"
SURVIVAL, FILES = CASES / "survival", CASES / "files"
DREAM = ["--id", "rpt", "--time", "LKADT_P", "--event", "DEATH"]


def score(*arguments, resamples=0):
    counts = ["--bootstraps", resamples, "--permutations", resamples]
    return CliRunner().invoke(main, ["score", *map(str, [*counts, *arguments])], catch_exceptions=False)


def models(*arguments):
    result = score(*arguments, "--json")
    assert result.exit_code == 0, result.stderr
    return {model["name"]: model for model in json.loads(result.stdout)["models"]}


def test_every_awkward_file_has_the_reference_score():
    found = models(FILES / "outcomes.csv", *(FILES / "same").iterdir(), *DREAM)
    assert [model["iauc"] for model in found.values()] == pytest.approx([0.852365031] * 8, abs=1e-8)


@pytest.mark.parametrize(("case", "key"), [("survival", "iauc"), ("binary", "auc")])
def test_a_folder_of_files_matches_r(case, key):
    found = models(CASES / case / "outcomes.csv", *(CASES / case).glob("*.csv"), "--type", case)
    expected = json.loads((CASES / case / "expected.json").read_text())["models"]
    assert {name: model[key] for name, model in found.items()} == pytest.approx(
        {m["name"]: m[key] for m in expected}
    )


def test_a_file_name_from_another_code_page_does_not_stop_the_report(tmp_path):
    path = shutil.copy(SURVIVAL / "reference.csv", tmp_path / "Zo\udceb.csv")
    assert score(SURVIVAL / "outcomes.csv", path, "--report", tmp_path / "report").exit_code == 0
    assert "Zo\\udceb.csv" in (tmp_path / "report/index.html").read_text()


def test_the_table_is_aligned_and_explained():
    paths = [SURVIVAL / f"{name}.csv" for name in ("outcomes", "reversed", "reference")]
    summary, table, legend, note = score(*paths, "--reference", paths[2], resamples=200).stdout.split("\n\n")
    assert summary == "313 patients, 196 events, months 6 to 30, 200 resamples."
    assert len({len(line) for line in table.splitlines()}) == 1
    assert "1  reference  0.724 (" in table
    assert "reversed (reference)" in score(*paths, "--reference", "reversed").stdout
    assert "Bayes factor: " in legend
    assert note.startswith("reversed ranks patients worse than chance")


NOTICES = {
    "a cohort is left out": (
        "outcome,cohort",
        lambda i: f"{i % 2},{'AB'[i == 0]}",
        "binary",
        "B is left out",
    ),
    "two patients": ("outcome,patient", lambda i: f"{i % 2},{i < 30}", "binary", "Fewer than 10 patients"),
    "few early deaths": ("time,event", lambda i: f"{i},1", "survival", "fewer than 10 cases or controls"),
    "two units": (
        "time,event",
        lambda i: f"{i},1",
        "survival",
        "read as days, although follow-up is in months",
    ),
}


@pytest.mark.parametrize(("header", "row", "kind", "notice"), NOTICES.values(), ids=NOTICES)
def test_what_qualifies_the_score_is_said(tmp_path, header, row, kind, notice):
    outcomes, model = tmp_path / "outcomes.csv", tmp_path / "model.csv"
    outcomes.write_text(f"id,{header}\n" + "".join(f"p{i},{row(i)}\n" for i in range(60)))
    model.write_text("id,score,timeToEvent\n" + "".join(f"p{i},{i % 7},{i}\n" for i in range(60)))
    result = score(outcomes, model, "--type", kind, "--time-unit", "months", resamples=50)
    assert result.exit_code == 0
    assert notice in result.stderr


def test_the_report_tells_the_endpoints_brier_score_from_that_of_all_classes(tmp_path):
    train = CASES / "recalibration/train.csv"
    (model,) = models(
        train, train, "--type", "categories", "--metric", "brier", "--report", tmp_path
    ).values()
    assert model["score"] == pytest.approx(model["multiclass_brier"])
    assert "by the Brier score over all classes." in (tmp_path / "index.html").read_text()
    table = (tmp_path / "tables/model-1-statistics.csv").read_text()
    assert f'"Brier score, endpoint",{str(model["brier"])[:6]}' in table


def test_categories_and_other_metrics():
    train = CASES / "recalibration/train.csv"
    result = score(train, train, "--type", "categories", "--endpoint", "low,high", "--metric", "log_loss")
    assert "endpoint low or high" in result.stdout
    assert "Log loss" in result.stdout
    assert 'These columns were not used: "outcome"' in result.stderr


def test_models_with_one_stem_are_told_apart(tmp_path):
    for folder in "ab":
        (tmp_path / folder).mkdir()
        shutil.copy(SURVIVAL / "weak.csv", tmp_path / folder / "final.csv")
    (tmp_path / "v1.2.csv.gz").write_bytes(gzip.compress((SURVIVAL / "weak.csv").read_bytes()))
    assert set(models(SURVIVAL / "outcomes.csv", *tmp_path.rglob("*.csv*"))) == {"a/final", "b/final", "v1.2"}


def test_other_sets_are_passed_over_only_on_request(tmp_path):
    header, *rows = (SURVIVAL / "outcomes.csv").read_text().splitlines(keepends=True)
    (tmp_path / "ours.csv").write_text("".join([header, *rows[:200]]))
    (tmp_path / "other.csv").write_text("".join([header, *rows[200:]]))
    given = (tmp_path / "ours.csv", SURVIVAL / "weak.csv")
    assert "unknown id in 113 rows" in score(*given).stderr
    assert "Passed over 113 rows" in score(*given, "--other-set", tmp_path / "other.csv").stderr


def test_all_files_problems_come_together():
    result = score(
        FILES / "outcomes.csv", FILES / "clean.csv", *(FILES / "refused").iterdir(), "absent.csv", *DREAM
    )
    assert (result.exit_code, result.stdout) == (2, "")
    assert "7 of 8 prediction files have problems" in result.stderr
    assert all(path.name in result.stderr for path in (FILES / "refused").iterdir())
    assert "Use --score-column" in result.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--reference", "best"], 'The reference "best" is not one of the models: "weak"'),
        (["--months", "soon"], "months: give the first and last month"),
        (["--metric", "brier"], "does not score survival outcomes"),
        (["--public"], "--public needs --report"),
        (["--seed", "-1"], "seed: "),
    ],
)
def test_bad_options(options, message):
    result = score(SURVIVAL / "outcomes.csv", SURVIVAL / "weak.csv", *options)
    assert result.exit_code == 2
    assert message in result.stderr


@pytest.mark.parametrize("public", [False, True])
def test_reports_on_a_wide_file(tmp_path, public):
    rows = (CASES / "meta/scores.csv").read_text().splitlines()
    (tmp_path / "wide.csv").write_text("\n".join(",".join(row.split(",")[:3]) for row in rows))
    options = ["--wide", "--report", tmp_path / "out", *["--public"] * public]
    assert (
        "team01" in score(CASES / "meta/outcomes.csv", tmp_path / "wide.csv", *options, resamples=50).stdout
    )
    assert "team01" in (tmp_path / "out/index.html").read_text()
    assert ("P0212" in (tmp_path / "out/results.json").read_text()) != public


@pytest.mark.parametrize("group", [[], ["study"], ["challenge"], ["user"]])
def test_help_cuts_no_summary_short(group):
    assert "..." not in CliRunner().invoke(main, [*group, "--help"]).stdout.split("Commands:")[1]


def test_help_loads_no_numerical_library():
    code = "import sys, riskboard.commands.score; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
