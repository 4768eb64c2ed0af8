"""Every stored file, under the SHA-256 of its bytes. None of them has a URL."""

import hashlib
import os
import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from django.core.files.base import ContentFile, File
from django.core.files.storage import FileSystemStorage, default_storage

ASIDE = "discarded"
PIECE_BYTES = 2**18
_PLAIN_NAME = re.compile("[0-9a-f]{2}/[0-9a-f]{64}")


class DamagedFileError(OSError):
    """A stored file no longer has its hash."""


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def name_of(file_hash: str) -> str:
    return f"{file_hash[:2]}/{file_hash}"


def names_a_file(column: str) -> bool:
    """Whether a database column of this name holds the hashes of stored files."""
    return column.endswith("_hash") and column != "settings_hash"


def store(data: bytes) -> str:
    """Return the file's hash once it is safely on disk."""
    file_hash = digest(data)
    default_storage.save(name_of(file_hash), ContentFile(data))
    return file_hash


def load(file_hash: str) -> bytes:
    with _open(file_hash) as file:
        data = file.read()
    _check(file_hash, digest(data))
    return data


def load_if_whole(file_hash: str) -> bytes | None:
    try:
        return load(file_hash)
    except (FileNotFoundError, DamagedFileError):
        return None


def _check(file_hash: str, found: str) -> None:
    if found != file_hash:
        raise DamagedFileError(f"The stored file {file_hash} is damaged.")


def opened(file_hash: str) -> "File[bytes]":
    """For reading in parts. Nothing checks the hash."""
    file = _open(file_hash)
    if file.seekable():
        return file
    with file:  # It comes from S3.
        return ContentFile(file.read())


def _open(file_hash: str) -> "File[bytes]":
    try:
        return default_storage.open(name_of(file_hash))
    except FileNotFoundError:
        if not default_storage.exists(f"{ASIDE}/{file_hash}"):
            raise
        return default_storage.open(f"{ASIDE}/{file_hash}")


def stream(file_hash: str) -> tuple[int, Iterator[bytes]]:
    """A file's size and its pieces. The last comes only if the hash is right, so damage is never whole."""
    file = _open(file_hash)

    def pieces() -> Iterator[bytes]:
        with file:
            seen = hashlib.sha256(held := file.read(PIECE_BYTES))
            while piece := file.read(PIECE_BYTES):
                yield held
                seen.update(held := piece)
        _check(file_hash, seen.hexdigest())
        yield held

    size, rest = file.size, pieces()
    return size, chain([next(rest)], rest)  # Trouble with a small file shows before a response has begun.


def set_aside(file_hash: str) -> None:
    """Move a file to where `load` still finds it and `store` never writes. It may be absent."""
    with suppress(FileNotFoundError):
        with default_storage.open(name_of(file_hash)) as file:
            default_storage.save(f"{ASIDE}/{file_hash}", ContentFile(file.read()))
        default_storage.delete(name_of(file_hash))


def set_aside_before(moment: datetime) -> list[str]:
    try:
        hashes = [name for name in default_storage.listdir(ASIDE)[1] if not name.startswith(".")]
    except FileNotFoundError:
        return []
    return [each for each in hashes if default_storage.get_modified_time(f"{ASIDE}/{each}") < moment]


def remove_set_aside(file_hash: str) -> None:
    default_storage.delete(f"{ASIDE}/{file_hash}")


class SyncedFolder(FileSystemStorage):
    """A folder in which a file appears whole, and survives a power cut, or not at all."""

    def path(self, name: str) -> str:
        """Django's search for a way out of the folder takes longer than reading a small file."""
        return f"{self.location}/{name}" if _PLAIN_NAME.fullmatch(name) else super().path(name)

    def get_available_name(self, name: str, max_length: int | None = None) -> str:
        return name

    def _save(self, name: str, content: Any) -> str:
        path = Path(self.path(name))
        if not path.parent.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            sync_folder(path.parent.parent.parent)
            sync_folder(path.parent.parent)
        handle, draft = tempfile.mkstemp(dir=path.parent, prefix=".")
        try:
            with os.fdopen(handle, "wb") as file:
                file.writelines(content.chunks())
                file.flush()
                os.fsync(file.fileno())
            Path(draft).replace(path)
        finally:
            Path(draft).unlink(missing_ok=True)
        sync_folder(path.parent)
        return name

    def store_all(self, hashes: Sequence[str], content: Callable[[str], bytes]) -> Iterator[str]:
        """Write in place and sync once, at the end: for files that no row names until then."""
        for inner in {name_of(file_hash).rpartition("/")[0] for file_hash in hashes}:
            Path(self.path(inner)).mkdir(parents=True, exist_ok=True)
        for file_hash in hashes:
            path = self.path(name_of(file_hash))
            # A whole file may be in use, by a site that is changing its database. No row names a torn one.
            if not os.access(path, os.F_OK) or load_if_whole(file_hash) is None:  # Set aside is not enough.
                with open(path, "wb", opener=partial(os.open, mode=0o600)) as file:
                    file.write(content(file_hash))
            yield file_hash
        os.sync()


def sync_folder(folder: Path) -> None:
    handle = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(handle)
    finally:
        os.close(handle)
