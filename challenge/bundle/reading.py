"""Reading a bundle into memory. Only the files that its manifest names are opened, and none is written."""

import io
import stat
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Protocol

from baselines.model_file import ModelFile, read_model_file, read_toml
from challenge.bundle.manifest import BaselineEntry, Manifest, inside
from challenge.models.challenge import MAX_TEXT
from scoring.errors import InputError, TooLargeError
from scoring.settings import checked

MANIFEST = "challenge.toml"
MB = 1_000_000
MAX_FILE = 100 * MB
MAX_TOTAL = 400 * MB
MAX_ENTRIES = 5000
MAX_SHRINKAGE = 200
"""Tables pack to a tenth or a fiftieth of their size; zip bombs, to a thousandth."""
ANY_SHRINKAGE_UP_TO = 10 * MB
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError, OverflowError)


@dataclass(frozen=True)
class Bundle:
    manifest: Manifest
    files: Mapping[str, bytes]

    def text(self, path: str) -> str:
        try:
            text = self.files[path].decode("utf-8-sig")
        except UnicodeDecodeError as error:
            raise InputError("This is not UTF-8 text. Save it as UTF-8.", source=path) from error
        if len(text) > MAX_TEXT or "\0" in text:
            raise InputError(f"This must be plain text of at most {MAX_TEXT:,} characters.", source=path)
        return text

    def model_of(self, entry: BaselineEntry) -> ModelFile:
        return entry.model or read_model_file(self.files[str(entry.file)], str(entry.file))


class Source(Protocol):
    def size(self, path: str) -> int:
        """Raises InputError if there is no such file, or it may not be read."""

    def read(self, path: str) -> bytes: ...


def read_bundle(path: Path) -> Bundle:
    """Read a folder, the manifest in it, or a zip."""
    if path.is_dir() or path.name == MANIFEST:
        return _read(_Folder(path if path.is_dir() else path.parent))
    _limit(path.stat().st_size, MAX_TOTAL, path.name)
    return read_zip(path.read_bytes(), path.name)


def read_zip(data: bytes, name: str) -> Bundle:
    _limit(len(data), MAX_TOTAL, name)
    return _read(_Zip(data, name))


def located(error: InputError) -> list[str]:
    """An error's problems, each with its file's name, for a list that spans files."""
    return [f"{error.source}: {problem}" if error.source else problem for problem in error.problems]


def _read(source: Source) -> Bundle:
    _limit(source.size(MANIFEST), MAX_FILE, MANIFEST)
    manifest = checked(Manifest, read_toml(source.read(MANIFEST), MANIFEST), source=MANIFEST)
    problems, sizes = list(manifest.contradictions()), {}
    for key, path in manifest.paths():
        try:
            sizes[path] = source.size(path)
        except TooLargeError:
            raise
        except InputError as error:
            problems.append(f"{key}: {error}")
    if problems:
        raise InputError(*problems, source=MANIFEST)
    for path, size in sizes.items():
        _limit(size, MAX_FILE, path)
    _limit(sum(sizes.values()), MAX_TOTAL, "The bundle")
    return Bundle(manifest, {path: source.read(path) for path in sizes})


def _limit(size: int, limit: int, name: str) -> None:
    if size > limit:
        raise TooLargeError(f"{name} is larger than the limit of {limit // MB} MB.")


class _Folder:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()

    def size(self, path: str) -> int:
        place = self.folder
        for part in PurePosixPath(path).parts:
            place = place / part
            try:
                status = place.lstat()
            except OSError as error:
                raise InputError(f"The bundle has no file {path}.") from error
            if stat.S_ISLNK(status.st_mode):
                raise InputError(f"{path} is reached by a link. Put the file itself in the bundle.")
        if not stat.S_ISREG(status.st_mode):
            raise InputError(f"{path} is not an ordinary file.")
        return status.st_size

    def read(self, path: str) -> bytes:
        return (self.folder / path).read_bytes()


class _Zip:
    def __init__(self, data: bytes, name: str) -> None:
        # Counted on the bytes, as listing millions of entries would itself take minutes.
        if data.count(b"PK\x01\x02") > MAX_ENTRIES:
            raise TooLargeError(f"This holds more than the limit of {MAX_ENTRIES:,} files.", source=name)
        try:
            self.zip = zipfile.ZipFile(io.BytesIO(data))
        except _DAMAGE as error:
            raise InputError("This is neither a folder nor a sound zip file.", source=name) from error
        self.entries: dict[str, zipfile.ZipInfo] = {}
        for entry in self.zip.infolist():
            if entry.filename.endswith(("/", "\\")):
                continue
            try:
                path = inside(entry.filename)
            except ValueError as error:
                raise InputError(f"A file's name is unsafe: {error}.", source=name) from error
            if self.entries.setdefault(path, entry) is not entry:
                raise InputError(f"{path} is in it twice.", source=name)
        # Zipping a folder puts everything one level down.
        found = [path for path in self.entries if path.partition("/")[2] == MANIFEST]
        self.root = (
            found[0].removesuffix(MANIFEST) if len(found) == 1 and MANIFEST not in self.entries else ""
        )

    def size(self, path: str) -> int:
        entry = self.entries.get(self.root + path)
        if entry is None:
            raise InputError(f"The bundle has no file {path}.")
        if stat.S_ISLNK(entry.external_attr >> 16):
            raise InputError(f"{path} is reached by a link. Put the file itself in the bundle.")
        if entry.flag_bits & 1 or entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(f"{path} is encrypted, or packed in an unusual way. Make an ordinary zip.")
        if entry.file_size > max(ANY_SHRINKAGE_UP_TO, MAX_SHRINKAGE * entry.compress_size):
            raise TooLargeError(f"{path} unpacks to more than {MAX_SHRINKAGE} times its packed size.")
        return entry.file_size

    def read(self, path: str) -> bytes:
        entry = self.entries[self.root + path]
        try:
            with self.zip.open(entry) as file:
                return file.read(entry.file_size + 1)  # A bound, in case the stated size is false.
        except _DAMAGE as error:
            raise InputError("This file is damaged in the zip.", source=path) from error
