"""Results as a zip of small pieces, so that a page reads only what it shows.

results.json grows with the square of the number of models, and holds every model's curves.
"""

import json
import weakref
import zipfile
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from itertools import chain
from typing import IO, Any

from reporting.results_file import results_json
from reporting.zipping import zipped
from scoring.undefined import Result

OUTLINE = "outline"
PIECE_BYTES = 200_000
SHORT_BYTES = 160
"""A longer value of a model, such as a curve or a write-up, is left out of the outline."""
PIECES_KEPT = 48

Shelf = list[tuple[int, str]]
"""A list that is stored in pieces: where each piece ends, and its name."""
Read = Callable[[str], Any]


def in_pieces(results: Result) -> bytes:
    members: dict[str, bytes] = {}

    def shelve(items: Sequence[bytes]) -> Shelf:
        shelf, start, size = [], 0, 0
        for end, item in enumerate(items, 1):
            size += len(item)
            if size >= PIECE_BYTES or end == len(items):
                shelf.append((end, name := str(len(members))))
                members[name] = b"[%b]" % b",".join(items[start:end])
                start, size = end, 0
        return shelf

    def cut_models(models: list[Result]) -> Result:
        long: dict[str, list[bytes]] = {}
        outlines = []
        for model in models:
            short, places = {}, {}
            for key, value in model.items():
                if len(encoded := results_json(value)) <= SHORT_BYTES:
                    short[key] = value
                else:
                    places[key] = len(long.setdefault(key, []))
                    long[key].append(encoded)
            outlines.append((short, places))
        return {"outlines": outlines, "long": {key: shelve(values) for key, values in long.items()}}

    outline = _change_bulk(results, cut_models, lambda rows: shelve(list(map(results_json, rows))))
    return zipped({OUTLINE: results_json(outline), **members}, level=1)


def open_pieces(file: IO[bytes]) -> Result:
    """Results that read `file` as they are looked into. Any thread may do so. It closes when they go."""
    archive = zipfile.ZipFile(file)
    weakref.finalize(archive, file.close)

    @lru_cache(maxsize=PIECES_KEPT)
    def read(name: str) -> Any:
        return json.loads(archive.read(name))

    def join_models(cut: Result) -> list[_Model]:
        long = {key: _Shelved(read, shelf) for key, shelf in cut["long"].items()}
        return [_Model(short, places, long) for short, places in cut["outlines"]]

    return _change_bulk(json.loads(archive.read(OUTLINE)), join_models, partial(_Shelved, read))


def _change_bulk(found: Result, models: Callable[[Any], Any], matrix: Callable[[Any], Any]) -> Result:
    """A copy in which the list of models and every matrix have gone through these functions."""
    changed = {key: matrix(found[key]) for key in ("rank_shares", "agreement") if found.get(key)}
    changed["models"] = models(found["models"])
    if pairs := found["pairs"]:
        changed["pairs"] = {key: matrix(rows) for key, rows in pairs.items()}
    if heat_map := found.get("heat_map"):
        changed["heat_map"] = heat_map | {"percentiles": matrix(heat_map["percentiles"])}
    if further := found.get("further"):
        changed["further"] = [_change_bulk(other, models, matrix) for other in further]
    return found | changed


class _Shelved(Sequence[Any]):
    def __init__(self, read: Read, shelf: Shelf) -> None:
        self._read = read
        self._starts = [0, *(end for end, _ in shelf)]
        self._names = [name for _, name in shelf]

    def __len__(self) -> int:
        return self._starts[-1]

    def __getitem__(self, at: Any) -> Any:
        at = range(len(self))[at]
        piece = bisect_right(self._starts, at) - 1
        return self._read(self._names[piece])[at - self._starts[piece]]

    def __iter__(self) -> Iterator[Any]:
        return chain.from_iterable(map(self._read, self._names))


class _Model(Mapping[str, Any]):
    def __init__(self, short: Result, places: dict[str, int], long: dict[str, _Shelved]) -> None:
        self._short, self._places, self._long = short, places, long

    def __len__(self) -> int:
        return len(self._short) + len(self._places)

    def __getitem__(self, key: str) -> Any:
        return self._long[key][self._places[key]] if key in self._places else self._short[key]

    def __iter__(self) -> Iterator[str]:
        return chain(self._short, self._places)
