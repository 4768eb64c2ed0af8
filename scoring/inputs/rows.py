"""A sheet's rows of cells, empty ones too, so that they can be numbered."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from scoring.data import Ints
from scoring.errors import InputError
from scoring.inputs.spans import Spans, loops

LONGEST_CELL = 131_072
_WIDE_SPACES = [letter for letter in map(chr, range(128, 0x3001)) if letter.isspace()]


@dataclass(frozen=True, eq=False)
class Rows:
    cells: Spans
    """All in one line, without surrounding spaces."""
    edges: Ints
    """Row `n`, counted from 0, has the cells from `edges[n]` to `edges[n + 1]`."""
    bad_quote: tuple[int, int] | None = None
    long_cell: tuple[int, int] | None = None
    """Of the first such fault: how many rows come before it, and its line in the file."""

    def __len__(self) -> int:
        return len(self.edges) - 1

    def lists(self, places: Ints) -> Iterator[list[str]]:
        """The rows at these places. Their strings are made a few rows at a time."""
        done = 0
        while len(block := places[done : done + 64]):
            sizes = self.edges[block + 1] - self.edges[block]
            block = block[: 1 + sizes.cumsum().searchsorted(100_000)]
            starts, sizes = self.edges[block], sizes[: len(block)]
            ends = sizes.cumsum()
            texts = self.cells[np.arange(ends[-1]) + (starts + sizes - ends).repeat(sizes)].texts.tolist()
            yield from map(texts.__getitem__, map(slice, (ends - sizes).tolist(), ends.tolist()))
            done += len(block)

    def require_sound(self, count: int, source: str, *, strict: bool = True) -> None:
        """Refuse a fault in the first `count` rows. Unless `strict`, a stray quotation mark is text."""
        faults = filter(None, [self.long_cell, self.bad_quote if strict else None])
        if lines := [line for row, line in faults if row < count]:
            raise InputError(
                f"Row {min(lines)} cannot be read: a quotation mark in or above it is out of place "
                f"or never closed, or a cell is longer than {LONGEST_CELL:,} characters.",
                source=source,
            )


def grid_rows(grid: Collection[list[str]]) -> Rows:
    cells = Spans.of(list(map(str.strip, chain.from_iterable(grid))))
    return Rows(cells, np.cumsum([0, *map(len, grid)]))


def text_rows(text: str, separator: str, most_rows: int, most_gaps: int) -> Rows:
    """The counts of lines and of gaps between cells must not be too low: they size the arrays."""
    data = bytearray(text, "utf-8", "surrogatepass")
    data += b"\n"
    buffer = np.frombuffer(data, np.uint8)
    starts, ends = np.empty((2, most_rows + most_gaps), np.uint32)
    row_ends = np.empty(most_rows, np.uint32)
    count, bad_row, bad_byte = loops().split_rows(buffer, tuple(separator.encode()), starts, ends, row_ends)
    edges = np.append(0, row_ends[:count])
    cells = Spans(buffer, starts[: edges[-1]], ends[: edges[-1]])

    def line_at(byte: int) -> int:
        return text.encode(errors="surrogatepass")[:-1].count(b"\n", 0, byte) + 1

    long_cell = None
    for place in np.flatnonzero(cells.sizes > LONGEST_CELL) if len(text) > LONGEST_CELL else ():
        if len(cell := cells[[place]].texts[0]) > LONGEST_CELL:
            row = int(np.searchsorted(edges, place, "right")) - 1
            long_cell = row, line_at(int(starts[place])) + cell.count("\n", 0, LONGEST_CELL)
            break
    if not text.isascii() and any(space in text for space in _WIDE_SPACES):
        cells = Spans.of(list(map(str.strip, cells.texts)))
    return Rows(cells, edges, (bad_row, line_at(bad_byte)) if bad_row >= 0 else None, long_cell)
