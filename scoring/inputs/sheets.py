"""Rows of text cells from a text file or a workbook, before anything is known about the header."""

import csv
import io
import json
import re
import subprocess
import sys
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, groupby

import charset_normalizer
import numpy as np

from scoring.errors import InputError, TooLargeError
from scoring.inputs import limits, workbook_process
from scoring.inputs.header import name_key
from scoring.inputs.unpacking import Part

SEPARATORS = "\t;|, "
"""In order of preference: commas and spaces also turn up inside cells."""
CODE_PAGES = {"cp1252": "Western European", "cp932": "Japanese", "gb18030": "Chinese"}
"""A table has too few words to tell more apart: offered others, the library misreads Western tables."""
ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", *CODE_PAGES]
SAMPLE_LINES = 60
SAMPLE_LETTERS = 1_000_000
WORKBOOK_SECONDS = 60
SAVE_AS = "Save the table as CSV in UTF-8, or as an Excel workbook."
OTHER_FORMATS = {
    b"%PDF": "a PDF document",
    b"PAR1": "a Parquet file",
    b"ARROW1": "a Feather file",
    b"RDX": "an R data file",
    b"X\n\x00\x00": "an R data file",
    b"\x93NUMPY": "a NumPy array",
    b"<stata_dta>": "a Stata file",
    b"$FL2": "an SPSS file",
    b"HEADER RECORD*": "a SAS transport file",
    b"{\\rtf": "a rich text document",
}


@dataclass(frozen=True, eq=False)
class Sheet:
    name: str
    source: str
    text: str = ""
    separator: str = ""
    """Empty for a sheet of a workbook, which has `grid` in place of `text`."""
    grid: Collection[list[str]] = ()
    code_page: str = ""
    """The one that was assumed, for text that is not Unicode."""

    @cached_property
    def height(self) -> int:
        return self.text.count("\n") + 1 if self.separator else len(self.grid)

    @contextmanager
    def reading(self, *, strict: bool = True) -> Iterator[Iterable[list[str]]]:
        """Every row, empty ones too, so that they can be numbered."""
        if not self.separator:
            yield self.grid
            return
        reader = _split(chain.from_iterable(_blocks(self.text)), self.separator, strict=strict)
        try:
            yield reader
        except csv.Error as error:
            raise InputError(
                f"Row {reader.line_num} cannot be read: a quotation mark in or above it is out of place "
                f"or never closed, or a cell is longer than {csv.field_size_limit():,} characters.",
                source=self.source,
            ) from error


def read_sheets(part: Part, source: str, expect: Collection[str] = ()) -> list[Sheet]:
    """`expect` holds the keys of column names that may be in the header."""
    if part.is_workbook:
        return _workbook_sheets(part, source)
    for magic, kind in OTHER_FORMATS.items():
        if part.data.startswith(magic):
            raise InputError(f"The file is {kind}. {SAVE_AS}", source=source)
    readings = charset_normalizer.from_bytes(
        part.data, cp_isolation=ENCODINGS, threshold=1, preemptive_behaviour=False
    )
    # The library finds "Łódź" so odd that it would rank a Chinese reading above sound UTF-8.
    decoded = min(readings, key=lambda reading: reading.encoding != "utf_8", default=None)
    if decoded is None:
        raise InputError(f"The file is neither text nor a workbook. {SAVE_AS}", source=source)
    text = _tidy(str(decoded))
    if "\r" in text:
        text = io.IncrementalNewlineDecoder(None, translate=True).decode(text.replace("\r\r\n", "\n"), True)
    text = text.rstrip("\n\x1a")
    if hint := re.match(r'"?sep=([^\w"\n])"?\W*?$', text[:100], re.IGNORECASE | re.MULTILINE):
        text, separator = text[hint.end() :], hint[1]
    else:
        separator = _find_separator(text, expect)
    if separator == " ":
        text = re.sub(r"(?<! ) +$", "", text, flags=re.MULTILINE)
    if len(text) > limits.MAX_CELLS:
        limits.check_count(_count_gaps(text, separator), limits.MAX_CELLS, "cells", source)
    return [Sheet(part.name, source, text, separator, code_page=CODE_PAGES.get(decoded.encoding, ""))]


