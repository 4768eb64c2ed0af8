import contextlib
import gzip

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scoring.data import Outcomes
from scoring.errors import InputError, TooLargeError
from scoring.inputs import body, limits
from scoring.inputs.outcomes import read_outcomes
from scoring.inputs.predictions import read_predictions, read_wide
from scoring.inputs.table import read_table, read_table_file
from scoring.inputs.writing import csv_bytes
from scoring.settings import Columns, Settings
from tests.scoring.inputs.saving import SAVED, ods, save, text, xls, xlsx, zipped

ROWS = [
    ["id", "time", "event", "score"],
    *([f"00{at}", 10.5 * at, at % 2, at / 4 - 1.1] for at in range(1, 9)),
]


@pytest.mark.parametrize("form", SAVED)
def test_every_way_of_saving_gives_the_same_outcomes_and_predictions(form):
    outcomes = read_outcomes(save(form, [row[:3] for row in ROWS]), "o", Columns(), Settings())
    assert [*zip(outcomes.ids, outcomes.time, outcomes.event, strict=True)] == [
        tuple(row[:3]) for row in ROWS[1:]
    ]
    for names in (["id", "score"], ["Sample", "Prediction"]):
        data = save(form, [names, *([row[0], row[3]] for row in ROWS[1:])])
        assert read_predictions(data, "p", outcomes, Settings()).score == pytest.approx(
            [row[3] for row in ROWS[1:]]
        )


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("utf-8", ["≤20", "≥50", "µg"]),
        ("utf-8", ["Łódź", "Paris", "Paris"]),
        ("utf-16", ["Москва", "Plzeň", "Genève"]),
        ("utf-16-le", ["Москва", "Plzeň", "Genève"]),
        ("cp1252", ["Genève", "Tromsø", "São Paulo"]),
        ("cp932", ["東京", "大阪", "京都"]),
    ],
)
def test_letters_survive(encoding, names):
    rows = [[f"P-{at}", *(names * 2)[at % 3 : at % 3 + 3]] for at in range(40)]
    assert read_table(text([["id", "a", "b", "c"], *rows]).encode(encoding), "t").cells.tolist() == rows


def test_an_old_workbook_keeps_letters_whole_numbers_and_truth_values():
    table = read_table(xls({"s": [["id", "cohort", "event"], [7, "Пермь", True], ["007", "Plzeň", 0]]}), "t")
    assert table.cells.tolist() == [["7", "Пермь", "True"], ["007", "Plzeň", "0"]]


GUESSED = {
    "Western": ("cp1252", "Genève", "Genève"),
    "Central European": ("cp1250", "Plzeň", "Plzeò"),
    "Cyrillic": ("cp1251", "Пермь", "Ïåðìü"),
}


@pytest.mark.parametrize(("encoding", "name", "read"), GUESSED.values(), ids=GUESSED)
def test_a_code_page_is_never_assumed_in_silence(encoding, name, read):
    content = text([["id", "cohort"], ["a", name], ["b", name], ["c", "Paris"]], ";")
    [notice] = read_table(content.encode(encoding), "t").notices
    assert f'Read as Western European, it holds "{read}". If that is misspelt' in notice
    assert (
        read_table(content.encode(), "t").notices == read_table(content.encode("utf-16"), "t").notices == ()
    )
    assert read_table(save("Windows-1251", ROWS), "t").notices == ("Passed over 1 row above the table.",)


def test_ids_in_another_code_page_are_refused_with_the_cause():
    outcomes = read_outcomes("id,time,event\nПермь-1,5,1\nПермь-2,6,0".encode(), "o", Columns(), Settings())
    with pytest.raises(InputError, match="differ in letters other than A to Z"):
        read_predictions("id,score\nПермь-1,1\nПермь-2,2".encode("cp1251"), "p", outcomes, Settings())


def test_rows_keep_their_numbers_and_columns_are_found_in_any_case():
    table = read_table(b"Title\n\nID,Risk Score\na,1\n\nb,2\n", "t.csv")
    assert table.rows.tolist() == [4, 6]
    assert table.column("risk_score").cells.tolist() == ["1", "2"]
    assert table.frame.loc[6, "ID"] == "b"
    with pytest.raises(
        InputError, match=r't\.csv: There is no column "risk scor".*Did you mean "Risk Score"'
    ):
        table.column("risk scor")


