"""Many stored files at once. A folder is used directly, and synced once rather than for each file."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from io import FileIO
from itertools import islice
from pathlib import Path
from typing import TypeVar

from django.core.files.storage import FileSystemStorage, default_storage

from challenge import storage

FILES_AT_ONCE = 4
T = TypeVar("T")


def load_all(hashes: Sequence[str]) -> Iterator[bytes | None]:
    """None for a file that is lost or damaged."""
    if not (folder := _folder()):
        return _side_by_side(_load, hashes)
    # `_load` also finds a file that was set aside a moment ago.
    return (_whole_file(folder, file_hash) or _load(file_hash) for file_hash in hashes)


def store_all(hashes: Sequence[str], content: Callable[[str], bytes]) -> Iterator[str]:
    """Yields each hash in turn. They are safely stored only when the iterator has ended."""
    if not (folder := _folder()):
        yield from _side_by_side(lambda file_hash: storage.store(content(file_hash)), hashes)
        return
    for inner in {_path(folder, file_hash).rpartition("/")[0] for file_hash in hashes}:
        Path(inner).mkdir(parents=True, exist_ok=True)
    for file_hash in hashes:
        # A whole file may be in use, by a site that is changing its database. No row names a torn one.
        if _whole_file(folder, file_hash) is None:
            with open(_path(folder, file_hash), "wb", opener=partial(os.open, mode=0o600)) as file:
                file.write(content(file_hash))
        yield file_hash
    os.sync()


def _folder() -> str:
    return str(default_storage.location) if isinstance(default_storage, FileSystemStorage) else ""


def _path(folder: str, file_hash: str) -> str:
    return f"{folder}/{storage.name_of(file_hash)}"


def _whole_file(folder: str, file_hash: str) -> bytes | None:
    try:
        with FileIO(_path(folder, file_hash)) as file:
            data = file.readall()
    except FileNotFoundError:
        return None
    return data if storage.digest(data) == file_hash else None


def _load(file_hash: str) -> bytes | None:
    try:
        return storage.load(file_hash)
    except (FileNotFoundError, storage.DamagedFileError):
        return None


def _side_by_side(action: Callable[[str], T], hashes: Sequence[str]) -> Iterator[T]:
    """A few at a time, because an S3 server mostly keeps us waiting; no more, to bound memory."""
    with ThreadPoolExecutor(FILES_AT_ONCE) as pool:
        tasks = (pool.submit(action, file_hash) for file_hash in hashes)
        started = deque(islice(tasks, FILES_AT_ONCE))
        while started:
            result = started.popleft().result()
            started.extend(islice(tasks, 1))
            yield result
