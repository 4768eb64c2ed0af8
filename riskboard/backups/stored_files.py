"""Many stored files at once: in turn in a folder, and side by side on S3."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

from django.core.files.storage import default_storage

from challenge import storage

FILES_AT_ONCE = 4
T = TypeVar("T")


def load_all(hashes: Sequence[str]) -> Iterator[bytes | None]:
    """None for a file that is lost or damaged."""
    if isinstance(default_storage, storage.SyncedFolder):
        return map(storage.load_if_whole, hashes)
    return _side_by_side(storage.load_if_whole, hashes)


def store_all(hashes: Sequence[str], content: Callable[[str], bytes]) -> Iterator[str]:
    """Yields each hash in turn. They are safely stored only when the iterator has ended."""
    if isinstance(default_storage, storage.SyncedFolder):
        return default_storage.store_all(hashes, content)
    return _side_by_side(lambda file_hash: storage.store(content(file_hash)), hashes)


def _side_by_side(action: Callable[[str], T], hashes: Sequence[str]) -> Iterator[T]:
    """A few at a time, because an S3 server mostly keeps us waiting; no more, to bound memory."""
    with ThreadPoolExecutor(FILES_AT_ONCE) as pool:
        tasks = (pool.submit(action, file_hash) for file_hash in hashes)
        started = deque(islice(tasks, FILES_AT_ONCE))
        while started:
            result = started.popleft().result()
            started.extend(islice(tasks, 1))
            yield result