@pytest.mark.parametrize("most_shared", [3, 1000])
def test_ragged_rows_of_a_wide_table_keep_their_cells_and_numbers(most_shared, monkeypatch):
    monkeypatch.setattr(body, "MOST_SHARED", most_shared)
    content = b"id,a,b,c,d\nw,1,1,1,1\n\nx,1,2\n# A note\ny,2 ,2,2,2,,\n,,,,\nz,1,2,3,4\n"
    table = read_table(content, "t")
    assert table.rows.tolist() == [2, 4, 6, 8]
    assert ["|".join(row) for row in table.cells] == ["w|1|1|1|1", "x|1|2||", "y|2|2|2|2", "z|1|2|3|4"]
    with pytest.raises(InputError, match=r"another number of cells in row 9, 11\."):
        read_table(content + b"u,1,1,1,1,5\n\nv,1,1,1,1,5", "t")


REFUSED = {
    "empty": (b"", "is empty"),
    "header alone": (b"id,score\n", "no rows of data"),
    "unquoted decimal commas": (b"id,score\na,1,5\nb,2,5\n", "another number of cells in row 2, 3"),
    "a gap between spaces": (
        b"id age psa\na 60 4\nb 5\nc 61 3\nd 62 2\n",
        "another number of cells in row 3",
    ),
    "open quote": (b'id,note\na,"5 inch\nb,x\nc,y\n', "quotation mark"),
    "totals": (b"id,time\na,1\nb,2\nTotal,3\n", r'Row 4 is a summary \("Total"\)'),
    "header sorted down": (b"a,1,0\nid,time,event\nx,3,1\ny,4,1\n", "Row 2 looks like the header"),
    "cut gzip": (gzip.compress(text(ROWS).encode())[:-20], "damaged, incomplete"),
    "pdf": (b"%PDF-1.7\n", "is a PDF document"),
    "two tables": (zipped({"a.csv": text(ROWS), "b.csv": text(ROWS)}), 'several tables.*"a.csv", "b.csv"'),
    "one sound table, one not": (
        zipped({"a.csv": text(ROWS) + "x,1,1,1,1\n", "b.csv": "a,b\n1,2\n"}),
        "a.csv",
    ),
    "cut xls": (xls({"s": ROWS})[:2000], "not a workbook that can be read"),
    "broken workbook": (zipped({"xl/workbook.xml": "<"}), "not a workbook that can be read"),
}


@pytest.mark.parametrize(("data", "message"), REFUSED.values(), ids=REFUSED)
def test_refusals_name_their_cause(data, message):
    with pytest.raises(InputError, match=message) as caught:
        read_table(data, "t.csv", expect=["id", "time"])
    assert caught.value.source == "t.csv"


TOO_LARGE = {
    "bytes": (lambda: bytes(limits.MAX_BYTES + 1), "100 MB"),
    "gzip": (lambda: gzip.compress(bytes(10**6)) * 101, "100 MB"),
    "zip": (lambda: zipped({"a": bytes(60 * 10**6), "b": bytes(41 * 10**6)}), "100 MB"),
    "rows": (lambda: b"id,x\n" + b"a,1\n" * (limits.MAX_ROWS + 1), "2,000,000 rows"),
    "columns": (lambda: b"a," * limits.MAX_COLUMNS + b"a\n1", "50,000 columns"),
    "short rows under a wide header": (lambda: b"a," * 20_000 + b"a\n" + b"1,2\n" * 1001, "20,000,000 cells"),
    "cells between spaces": (lambda: b"id x\n" * 99 + (b"1 " * 20_000 + b"1\n") * 1001, "20,000,000 cells"),
    "layers": (lambda: gzip.compress(gzip.compress(gzip.compress(gzip.compress(b"a")))), "3 layers"),
    "files": (lambda: zipped({str(at): "" for at in range(1001)}), "1,000 packed files"),
    "far cell": (lambda: xlsx({"s": ROWS}, {"XFD1048576": 1}), "workbook is too large"),
    "repeated rows": (lambda: ods([list(range(50))], repeat=1_000_000), "workbook is too large"),
}


