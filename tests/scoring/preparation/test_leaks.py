import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from scoring.inputs.outcomes import read_outcomes
from scoring.preparation.leaks import check_download, check_ids, check_overlap
from scoring.settings import Columns, Settings
from tests.scoring.inputs.saving import xlsx, zipped
from tests.scoring.preparation.simulated import as_bytes, trial

CASES = Path(__file__).parents[2] / "cases"
ALL = trial(900)
HIDDEN, TRAINING = ALL[:300].sort_values("id").reset_index(drop=True), ALL[300:]
FEATURES = HIDDEN.drop(columns=["time", "event"])
TIME, EVENT = HIDDEN.time, HIDDEN.event
RNG = np.random.default_rng(1)
ENTRY = pd.Timestamp("1990-01-01") + pd.to_timedelta(RNG.integers(0, 10_000, 300), "D")
LAST = ENTRY + pd.to_timedelta(TIME.to_numpy(), "D")


def hidden_set(frame=HIDDEN, settings=None):
    return {"final": read_outcomes(as_bytes(frame), "o", Columns(), settings or Settings())}


def check(content, hidden=None, name="file.csv"):
    data = content if isinstance(content, bytes) else as_bytes(content)
    return check_download(data, name, hidden or hidden_set(), Columns())


def verdicts(findings):
    return {(finding.column, "refuse" if finding.refuse else "ask") for finding in findings}


COLUMNS = {
    "days": (TIME, "refuse"),
    "days counted from one": (TIME + 1, "refuse"),
    "months": ((TIME / 30.4375).round(1), "refuse"),
    "whole years": (TIME // 365, "refuse"),
    "logarithm": (np.log(TIME), "refuse"),
    "day of death": (TIME.where(EVENT == 1), "refuse"),
    "four patients' times": (TIME.where(TIME.index < 4), "refuse"),
    "one third copied": (TIME.where(TIME.index < 100, 5), "refuse"),
    "1/2": (EVENT + 1, "refuse"),
    "censored": (1 - EVENT, "refuse"),
    "words": (EVENT.map({0: "vivant", 1: "mort"}), "refuse"),
    "mark": (EVENT.map({0: "", 1: "YES"}), "refuse"),
    "nearly the event": (EVENT.where(EVENT.index > 4, 1 - EVENT), "ask"),
    "noisy time": (TIME * RNG.uniform(0.7, 1, 300), "ask"),
    "cause of death": (pd.Series(RNG.choice(["cancer", "heart", "other", ""], 300)).where(EVENT == 1), "ask"),
    "value at one year": (FEATURES.age.where(TIME > 365), "ask"),
    "last visit": (
        pd.Timestamp("2010-01-01") + pd.to_timedelta(TIME + RNG.integers(0, 900, 300), "D"),
        "ask",
    ),
}


@pytest.mark.parametrize(("values", "verdict"), COLUMNS.values(), ids=COLUMNS)
def test_a_column_under_another_name(values, verdict):
    assert verdicts(check(FEATURES.assign(x=values))) == {("x", verdict)}


@pytest.mark.parametrize(
    "spell", [lambda d: d, lambda d: d.strftime("%d/%m/%Y"), lambda d: (d - pd.Timestamp("1899-12-30")).days]
)
def test_a_last_visit_minus_an_entry_date(spell):
    (finding,) = check(FEATURES.assign(entry=spell(ENTRY), seen=spell(LAST)))
    assert not finding.refuse
    assert 'Column "seen" minus "entry" all but gives the follow-up time' in finding.message


LEAKY = FEATURES.assign(x=TIME)
FILES = {
    "zip": (
        lambda: zipped({"a.txt": "Hello", "b.csv.gz": gzip.compress(as_bytes(LEAKY))}),
        "file.csv (b.csv.gz)",
    ),
    "second sheet": (
        lambda: xlsx({"a": [["Hi"]], "b": [list(LEAKY), *LEAKY.to_numpy().tolist()]}),
        "file.csv (b)",
    ),
    "ragged": (lambda: as_bytes(LEAKY) + b'Total,1,2,3,4,5,6,7,"8\n', "file.csv"),
    "no ids": (lambda: LEAKY[["age", "x"]], "file.csv"),
    "ids in lower case": (
        lambda: pd.concat([LEAKY, TRAINING]).assign(id=lambda f: f.id.str.lower()),
        "file.csv",
    ),
    "one stray patient": (lambda: pd.concat([TRAINING, HIDDEN[:1]]), "file.csv"),
    "one stray, renamed": (lambda: pd.concat([TRAINING, HIDDEN[TIME > 99][:1]]).add_prefix("v"), "file.csv"),
    "visits": (lambda: pd.concat([LEAKY.assign(x=0), LEAKY]), "file.csv"),
}


@pytest.mark.parametrize(("make", "source"), FILES.values(), ids=FILES)
def test_outcomes_are_refused_wherever_they_are(make, source):
    assert {finding.source for finding in check(make()) if finding.refuse} == {source}


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        (FEATURES.iloc[np.lexsort((TIME, HIDDEN.cohort))], "f.csv", "order of the rows"),
        (FEATURES.iloc[np.argsort(EVENT)], "f.csv", "order of the rows"),
        (ALL.assign(id=np.arange(900)), "f.csv", "same follow-up times"),
        (HIDDEN.to_json().encode(), "f.json", "names 300 patients"),
        (b"PAR1\0\0", "f.parquet", "could not be checked"),
        (b"PK\3\4 cut short", "f.zip", "could not be checked"),
    ],
    ids=["by time", "by event", "other ids", "json", "parquet", "damaged"],
)
def test_questions(content, name, message):
    (finding,) = check(content, name=name)
    assert not finding.refuse
    assert message in finding.message


