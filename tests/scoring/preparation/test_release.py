import io
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from scoring.errors import InputError
from scoring.inputs.outcomes import read_outcomes
from scoring.inputs.table import read_table, read_table_file
from scoring.preparation.guessing import guess_columns
from scoring.preparation.leaks import check_download, check_ids, check_overlap
from scoring.preparation.release import EventTable, prepare, prepare_separate
from scoring.preparation.splitting import Split
from scoring.settings import Columns, Settings
from tests.scoring.preparation.simulated import as_table, trial

CASES = Path(__file__).parents[2] / "cases"
TRIAL = trial()


def check_release(release):
    findings = check_ids(release.hidden)
    for first, second in combinations(release.outcomes.items(), 2):
        findings += check_overlap(*first, *second)
    for name, data in release.downloads.items():
        findings += check_download(data, name, release.hidden, release.columns)
    return findings


def release_of(frame=TRIAL, split=None, **options):
    return prepare(as_table(frame), Columns(), Settings(), split or Split(), **options)


def frame_of(data):
    return pd.read_csv(io.BytesIO(data))


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        (
            "files/outcomes.csv",
            {"type": "survival", "id": "RPT", "time": "LKADT_P", "event": "DEATH", "cohort": "STUDYID"},
        ),
        ("missing/train.csv", {"type": "binary", "id": "id", "outcome": "outcome", "cohort": "cohort"}),
        ("recalibration/train.csv", {"type": "categories", "id": "id", "outcome": "outcome"}),
    ],
)
def test_columns_are_guessed(path, expected):
    guess = vars(guess_columns(read_table_file(CASES / path)))
    assert {role: name for role, name in guess.items() if name} == expected | {"time_unit": "days"}


def test_a_censoring_flag_is_not_guessed_to_be_the_event():
    guess = guess_columns(as_table(TRIAL.rename(columns={"event": "censored", "time": "OS months"})))
    assert (guess.event, guess.time, guess.time_unit, guess.year) == (None, "OS months", "months", "year")


def test_without_a_time_the_last_yes_or_no_column_is_guessed_to_be_the_outcome():
    guess = guess_columns(as_table(TRIAL[["id", "marker"]].assign(dre=TRIAL.event, high_grade=TRIAL.event)))
    assert (guess.type, guess.outcome) == ("binary", "high_grade")


def test_a_random_split_is_stratified_seeded_and_blind_to_row_order():
    release = release_of()
    assert {name: len(each) for name, each in release.outcomes.items()} == {
        "training": 420,
        "leaderboard": 60,
        "final": 120,
    }
    training = frame_of(release.downloads["training.csv"])
    sizes = training.groupby(["event", "cohort"]).size() - 0.7 * TRIAL.groupby(["event", "cohort"]).size()
    assert sizes.abs().max() <= 1
    assert release_of(TRIAL[::-1]).downloads == release.downloads != release_of(split=Split(seed=1)).downloads
    assert check_release(release) == []


def test_files_hold_the_right_rows_and_columns():
    release = release_of(split=Split(by="cohort", hidden_cohorts=("c",)), withheld=["Age", "cohort"])
    assert list(frame_of(release.downloads["training.csv"])) == ["id", "year", "marker", "time", "event"]
    source = TRIAL.set_index("id")
    for name, data in release.outcome_files.items():
        outcomes = read_outcomes(data, name, release.columns, release.settings)
        features = frame_of(release.downloads[f"{name}-features.csv"])
        assert list(features) == ["id", "year", "marker"]
        assert (
            list(features.id)
            == list(outcomes.ids)
            == list(frame_of(release.downloads[f"{name}-template.csv"]).id)
        )
        assert list(features.marker) == list(source.marker[outcomes.ids])
        assert list(outcomes.time) == list(source.time[outcomes.ids])
        assert set(outcomes.cohort) == {"C"}
    assert sum(map(len, release.hidden.values())) == (TRIAL.cohort == "C").sum()


@pytest.mark.parametrize("split", [Split(), Split(by="year", first_hidden_year=2018)])
def test_a_patients_rows_stay_together(split):
    sets = release_of(TRIAL.assign(patient=[f"Q{at // 2}" for at in range(600)]), split).outcomes
    assert sum(len(set(each.patient)) for each in sets.values()) == 300
    assert split.by == "random" or sets["training"].year.max() == 2017


def test_neutral_ids_cure_ids_that_tell():
    frame = TRIAL.sort_values("time").assign(id=np.arange(600), patient=lambda f: "Q" + f.id.astype(str))
    assert {"The ids"} == {finding.message[:7] for finding in check_release(release_of(frame))}
    release = release_of(frame, neutral_ids=True)
    assert check_release(release) == []
    assert not any(b",Q" in data for data in release.downloads.values())
    original = (
        frame_of(release.id_key).set_index("neutral").original[release.outcomes["final"].ids].astype(int)
    )
    assert list(frame.set_index("id").time[original]) == list(release.outcomes["final"].time)


@pytest.mark.parametrize("neutral_ids", [False, True])
def test_event_tables_stop_at_baseline_for_hidden_patients(neutral_ids):
    rows = [(id_, day, 1.5) for id_ in [*TRIAL.id, "stranger"] for day in ("-7", "0", "1", "")]
    labs = EventTable(
        as_table(pd.DataFrame(rows, columns=["who", "day", "value"]), "Lab values.csv"), "who", "day"
    )
    release = release_of(event_tables=[labs], neutral_ids=neutral_ids)
    assert len(frame_of(release.downloads["training-lab-values.csv"])) == 4 * 420
    final = frame_of(release.downloads["final-lab-values.csv"])
    assert (set(final.day), set(final.who)) == ({-7, 0}, set(release.outcomes["final"].ids))
    assert release.notices == [
        "Lab values.csv: left out 4 rows with ids that are in no set.",
        "Lab values.csv: left out 360 rows of hidden patients, after baseline or without a day.",
    ]


def test_decimal_commas_and_row_numbers_do_not_reach_participants():
    table = read_table(TRIAL.to_csv(sep=";", decimal=",").encode(), "trial.csv")
    assert prepare(table, Columns(), Settings(), Split()).downloads == release_of().downloads


def test_separate_files_that_share_patients_are_refused():
    tables = {"leaderboard": as_table(TRIAL[:301]), "final": as_table(TRIAL[300:])}
    (finding,) = check_release(prepare_separate(tables, Columns(), Settings()))
    assert finding.refuse
    assert f'share 1 id: "{TRIAL.id[300]}"' in finding.message


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {"split": Split(by="cohort", hidden_cohorts=("D",))},
            'no cohort "D". The cohorts are "A", "B", "C"',
        ),
        ({"split": Split(by="year", first_hidden_year=2000)}, "hides every patient"),
        ({"split": Split(by="year", first_hidden_year=2030)}, "hides no patient"),
        ({"split": Split(by="year")}, "the first year to hide"),
        ({"withheld": ["agee"]}, 'no column "agee" to withhold'),
        ({"withheld": ["Time"]}, "cannot be withheld"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        release_of(**options)
