import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from riskboard.cli import main
from riskboard.demo.biopsies import NOTICE, simulate_biopsies

MODELS = Path(__file__).parents[2] / "examples/models"
ODD_NAME = "<b>St Mary's</b>"
STUDIES = {
    "missing": ("missing", ["--external", "Tyrol"], "held-out-auc", "external"),
    "recalibration": ("recalibrated", [], "endpoint-2-hosmer-lemeshow", "endpoint-1-summary"),
    "shapes": ("shapes", ["--bootstraps", "2"], "forest-2", "brier-calibration"),
}


@pytest.fixture(scope="module")
def biopsies():
    rows = simulate_biopsies()[:4000].replace({"cohort": {"Durham VA": ODD_NAME}})
    return rows[rows.cohort.isin([ODD_NAME, "Tyrol", "Cleveland Clinic"])]


def run(study, model, rows, folder, *options):
    rows.to_csv(folder / "data.csv", index=False)
    paths = [MODELS / f"biopsy-{model}.toml", folder / "data.csv", "--out", folder / "out"]
    return CliRunner().invoke(main, ["study", study, *map(str, paths), *options], catch_exceptions=False)


@pytest.mark.parametrize("study", STUDIES)
def test_a_study_writes_its_report(study, biopsies, tmp_path):
    model, options, figure, table = STUDIES[study]
    result, out = run(study, model, biopsies, tmp_path, *options), tmp_path / "out"
    assert (result.exit_code, result.stdout) == (0, f"{out / 'index.html'}\n")
    page, results = ((out / name).read_text(encoding="utf-8") for name in ("index.html", "results.json"))
    assert NOTICE in page
    assert "<b>St" not in page
    assert "&lt;b&gt;St Mary" in page
    assert "SIM-" not in page + results
    assert json.loads(results)["cohorts"][ODD_NAME]["n"] == (biopsies.cohort == ODD_NAME).sum()
    assert "Simulated data" in (out / f"figures/{figure}.svg").read_text(encoding="utf-8")
    assert (out / f"figures/{figure}.pdf").read_bytes().startswith(b"%PDF")
    assert "Tyrol" in (out / f"tables/{table}.csv").read_text(encoding="utf-8")


@pytest.mark.parametrize("study", ["recalibration", "shapes"])
def test_one_hospital_needs_no_cohort_column_and_is_not_called_simulated(study, biopsies, tmp_path):
    model = (MODELS / f"biopsy-{STUDIES[study][0]}.toml").read_text(encoding="utf-8")
    (tmp_path / "model.toml").write_text(model.replace('cohort = "cohort"', ""), encoding="utf-8")
    rows = biopsies[biopsies.cohort == "Tyrol"].drop(columns="cohort")
    rows.assign(id=rows.id.str[4:]).to_csv(tmp_path / "data.csv", index=False)
    paths = [tmp_path / "model.toml", tmp_path / "data.csv", "--out", tmp_path]
    result = CliRunner().invoke(main, ["study", study, *map(str, paths), *STUDIES[study][1]])
    assert result.exit_code == 0, result.output
    assert NOTICE not in (tmp_path / "index.html").read_text(encoding="utf-8")


def test_bad_data_exit_with_file_column_and_row(biopsies, tmp_path):
    rows = biopsies.assign(psa=[4.0, 4.0, 0.0] + [5.0] * (len(biopsies) - 3))
    result = run("shapes", "shapes", rows, tmp_path)
    assert result.exit_code == 2
    assert all(part in result.stderr for part in ("data.csv", '"psa"', "row 4"))
