"""Loops over the UTF-8 bytes of a table. A cell is `data[start:end]`, so none needs a Python string."""

import numpy as np

from scoring.data import Flags, Floats
from scoring.inputs.spans import COMMA, EMPTY, OTHER, POINT, WHOLE, WORD, Bytes, Offsets, Places
from scoring.kernels.lanes import kernel

_NEWLINE, _SPACE, _QUOTE, _PLUS, _MINUS, _POINT, _COMMA, _ZERO, _NINE = b'\n "+-.,09'
_IS_BLANK = np.array([byte < 128 and chr(byte).isspace() for byte in range(256)])
_STARTS_WORD = np.array([bytes([byte]).isalpha() and byte not in b"iI" for byte in range(256)])
"""An i may be that of "inf"."""
_EXACT_DIGITS = 15
"""So many fit a double, as does their power of ten, and one division then rounds as `float` does."""
_POWERS = np.array([float(10**digits) for digits in range(_EXACT_DIGITS + 1)])


@kernel
def split_rows(
    data: Bytes, separator: tuple[int, ...], starts: Offsets, ends: Offsets, row_ends: Offsets
) -> tuple[int, int, int]:
    """Fill in each cell's bounds, without quotes and blanks, and the count of cells after each row.

    The rules are those of Python's `csv` with `skipinitialspace`. `data` ends with a line break, and its
    quoted cells are rewritten in place. Returns the number of rows, and the row and the byte at which a
    quotation mark is first out of place, or -1.
    """
    at = cells = rows = 0
    bad_row = bad_byte = -1
    last = len(data) - 1
    while at < last:
        goes_on = data[at] != _NEWLINE  # An empty line has no cell.
        at += not goes_on
        while goes_on:
            while data[at] == _SPACE:
                at += 1
            start = at
            is_quoted = data[at] == _QUOTE
            if is_quoted:
                end, at, is_closed = _unquote(data, at)
            rest = at
            while data[at] != _NEWLINE and not (data[at] == separator[0] and _holds(data, at, separator)):
                at += 1
            if is_quoted:
                if bad_row < 0 and (at > rest or not is_closed):
                    bad_row, bad_byte = rows, rest
                for place in range(rest, at):
                    data[end] = data[place]
                    end += 1
            else:
                end = at
            while start < end and _IS_BLANK[data[start]]:
                start += 1
            while start < end and _IS_BLANK[data[end - 1]]:
                end -= 1
            starts[cells], ends[cells] = start, end
            cells += 1
            goes_on = data[at] != _NEWLINE
            at += len(separator) if goes_on else 1
        row_ends[rows] = cells
        rows += 1
    return rows, bad_row, bad_byte


@kernel
def _holds(data: Bytes, at: int, separator: tuple[int, ...]) -> bool:
    same = 0
    while same < len(separator) and data[at + same] == separator[same]:
        same += 1
    return same == len(separator)


@kernel
def _unquote(data: Bytes, at: int) -> tuple[int, int, bool]:
    """Move the text back over its opening mark. Returns its end, where to read on, and if it was closed."""
    end = at
    at += 1
    while at < len(data) - 1:
        if data[at] == _QUOTE:
            at += 1
            if data[at] != _QUOTE:
                return end, at, True
        data[end] = data[at]
        end += 1
        at += 1
    return end, at, False


@kernel
def read_decimals(data: Bytes, starts: Offsets, ends: Offsets, values: Floats, kinds: Bytes) -> None:
    """Fill in each cell's kind, and its value if it is a short number with at most one mark; else NaN."""
    for cell in range(len(starts)):
        start, end = np.int64(starts[cell]), np.int64(ends[cell])
        values[cell] = np.nan
        if start == end or _STARTS_WORD[data[start]]:
            kinds[cell] = EMPTY if start == end else WORD
            continue
        is_negative = data[start] == _MINUS
        kind, whole, digits, decimals = WHOLE, 0, 0, 0
        for at in range(start + (is_negative | (data[start] == _PLUS)), end):
            byte = data[at]
            if _ZERO <= byte <= _NINE:
                whole = 10 * whole + byte - _ZERO
                digits += 1
                decimals += kind != WHOLE
            elif kind == WHOLE and (byte == _POINT) | (byte == _COMMA):
                kind = POINT if byte == _POINT else COMMA
            else:
                digits = 0
                break
        if 0 < digits <= _EXACT_DIGITS:
            values[cell] = (1 - 2 * is_negative) * (whole / _POWERS[decimals])
        else:
            kind = OTHER
        kinds[cell] = kind


@kernel
def join(data: Bytes, starts: Offsets, ends: Offsets, joined: Bytes) -> None:
    """Copy the cells into zeroed memory, with a NUL after each."""
    at = 0
    for cell in range(len(starts)):
        for place in range(starts[cell], ends[cell]):
            joined[at] = data[place]
            at += 1
        at += 1


Cells = tuple[Bytes, Offsets, Offsets]


@kernel
def look_up(
    wanted: Cells, known: Cells, slots: Places, initials: Flags, seed: int, add: bool, places: Places
) -> None:
    """Fill in each wanted cell's place among the known, or -1. `slots` is a hash table of those places.

    To fill it, look the known cells themselves up, with `add`: the first of equal cells stands for all.
    `initials` marks their first bytes, which spares a search for ids among numbers most of its work.
    """
    data, starts, ends = wanted
    known_data, known_starts, known_ends = known
    mask = len(slots) - 1
    for cell in range(len(starts)):
        start, end = np.int64(starts[cell]), np.int64(ends[cell])
        initial = data[start] if start < end else 0
        if add:
            initials[initial] = True
        elif not initials[initial]:
            places[cell] = -1
            continue
        code = seed
        for place in range(start, end):
            code = (code ^ data[place]) * 0x2545F4914F6CDD1D
        slot = (code >> 32) & mask
        while slots[slot] >= 0:
            other, at = np.int64(known_starts[slots[slot]]), start
            if known_ends[slots[slot]] - other == end - start:
                while at < end and data[at] == known_data[other + at - start]:
                    at += 1
                if at == end:
                    break
            slot = (slot + 1) & mask
        if add and slots[slot] < 0:
            slots[slot] = cell
        places[cell] = slots[slot]
