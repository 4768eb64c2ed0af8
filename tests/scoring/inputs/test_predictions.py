from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from scoring.data import Outcomes
from scoring.errors import AmbiguousColumnError, InputError
from scoring.inputs.outcomes import read_outcomes
from scoring.inputs.predictions import read_predictions, read_wide
from scoring.inputs.writing import template_csv
from scoring.settings import Columns, Settings

FILES = Path(__file__).parents[2] / "cases" / "files"
SURVIVAL, BRIER = Settings(), Settings(type="binary", metric="brier")
CLASSES = Settings(type="categories", classes=("none", "low", "high"), endpoint=("low", "high"))


def known(ids):
    return Outcomes(np.array(list(ids), dtype=object), np.zeros(len(ids), dtype=bool))


def read(content, settings=SURVIVAL, ids="abc", **options):
    return read_predictions(content.replace(" ", "\n").encode(), "p.csv", known(ids), settings, **options)


def read_case(path):
    columns = Columns(id="RPT", time="LKADT_P", event="DEATH")
    outcomes = read_outcomes((FILES / "outcomes.csv").read_bytes(), "outcomes.csv", columns, SURVIVAL)
    return read_predictions(path.read_bytes(), path.name, outcomes, SURVIVAL)


@pytest.mark.parametrize("path", sorted((FILES / "same").iterdir()), ids=lambda path: path.name)
def test_awkward_files_give_the_clean_scores(path):
    assert read_case(path).score.tolist() == pd.read_csv(FILES / "clean.csv").riskScoreGlobal.tolist()


CAUSES = {
    "header-only": "no rows of data",
    "missing-patient": 'missing for 2 ids: "TR-00039", "TR-00040"',
    "na": r'no value in row 8 \(id "TR-00007": "NA"\)',
    "repeated-patient": r'repeated id in 2 rows: row 5 \("TR-00004"\), row 42',
    "unknown-patient": r'unknown id in row 11 \("XX-00010"\)',
    "which-column": 'which column is the score: "GLOBAL", "MONTH12", "MONTH18"',
}


@pytest.mark.parametrize("path", sorted((FILES / "refused").iterdir()), ids=lambda path: path.name)
def test_refused_files_name_their_cause(path):
    with pytest.raises(InputError, match=CAUSES[path.stem]):
        read_case(path)


@pytest.mark.parametrize(
    "content",
    [
        ",RPT,p 1,3,1 2,1,2 3,2,3",
        ",RPT,p 0,3,1 1,1,2 2,2,3",
        "Unnamed:0,key,p 1,3,1 2,1,2 3,2,3",
        "rank,SampleID 1,3 2,1 3,2",
        ",x 3,1 1,2 2,3",
        ",0 3,1 1,2 2,3",
        "3,1 1,2 2,3",
        '"x" "3",1 "1",2 "2",3',
    ],
)
def test_row_numbers_and_ranks_are_not_taken_for_ids(content):
    assert read(content, ids="123").score.tolist() == [2, 3, 1]


def test_optional_columns_and_other_sets():
    found = read(
        "id,risk,riskScore12,survival18,timeToEvent,riskScore24,age "
        "c,3,6,.3,30,,1 z,NA,,,,,1 a,1,4,.1,10,,1 b,2,5,.2,20,,1",
        other_ids={"z"},
    )
    assert {month: score.tolist() for month, score in found.landmarks.items()} == {12: [4, 5, 6]}
    assert (found.survival[18].tolist(), found.time_to_event.tolist()) == ([0.1, 0.2, 0.3], [10, 20, 30])
    assert found.notices == (
        "Passed over 1 row with ids of other validation sets.",
        'These columns were not used: "riskScore24", "age".',
    )


def test_an_unclear_score_column_can_be_chosen():
    content = "id,score,probability,note a,1,.3,x b,2,.2,x c,3,.1,x"
    with pytest.raises(AmbiguousColumnError) as caught:
        read(content)
    assert caught.value.candidates == ("score", "probability")
    assert read(content, score_column="Probability").score.tolist() == [0.3, 0.2, 0.1]


def test_class_probabilities_may_be_rounded_and_equal_sums_tie():
    found = read("id,.pred_high,.pred_low,.pred_none a,.1,.2,.7 b,.3,0,.7 c,.33,.33,.33", CLASSES)
    assert found.score.tolist() == [0.3, 0.3, 0.66]
    assert found.probabilities[0].tolist() == [0.7, 0.2, 0.1]


def test_wide_files():
    models = read_wide(b",id,one,two\n0,b,1,3\n1,a,2,4\n", "w", known("ab"), SURVIVAL)
    assert {name: model.score.tolist() for name, model in models.items()} == {"one": [2, 1], "two": [4, 3]}


@pytest.mark.parametrize(("settings", "filled"), [(SURVIVAL, b",1\n"), (CLASSES, b",0,0,1\n")])
def test_a_filled_template_is_accepted_whatever_the_ids(settings, filled):
    ids = ["-a", "=b", "c,d"]
    data = template_csv(ids, settings, "RPT").replace(b"," * filled.count(b",") + b"\n", filled)
    assert read_predictions(data, "t", known(ids), settings).score.tolist() == [1, 1, 1]


REFUSED = {
    "all at once": (
        "id,score a,inf a,1 z,1 b,",
        SURVIVAL,
        r"(?s)5 problems.*missing.*unknown.*repeated.*no value.*finite",
    ),
    "other ids": ("id,score x,1 y,2", SURVIVAL, 'No column holds the ids of the validation set, such as "a"'),
    "letter case": ("id,score A,1 b,2 c,3", SURVIVAL, "differ in letter case"),
    "no scores": ("id a b c", SURVIVAL, "no column of scores"),
    "only landmarks and a feature": (
        "id,age,riskScore12 a,1,1 b,2,2 c,3,3",
        SURVIVAL,
        "not clear which column",
    ),
    "above one": (
        "id,p a,.1 b,1.2 c,0",
        BRIER,
        r'not a probability between 0 and 1 in row 3 \(id "b": "1.2"\)\.$',
    ),
    "percentages": ("id,p a,10 b,55 c,0.5", BRIER, "look like percentages"),
    "survival above one": (
        "id,risk,survival18 a,1,2 b,1,1 c,1,1",
        SURVIVAL,
        '"survival18" is not a probability',
    ),
    "sum": ("id,none,low,high a,1,0,0 b,.5,.3,.1 c,0,0,1", CLASSES, r'not sum to 1 in row 3 \(id "b": 0.9\)'),
    "class": (
        "id,none,low,severe a,1,0,0 b,1,0,0 c,1,0,0",
        CLASSES,
        r'(?s)class "high".*not known classes: "severe"',
    ),
}


@pytest.mark.parametrize(("content", "settings", "message"), REFUSED.values(), ids=REFUSED)
def test_refusals(content, settings, message):
    with pytest.raises(InputError, match=message):
        read(content, settings)


def test_ids_are_text():
    with pytest.raises(InputError, match="leading zeros"):
        read("id,score 7,1 8,2", ids=["007", "008"])


def test_a_long_list_of_problems_is_cut_short():
    with pytest.raises(InputError, match=r"missing for 999 ids: .* and 994 more\.$"):
        read("id,score p0,1", ids=[f"p{at}" for at in range(1000)])


def test_the_file_of_another_set_is_called_that():
    with pytest.raises(InputError, match="The file has 2 rows with ids of another validation set"):
        read("id,score x,1 y,2", other_ids={"x", "y"})
