from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from riskboard.cli import main
from scoring.inputs.outcomes import read_outcomes
from scoring.inputs.predictions import read_predictions
from scoring.settings import Columns, Settings
from tests.baselines.cohorts import interactions, simulate, with_outcomes

PCPTRC = Path(__file__).parents[2] / "examples/models/pcptrc-2.toml"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(["train.csv", "new.csv"]):
        frame = with_outcomes(*simulate(300, 6, interactions, seed)).rename(columns={"x1": "<b>x1"})
        frame.to_csv(name, index=False)
    Path("epcr.toml").write_text('method = "epcr"\nrepeats = 1\nlambdas = 6')


def fit(arguments, *more):
    return CliRunner().invoke(main, ["fit", *more, *arguments.split()])


def test_fit_save_report_and_predict_again():
    result = fit("epcr.toml train.csv --predict new.csv --out out.csv --save saved.json --report report")
    assert (result.exit_code, result.stdout) == (0, "")
    outcomes = read_outcomes(Path("new.csv").read_bytes(), "new.csv", Columns(), Settings())
    predictions = read_predictions(Path("out.csv").read_bytes(), "out.csv", outcomes, Settings())
    assert list(predictions.survival) == [18, 24, 30, 36]
    assert fit("saved.json --predict new.csv").stdout == Path("out.csv").read_text()
    assert "<b>x1 × x2" in set(pd.read_csv("report/tables/importances.csv").Term[:3])
    assert "&lt;b&gt;x1" in Path("report/figures/network.svg").read_text()
    assert "<b>x1" not in Path("report/index.html").read_text()


def test_a_published_model_needs_no_training_file():
    Path("men.csv").write_text("id,psa,age\n007,4,60\n")
    result = fit("--predict men.csv --report report", str(PCPTRC))
    assert result.stdout.startswith("id,none,low,high\n007,0.7")
    assert "men.csv has no column dre" in result.stderr
    assert len(pd.read_csv("report/tables/coefficients.csv")) == 14


FAILURES = {
    "epcr.toml train.csv": "Say what to write",
    "epcr.toml train.csv --out out.csv": "--out needs --predict",
    "epcr.toml --predict new.csv": "needs training data",
    "epcr.toml train.csv --predict new.csv --out train.csv": "would be overwritten",
    "epcr.toml train.csv --save nowhere/saved.json": "no folder nowhere",
    "train.csv train.csv --save saved.json": "train.csv: This is not valid TOML",
}


@pytest.mark.parametrize(("arguments", "message"), FAILURES.items())
def test_failures(arguments, message):
    result = fit(arguments)
    assert result.exit_code == 2
    assert message in result.stderr