def _tidy(text: str) -> str:
    """Without what cannot be seen, and with one spelling for each accent."""
    for invisible in "\0\ufeff\u200b":
        text = text.replace(invisible, "")
    return unicodedata.normalize("NFC", text.replace("\xa0", " "))


def _count_gaps(text: str, separator: str) -> int:
    """Those between cells. A run of spaces is one."""
    if separator != " ":
        return text.count(separator)
    is_space = np.frombuffer(text.encode(), np.uint8) == ord(" ")
    return int(np.count_nonzero(is_space[1:] > is_space[:-1]))


def _blocks(text: str) -> Iterator[Iterable[str]]:
    """The lines, a block at a time: a StringIO of the whole would take four bytes a letter."""
    start = 0
    while start < len(text):
        end = text.find("\n", start + 65_536) + 1 or len(text)
        if end - start > 65_536 + 200 * limits.MAX_COLUMNS:
            raise TooLargeError(f"A row is too long: the limit is {limits.MAX_COLUMNS:,} columns.")
        yield io.StringIO(text[start:end])
        start = end


def _split(lines: Iterable[str], separator: str, *, strict: bool = False) -> "csv._reader":  # type: ignore[name-defined]
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _find_separator(text: str, expect: Collection[str]) -> str:
    """The one that reveals most expected names, and then splits the longest run of lines."""
    lines = [
        line.strip(" ") for line in text[:SAMPLE_LETTERS].lstrip().split("\n", SAMPLE_LINES)[:SAMPLE_LINES]
    ]
    sample = "\n".join(lines)
    present = [separator for separator in SEPARATORS if separator in sample]
    if len(present) < 2:
        return present[0] if present else ","

    def fit(separator: str) -> tuple[int, int]:
        try:
            rows = [row for row in _split(lines, separator) if row]
        except csv.Error:
            return 0, 0
        if separator == " ":  # prose splits on spaces too, so these rows must be alike
            rows = [[] if any(cell.endswith((",", ";", "|")) for cell in row) else row for row in rows]
        widths = [len(row) if separator == " " else min(len(row), 2) for row in rows]
        run = max((len(list(same)) for width, same in groupby(widths) if width > 1), default=0)
        if 2 * run < len(rows) and separator == " ":
            return 0, 0
        names = max(
            (sum(name_key(cell) in expect for cell in row) for row in rows[:10] if row[1:]), default=0
        )
        return names if 2 * run >= len(rows) else 0, run

    return max(present, key=fit)


def _workbook_sheets(part: Part, source: str) -> list[Sheet]:
    command = [sys.executable, "-P", workbook_process.__file__, str(limits.MAX_CELLS), str(limits.MAX_BYTES)]
    too_large = TooLargeError(
        f"The workbook is too large: the limit is {limits.MAX_CELLS:,} cells, counting the empty ones above "
        "and to the left of the last. Delete stray cells, or save the table as CSV.",
        source=source,
    )
    try:
        done = subprocess.run(command, input=part.data, capture_output=True, timeout=WORKBOOK_SECONDS)
    except subprocess.TimeoutExpired:
        raise too_large from None
    if done.returncode == workbook_process.TOO_LARGE or re.search(
        rb"memory alloc|MemoryError|Cell limit", done.stderr
    ):
        raise too_large
    if done.returncode:
        raise InputError(
            f"The file is not a workbook that can be read: it may be damaged or have a password. {SAVE_AS}",
            source=source,
        )
    sheets = json.loads(done.stdout)
    limits.check_count(len(sheets), limits.MAX_PARTS, "sheets", source)
    return [
        Sheet(f"{part.name} {name}".strip(), source, grid=[[_tidy(cell) for cell in row] for row in rows])
        for name, rows in sheets
    ]
