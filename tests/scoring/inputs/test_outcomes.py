import pytest

from scoring.errors import InputError
from scoring.inputs.outcomes import find_classes, read_outcomes
from scoring.inputs.table import read_table
from scoring.settings import Columns, Settings

SURVIVAL, BINARY = Settings(), Settings(type="binary")
CLASSES = Settings(type="categories", classes=("none", "low", "high"), endpoint=("low", "high"))


def test_rows_are_sorted_times_are_days_and_groups_need_no_naming():
    data = b"ID,Time,Event,Cohort,Patient,Year\n7,2,1,B,p,2020-01-05\n007,0,0,A,q,2019\n"
    outcomes = read_outcomes(data, "o", Columns(time_unit="months"), SURVIVAL)
    found = [outcomes.ids, outcomes.time, outcomes.event, outcomes.cohort, outcomes.patient, outcomes.year]
    expected = [["007", "7"], [0, 61], [False, True], ["A", "B"], ["q", "p"], [2019, 2020]]
    assert [each.tolist() for each in found] == expected


def test_a_column_has_one_role():
    assert read_outcomes(b"patient,outcome\na,1\nb,0\n", "o", Columns(id="patient"), BINARY).patient is None


def test_a_final_stop_makes_no_new_cohort_or_code():
    data = b"id,outcome,cohort\na,yes.,Bern\nb,no,Bern.\nc,no,Bern\n"
    outcomes = read_outcomes(data, "o", Columns(), BINARY)
    assert (outcomes.event.tolist(), set(outcomes.cohort)) == ([True, False, False], {"Bern"})


def test_categories():
    outcomes = read_outcomes(b"id,outcome\na,High\nb,none\nc,low\n", "o", Columns(), CLASSES)
    assert (outcomes.label.tolist(), outcomes.event.tolist()) == ([2, 0, 1], [True, False, True])


@pytest.mark.parametrize(
    ("labels", "endpoint", "expected"),
    [("high none low", (), "none low high"), ("10 2 0", (), "0 2 10"), ("a c b", ("A",), "b c a")],
)
def test_classes_are_found_in_order(labels, endpoint, expected):
    rows = "".join(f"p{at},{label}\n" for at, label in enumerate(labels.split()))
    table = read_table(f"id,outcome\n{rows}".encode(), "o")
    assert find_classes(table, Columns(), endpoint) == tuple(expected.split())


REFUSED = {
    "no column": (
        "id,days,event\na,1,1",
        SURVIVAL,
        'no column "time". The columns are "id", "days", "event"',
    ),
    "wrong type": ("id,outcome\na,1", SURVIVAL, "set its type to binary or categories"),
    "column twice": ("id,time,time,event\na,1,2,1", SURVIVAL, '2 columns called "time"'),
    "negative time": ("id,time,event\na,-1,1", SURVIVAL, r'is negative in row 2 \(id "a": "-1"\)'),
    "all at once": (
        "id,time,event\na,x,1\na,1,2\n,1,1",
        SURVIVAL,
        r"(?s)4 problems.*no id.*repeated.*number.*1/0",
    ),
    "one class": ("id,outcome\na,0\nb,0", BINARY, "one class only: no patient has the outcome"),
    "unknown class": ("id,outcome\na,low\nb,hgih", CLASSES, r'unknown class.*row 3 \(id "b": "hgih"\)'),
    "no order": ("id,outcome\na,x\nb,y", Settings(type="categories"), "order is not evident"),
    "no classes": ("id,outcome\na,\nb,", Settings(type="categories"), '"outcome" holds no values'),
    "no cohort": ("id,outcome,cohort\na,0,A\nb,1,", BINARY, '"cohort" has no value in row 3'),
}


@pytest.mark.parametrize(("content", "settings", "message"), REFUSED.values(), ids=REFUSED)
def test_refusals(content, settings, message):
    with pytest.raises(InputError, match=message):
        read_outcomes(content.encode(), "o.csv", Columns(), settings)


@pytest.mark.parametrize("digits", [15, 17])
def test_whole_months_written_as_years_stay_on_the_monthly_grid(digits):
    rows = "".join(f"{month:03},{month / 12:.{digits}g},1\n" for month in range(600))
    outcomes = read_outcomes(f"id,time,event\n{rows}".encode(), "o", Columns(time_unit="years"), SURVIVAL)
    assert outcomes.time.tolist() == [month * 30.5 for month in range(600)]