@pytest.mark.parametrize("place", ["first", "last", "every tenth", "scattered"])
def test_a_sets_times_are_found_wherever_they_lie_in_a_long_table(place):
    rng = np.random.default_rng(2)
    rows = {"first": np.arange(300), "last": np.arange(2700, 3000), "every tenth": np.arange(3, 3000, 10)}
    days = rng.integers(1, 40, 3000) + 0.5
    days[rows.get(place, rng.permutation(3000)[:300])] = TIME
    (finding,) = check(pd.DataFrame({"id": np.arange(3000), "huge": 1e308, "days": days}))
    assert 'Column "days" holds the same follow-up times' in finding.message


def test_a_leak_is_found_under_ids_in_another_code_page():
    frame = HIDDEN.assign(id="Пермь-" + HIDDEN.id)
    download = pd.concat([frame, TRAINING]).to_csv(index=False).encode("cp1251")
    assert verdicts(check(download, hidden_set(frame))) == {("time", "refuse"), ("event", "refuse")}


def test_honest_files_pass():
    rare = {f"v{at}": RNG.random(300) < at / 200 for at in range(60)}
    sparse = {
        f"w{at}": pd.Series(RNG.integers(1, 2000, 300)).where(RNG.random(300) < at / 200) for at in range(60)
    }
    wide = pd.concat([FEATURES.assign(entry=ENTRY), pd.DataFrame(rare | sparse)], axis=1)
    for content in (wide, TRAINING, FEATURES.sort_values("cohort"), b"name,meaning\ntime,Days\n"):
        assert check(content) == []
    assert check(b"%PDF-1.7\n\xe2\xe3", name="protocol.pdf") == check(RNG.bytes(2000), name="logo.png") == []


def test_a_flag_is_not_taken_for_whole_years():
    assert not any(finding.refuse for finding in check(FEATURES.assign(x=1)[TIME < 600]))


def test_real_predictors_and_numeric_ids_pass():
    frame = pd.read_csv(CASES / "survival-gbsg/outcomes.csv")
    for name in ("logs", "nodes", "reference"):
        frame[name] = (
            pd.read_csv(CASES / f"survival-gbsg/{name}.csv", index_col=0).iloc[:, 0][frame.id].to_numpy()
        )
    frame["id"] = frame.id.str[1:].astype(int)
    hidden = frame.sort_values("id")[::2]
    assert check(hidden.drop(columns=["time", "event"]), hidden_set(hidden)) == []
    assert check(frame.drop(hidden.index), hidden_set(hidden)) == []
    assert verdicts(check(frame.sort_values("id").add_prefix("v"), hidden_set(hidden))) == {
        ("vtime", "refuse"),
        ("vevent", "refuse"),
    }


def test_any_class_counts_and_so_do_a_patients_other_rows():
    frame = FEATURES.assign(outcome=RNG.choice(["none", "low", "high"], 300), patient="Q" + FEATURES.id)
    hidden = hidden_set(frame, Settings(type="categories"))
    assert verdicts(check(FEATURES.assign(cancer=frame.outcome != "none"), hidden)) == {("cancer", "refuse")}
    earlier = frame[:2].assign(id=["x", "y"], outcome=["none", "high"])
    assert verdicts(check(earlier, hidden)) == {("outcome", "refuse")}
    (finding,) = check_overlap(
        "open", hidden_set(earlier, Settings(type="categories"))["final"], "final", hidden["final"]
    )
    assert finding.refuse
    assert "share 2 patients" in finding.message


@pytest.mark.parametrize(
    "ids",
    [
        EVENT.map({0: "ctrl", 1: "case"}) + HIDDEN.id,
        HIDDEN.id + EVENT.map({0: "a", 1: "d"}),
        TIME.rank(method="first").astype(int),
    ],
    ids=["prefix", "suffix", "numbered by time"],
)
def test_ids_that_tell(ids):
    assert [finding.refuse for finding in check_ids(hidden_set(HIDDEN.assign(id=ids)))] == [False]


def test_keys_outlast_other_changes_to_the_file():
    frame = FEATURES.assign(x=COLUMNS["noisy time"][0])
    (before,), (after,) = check(frame), check(frame.drop(columns="age")[10:])
    assert before.key == after.key != check(frame.rename(columns={"x": "y"}))[0].key


@pytest.mark.parametrize("row", [0, 100, 200])
def test_times_without_ids_whose_decimal_mark_only_one_row_settles(row):
    times = (1 + TIME / 100).round(3).where(TIME.index != row, 0.5)
    download = pd.DataFrame({"age": 60, "x": [*times, 1.5]})
    text = download.to_csv(sep="\t", decimal=",", float_format="%.3f", index=False)
    assert verdicts(check(text.encode(), hidden_set(HIDDEN.assign(time=times)))) == {("x", "ask")}


@pytest.mark.parametrize("row", [0, 100, 200])
def test_times_without_ids_whose_points_only_one_row_shows_to_be_thousands(row):
    times = TIME + 1000
    cells = [f"{time:,.0f}".replace(",", ".") for time in times]
    cells.insert(row, "0,5")
    text = pd.DataFrame({"age": 60, "x": cells}).to_csv(sep="\t", index=False)
    assert verdicts(check(text.encode(), hidden_set(HIDDEN.assign(time=times)))) == {("x", "ask")}
