import numpy as np
import pandas as pd
import pytest

from scoring.errors import InputError
from scoring.inputs.cells import (
    Column,
    number_share,
    to_events,
    to_labels,
    to_numbers,
    try_flags,
    try_numbers,
)
from scoring.inputs.dates import to_years, try_days


def column(cells, separator=","):
    cells = np.array(cells.split("|"), dtype=object)
    return Column("x", cells, np.arange(2, len(cells) + 2), "f.csv", separator)


@pytest.mark.parametrize(
    ("cells", "separator", "expected"),
    [
        ("1e-10|-.5|+2", ",", [1e-10, -0.5, 2]),
        ("−1,5|2,25|3", "\t", [-1.5, 2.25, 3]),
        ("1,234|0,5", ",", [1.234, 0.5]),
        ("1,234|2,500", ";", [1.234, 2.5]),
        ("1.234|2.500", ";", [1.234, 2.5]),
        ("1.234|12", ",", [1.234, 12]),
        ("1,234|2.5|1,000,000", ",", [1234, 2.5, 1e6]),
        ("1.234|2,5|1.234,5", ";", [1234, 2.5, 1234.5]),
        ("1 234,5|1'000|１２", ";", [1234.5, 1000, 12]),
        ("1,5|NA|.||#N/A", ";", [1.5, np.nan, np.nan, np.nan, np.nan]),
    ],
)
def test_numbers(cells, separator, expected):
    np.testing.assert_array_equal(to_numbers(column(cells, separator), allow_missing=True), expected)


@pytest.mark.parametrize(
    ("cells", "separator", "message"),
    [
        ("1,234|96", ",", r'decimals or for thousands in row 2 \("1,234"\)'),
        ("1.838|96", ";", "decimals or for thousands"),
        ("1,838|96", ";", "decimals or for thousands"),
        ("1,5|2.5|1,234", ";", "decimals or for thousands in row 4"),
        ("1|NaN|", ",", r'has no value in 2 rows: row 3 \("NaN"\), row 4\.'),
        ("1|-Inf|1e999", ",", "is not finite in 2 rows"),
        ("1|1_0|10²|<0.1|1,2,3|-nan", ",", "is not a number in 5 rows"),
        ("12%", ",", "holds percentages"),
    ],
)
def test_what_is_no_number(cells, separator, message):
    with pytest.raises(InputError, match=message):
        to_numbers(column(cells, separator))


def test_features_may_be_numbers_flags_or_categories():
    assert try_numbers(column("<=20|20-50")) is None
    assert number_share(column("1|2|3|x|NA")) == 0.75
    assert try_flags(column("a|b")) is None
    np.testing.assert_array_equal(try_flags(column("Yes|no|")), [1, 0, np.nan])
    np.testing.assert_array_equal(try_numbers(Column.of(pd.Series([0.1, None]))), [0.1, np.nan])
    assert to_labels(column("Lyon|LYON|Lyon|Bern")).tolist() == ["Lyon", "Lyon", "Lyon", "Bern"]


@pytest.mark.parametrize(
    ("cells", "value"),
    [
        ("1|0|0.0", None),
        ("TRUE|false|F", None),
        ("Dead|alive|ALIVE", None),
        ("YES||.", None),
        ("2.0|1|0", "2"),
        ("0|1|1", "0"),
        ("relapse||", "Relapse"),
        ("1.000000e+00|0.000000e+00|0", None),
    ],
)
def test_event_codings(cells, value):
    assert to_events(column(cells), value).tolist() == [True, False, False]


@pytest.mark.parametrize(
    ("cells", "value", "message"),
    [
        ("1|2", None, r'row 3 \("2"\).*--event-value'),
        ("1|0|", None, "has no value in row 4"),
        ("1||", None, "has no value"),
        ("yes|no|.", None, "has no value in row 4"),
        ("YES||NA", None, "has no value in row 4"),
        ("1|2", "3", 'never holds the event value "3"'),
    ],
)
def test_unclear_events(cells, value, message):
    with pytest.raises(InputError, match=message):
        to_events(column(cells), value)


def test_years_from_any_spelling():
    cells = "2019|2019.0|2019-03-31|31/03/2019|3/31/2019 10:15|31.03.2019|31 Mar 2019|31MAR2019|20190331"
    assert set(to_years(column(cells + "|2019-03-31T20:15:00+02:00|March 31, 2019"))) == {2019}


@pytest.mark.parametrize("cell", ["01/02/04", "43555", "soon", "2018/2019"])
def test_unclear_years(cell):
    with pytest.raises(InputError, match=r"four-digit year, in row 3"):
        to_years(column(f"2019|{cell}"))


@pytest.mark.parametrize(
    "cells", ["1970-01-02|1970-02-13", "02/01/1970|13/02/1970", "1/2/1970|2/13/1970", "02JAN1970|13FEB1970"]
)
def test_dates_as_days(cells):
    assert try_days(column(cells)).tolist() == [1, 43]