@pytest.mark.parametrize(("make", "message"), TOO_LARGE.values(), ids=TOO_LARGE)
def test_files_past_a_limit_are_refused(make, message):
    with pytest.raises(TooLargeError, match=message):
        read_table(make(), "big")


def test_a_file_at_the_row_limit_is_read(monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", len(ROWS) - 1)
    assert len(read_table(save("title", ROWS), "t")) == limits.MAX_ROWS


def test_a_path_is_measured_before_it_is_read(tmp_path):
    with (tmp_path / "sparse.csv").open("wb") as file:
        file.truncate(10**11)
    with pytest.raises(TooLargeError, match=r"sparse\.csv"):
        read_table_file(tmp_path / "sparse.csv")


def test_formulas_stay_text_and_numbers_stay_numbers():
    row = [
        "=1+1",
        "@x",
        "-2+3",
        "\t=a",
        "a;=b",
        "-1.5",
        -2.5,
        "-1e-3",
        None,
        float("nan"),
        "-",
        np.float64(0.1),
    ]
    assert csv_bytes(["+h"], [row]) == b"""'+h\n'=1+1,'@x,'-2+3,"'\t=a","a;=b",-1.5,-2.5,-1e-3,,,-,0.1\n"""


def test_one_odd_cell_in_a_long_plain_column_is_escaped():
    for odd, written in (("-2+3", "'-2+3"), (" =a", "' =a"), ("a,b", '"a,b"'), ("-1\0+A1", "'-1\0+A1")):
        lines = csv_bytes(["x"], [[-1.5]] * 1500 + [[odd], [None]]).decode().split("\n")
        assert lines == ["x", *["-1.5"] * 1500, written, '""', ""]


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.lists(
        st.text("=+-@'\",;| ab1", min_size=1, max_size=5).map(str.strip).filter(bool), min_size=1, max_size=5
    )
)
def test_what_was_written_is_read_back(ids):
    table = read_table(csv_bytes(["id", "x"], [[id_, 1] for id_ in ids]), "t", expect=["id", "x"])
    assert table.column("id").cells.tolist() == ids


PIECES = [
    *',,,;\t |"\n\n\n\r#\0-.%',
    "a",
    "b",
    "0",
    "1",
    "1e999",
    "1,234",
    "²",
    "é",
    "NA",
    "sep=",
    "id",
    "time",
]
PIECES += [
    "event",
    "score",
    "year",
    "outcome",
    "survival18",
    "\na,1",
    "\nb,0",
    "id,time,event\n",
    "id,outcome\n",
]
DAMAGED = st.builds(
    lambda data, at, byte: data[: at % len(data)] + byte + data[at % len(data) + 1 :],
    st.sampled_from(
        [save(form, ROWS) for form in ("gzip", "bzip2", "xz", "tar.gz", "zip with notes", "UTF-16")]
    ),
    st.integers(0, 999),
    st.binary(max_size=2),
)


@settings(derandomize=True, deadline=None, max_examples=400)
@given(st.binary() | DAMAGED | st.lists(st.sampled_from(PIECES), max_size=30).map("".join).map(str.encode))
def test_any_bytes_give_sound_values_or_a_message(data):
    known = Outcomes(np.array(["a", "b"], dtype=object), np.array([True, False]))
    for scoring in (Settings(), Settings(type="binary"), Settings(type="categories", classes=("0", "1"))):
        with contextlib.suppress(InputError):
            outcomes = read_outcomes(data, "f", Columns(), scoring)
            assert outcomes.ids.tolist() == sorted(set(outcomes.ids))
        with contextlib.suppress(InputError):
            assert np.isfinite(read_predictions(data, "f", known, scoring).score).sum() == 2
        with contextlib.suppress(InputError):
            assert all(
                np.isfinite(each.score).all() for each in read_wide(data, "f", known, scoring).values()
            )
