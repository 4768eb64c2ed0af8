import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from riskboard import scoring
from tests.scoring.reference_cases import CASES, assert_matches, load_case

MANUAL = (Path(__file__).parents[2] / "docs" / "python.md").read_text(encoding="utf-8")
EXAMPLES = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)


@pytest.mark.parametrize("example", EXAMPLES, ids=["arrays", "files", "scorer"])
def test_the_manuals_examples_run(example, monkeypatch, capsys):
    monkeypatch.chdir(CASES / "survival")
    exec(example, {})
    assert re.search(r"\d", capsys.readouterr().out)


def test_every_public_name_is_in_the_manual():
    assert [name for name in scoring.__all__ if not re.search(rf"`{name}\b", MANUAL)] == []


def test_importing_needs_no_web_framework():
    script = "import sys, riskboard.scoring; print(sorted({'django', 'celery'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


def test_lists_series_and_numeric_events_give_rs_results():
    outcomes, models, expected = load_case("survival-tied")
    entry = expected["models"][0]
    index = range(len(outcomes), 0, -1)
    patients = list(outcomes.time), pd.Series(outcomes.event * 1, index), list(models[entry["name"]].score)
    assert_matches(scoring.concordance(*patients), entry["c_index"])
    assert_matches(scoring.median_split(*patients), entry["median_split"])

    outcomes, models, expected = load_case("binary")
    entry = expected["models"][0]
    event, p = list(outcomes.event * 1), pd.Series(models[entry["name"]].score)
    assert_matches(scoring.delong(event, score=p).ci, entry["auc_ci"])
    assert_matches(scoring.hosmer_lemeshow(event, p), entry["hosmer_lemeshow"])


def test_a_wide_file_is_read_by_its_path():
    settings = scoring.Settings()
    outcomes = scoring.read_outcomes(CASES / "meta" / "outcomes.csv", settings)
    assert len(scoring.read_wide(CASES / "meta" / "scores.csv", outcomes, settings)) == 12


REFUSED = {
    "events coded 1/2": (scoring.kaplan_meier, ([3, 4], [1, 2]), "1 or True, 0 or False"),
    "nobody": (scoring.kaplan_meier, ([], []), "no patients"),
    "too few scores": (scoring.concordance, ([3, 4], [1, 0], [1]), "2 patients, but"),
    "percentages": (scoring.calibration_slope, ([0, 1], [10, 90]), "between 0 and 1"),
    "one class": (scoring.roc_curve, ([1, 1], [1, 2]), "one class only"),
    "no classes": (scoring.read_outcomes, ("x.csv", scoring.Settings(type="categories")), "Name the classes"),
}


@pytest.mark.parametrize(("function", "arguments", "message"), REFUSED.values(), ids=REFUSED)
def test_refused(function, arguments, message):
    with pytest.raises(scoring.InputError, match=message):
        function(*arguments)
