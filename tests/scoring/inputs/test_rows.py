"""The compiled loops, against Python's own `csv`, `float` and `dict`."""

import csv
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scoring.errors import InputError
from scoring.inputs.cells import Column, is_missing, numbers_or_gaps
from scoring.inputs.rows import LONGEST_CELL
from scoring.inputs.sheets import Sheet
from scoring.inputs.spans import Index, Spans, Strings
from scoring.inputs.table import read_table

quickly = settings(derandomize=True, deadline=None, max_examples=500)


@quickly
@given(st.text('ab""",,;  \t\n§¦\u2003', max_size=20), st.sampled_from(",;\t §"))
def test_rows_are_split_as_the_csv_module_does(text, separator):
    def reader(strict):
        return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict)

    rows = Sheet("", "", text, separator).rows
    assert list(rows.lists(np.arange(len(rows)))) == [list(map(str.strip, row)) for row in reader(False)]
    strict = reader(True)
    try:
        list(strict)
    except csv.Error:
        with pytest.raises(InputError, match=f"Row {strict.line_num} cannot be read"):
            rows.require_sound(len(rows), "")
    else:
        rows.require_sound(len(rows), "")


def test_the_length_of_a_cell_is_counted_in_letters():
    start = "id,x\n" + "a,1\n" * 100 + "b,é"
    assert len(read_table((start + "a" * (LONGEST_CELL - 1)).encode(), "t")) == 101
    with pytest.raises(InputError, match="Row 102 cannot be read"):
        read_table((start + "a" * LONGEST_CELL).encode(), "t")


NUMBER = st.from_regex(r"[-+]?([0-9]{1,17}\.?[0-9]{0,17}|\.[0-9]{1,17})(e-?[0-9])?", fullmatch=True)


@settings(quickly, max_examples=200)
@given(st.lists(NUMBER, min_size=1, max_size=8), st.sampled_from([Spans, Strings]))
def test_numbers_are_those_of_float_to_the_last_bit(cells, kind):
    values = numbers_or_gaps(Column("x", kind.of(cells), np.arange(len(cells))))
    assert [value.hex() for value in values.tolist()] == [float(cell).hex() for cell in cells]


CELLS = st.lists(st.sampled_from(["", "1", "1,5", "2.5", "1,234", "1e3", "NA", ".", "é", "a"]), min_size=1)


@settings(quickly, max_examples=200)
@given(CELLS, CELLS)
def test_cells_are_found_as_in_a_list(known, wanted):
    places = Index(Spans.of(known)).places(Spans.of(wanted))
    assert places.tolist() == [known.index(cell) if cell in known else -1 for cell in wanted]


@settings(quickly, max_examples=200)
@given(CELLS)
def test_a_column_means_the_same_from_a_file_and_from_python(cells):
    lines = "".join(f"p{at};{cell}\n" for at, cell in enumerate(cells))
    table = read_table(f"id;x\n{lines}".encode(), "t", expect=["id", "x"])
    read, given = table.column("x"), Column("x", Strings.of(cells), table.rows, separator=";")
    assert read.spellings == given.spellings == list(dict.fromkeys(cells))
    np.testing.assert_array_equal(is_missing(read), is_missing(given))
    np.testing.assert_array_equal(table.numbers[1], numbers_or_gaps(given))
