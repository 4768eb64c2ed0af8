"""Years and days from dates, in any ordinary spelling."""

import re
import warnings

import numpy as np

from scoring.data import Floats, Ints
from scoring.inputs.cells import Column, code_key, is_missing
from scoring.inputs.problems import Problems

_YEAR = r"(?:1[89]|2[01])\d\d"
_CLOCK = re.compile(r"[t :]\d{1,2}:\d\d.*")
_YEAR_IN_DATE = re.compile(rf"(?<!\d){_YEAR}(?!\d)")
_COMPACT_DATE = re.compile(rf"({_YEAR})(?:0[1-9]|1[0-2])[0-3]\d")
_DATE = re.compile(
    r"\d{1,4}[-/. ]+\w{1,9}[-/., ]+\d{1,4}|\d{1,2}[a-z]{3}\d{2,4}|[a-z]{3,9}\.? \d{1,2},? \d{4}"
)


def to_years(column: Column) -> Ints:
    """From years, or from dates with the year in full. The order of day and month does not matter here."""
    found = {cell: _year(code_key(cell)) for cell in set(column.cells)}
    years = np.array([found[cell] for cell in column.cells], dtype=np.int64)
    missing = is_missing(column)
    problems = Problems(column.source)
    with problems.collect():
        column.refuse(missing, "has no value")
    with problems.collect():
        column.refuse(
            (years < 0) & ~missing,
            "is not a year, or a date with a four-digit year,",
            "Write it like 2019 or 2019-03-31.",
        )
    problems.raise_any()
    return years


def _year(text: str) -> int:
    if re.fullmatch(rf"{_YEAR}|\d{{1,2}}", text):  # or the year of a study: 1, 2, 3
        return int(text)
    text = _CLOCK.sub("", text)
    if compact := _COMPACT_DATE.fullmatch(text):
        return int(compact[1])
    years = set(_YEAR_IN_DATE.findall(text))
    return int(years.pop()) if len(years) == 1 else -1


def try_days(column: Column) -> Floats | None:
    """Dates as days since 1970, with NaN for the rest; None unless the column is mostly dates.

    Day and month are taken in the order that fits most cells, so this is for looking at a column only.
    """
    filled = column.cells[~is_missing(column)]
    sample = [_CLOCK.sub("", cell[:60].casefold()) for cell in filled[:20]]
    if 2 * sum(bool(_DATE.fullmatch(cell) or _COMPACT_DATE.fullmatch(cell)) for cell in sample) <= len(
        sample
    ):
        return None

    import pandas as pd
    from pandas.tseries.api import guess_datetime_format

    cells = pd.Series([_CLOCK.sub("", cell[:60].casefold()) for cell in column.cells])
    with warnings.catch_warnings(action="ignore"):
        formats = {
            guess_datetime_format(cell, dayfirst=first) for cell in sample[:5] for first in (False, True)
        }
    short_years = ["%d/%m/%y", "%m/%d/%y", "%d.%m.%y", "%d-%b-%y", "%d%b%y", "%d%b%Y"]
    best = None
    for form in [
        *sorted(filter(None, formats), key=lambda form: (form.startswith("%Y-%d"), form)),
        *short_years,
    ]:
        dates = pd.to_datetime(cells, format=form, errors="coerce", utc=True)
        if best is None or dates.count() > best.count():
            best = dates
        if best.count() == len(filled):
            break
    assert best is not None
    days = ((best - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)).to_numpy(dtype=float)
    return days if 2 * best.count() > len(filled) else None
