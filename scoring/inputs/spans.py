"""Cells as stretches of one block of bytes. Strings are made only for the cells that are asked for."""

import secrets
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import accumulate
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from scoring.data import Flags, Floats, Texts

Bytes = NDArray[np.uint8]
Offsets = NDArray[np.uint32]
Places = NDArray[np.int32]

EMPTY, WHOLE, POINT, COMMA, WORD, OTHER = range(6)
"""Kinds of cell: three of short, plain numbers, by their mark; what cannot be a number; and the rest."""
_SEED = secrets.randbits(63)
"""So that no file can be made whose cells all collide in a hash table."""


@cache
def loops() -> Any:
    """Numba is slow to load, so that waits until a file is read."""
    from scoring.kernels import text

    return text


@dataclass(frozen=True, eq=False)
class Spans:
    """An array of cells, of any shape. Indexing must leave at least one axis."""

    data: Bytes
    starts: Offsets
    ends: Offsets

    @classmethod
    def of(cls, cells: Texts | Sequence[str]) -> Self:
        texts = np.asarray(cells, dtype=object)
        pieces = texts.ravel().tolist()
        if (joined := "".join(pieces)).isascii():
            data = bytearray(joined, "ascii")
        else:
            pieces = [piece.encode(errors="surrogatepass") for piece in pieces]
            data = bytearray().join(pieces)
        edges = np.fromiter(accumulate(map(len, pieces), initial=0), np.uint32, texts.size + 1)
        spans = cls(np.frombuffer(data, np.uint8), edges[:-1], edges[1:]).reshape(*texts.shape)
        vars(spans)["texts"] = texts
        return spans

    @classmethod
    def split(cls, joined: str) -> Self:
        """The reverse of `joined`."""
        data = np.frombuffer(bytearray(joined, "utf-8", "surrogatepass"), np.uint8)
        ends = np.flatnonzero(data == 0)
        return cls(data, np.append(0, ends + 1)[:-1].astype(np.uint32), ends.astype(np.uint32))

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, which: Any) -> Self:
        """What has been worked out for these cells carries over."""
        part = type(self)(self.data, self.starts[which], self.ends[which])
        if "texts" in vars(self):
            vars(part)["texts"] = self.texts[which]
        if "decimals" in vars(self):
            vars(part)["decimals"] = tuple(each[which] for each in self.decimals)
        return part

    def __iter__(self) -> Iterator[str]:
        """In growing blocks, as most questions about all cells are settled by the first few."""
        start = 0
        while start < len(self):
            yield from self[start : 4 * start + 16].texts.ravel().tolist()
            start = 4 * start + 16

    def reshape(self, *shape: int) -> Self:
        return type(self)(self.data, self.starts.reshape(shape), self.ends.reshape(shape))

    @property
    def flat(self) -> tuple[Bytes, Offsets, Offsets]:
        return self.data, self.starts.ravel(), self.ends.ravel()

    @property
    def sizes(self) -> Offsets:
        """In bytes."""
        return self.ends - self.starts

    @property
    def filled(self) -> Flags:
        return self.ends > self.starts

    def joined(self) -> str:
        """With a NUL after each cell. The reader leaves none inside a cell."""
        joined = np.zeros(int(self.sizes.sum()) + self.starts.size, np.uint8)
        loops().join(*self.flat, joined)
        return str(joined.data, "utf-8", "surrogatepass")

    @cached_property
    def texts(self) -> Texts:
        return np.fromiter(self.joined().split("\0"), object, self.starts.size).reshape(self.starts.shape)

    @cached_property
    def decimals(self) -> tuple[Floats, Bytes]:
        """The values of short, plain numbers, whose mark is taken for a decimal one; and each cell's kind."""
        values, kinds = np.empty(self.starts.shape), np.empty(self.starts.shape, np.uint8)
        loops().read_decimals(*self.flat, values.ravel(), kinds.ravel())
        return values, kinds

    @cached_property
    def distinct(self) -> tuple[Self, Places]:
        """A column's different cells in order of appearance, and each cell's place among them."""
        first = self._first_equal()
        is_first = first == np.arange(len(self))
        return self[is_first], (is_first.cumsum(dtype=np.int32) - 1)[first]

    def each(self, meaning: Callable[[str], Any], dtype: type) -> NDArray[Any]:
        """What each cell of a column means. That is worked out once for each spelling."""
        spellings, places = self.distinct
        return np.fromiter(map(meaning, spellings.texts), dtype)[places]

    def _first_equal(self) -> Places:
        return Index(self).first


class Strings(Spans):
    """Cells that came from no file. They load no compiled loop, so a saved model predicts without Numba."""

    def joined(self) -> str:
        return "\0".join([*self.texts.flat, ""])

    @cached_property
    def decimals(self) -> tuple[Floats, Bytes]:
        return np.full(self.starts.shape, np.nan), np.where(self.filled, OTHER, EMPTY).astype(np.uint8)

    def _first_equal(self) -> Places:
        first: dict[str, int] = {}
        return np.fromiter(map(first.setdefault, self.texts, range(len(self))), np.int32)


class Index:
    """Finds cells among some known ones, as a dictionary would."""

    def __init__(self, known: Spans) -> None:
        self._known = known.flat
        self._slots = np.full(2 << len(known).bit_length(), -1, np.int32)
        self._initials = np.zeros(256, bool)
        self.first = self._look_up(known, add=True)
        """For each known cell, the place of the first that equals it."""

    def places(self, cells: Spans) -> Places:
        """-1 for a cell that is not known."""
        return self._look_up(cells, add=False)

    def holds_any(self, cells: Spans) -> bool:
        return bool((self.places(cells) >= 0).any())

    def _look_up(self, cells: Spans, *, add: bool) -> Places:
        places = np.empty(cells.starts.shape, np.int32)
        loops().look_up(cells.flat, self._known, self._slots, self._initials, _SEED, add, places.ravel())
        return places
