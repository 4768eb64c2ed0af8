"""Opens archives and compressed files, within one budget of bytes."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from scoring.errors import InputError
from scoring.inputs import limits

COMPRESSED: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ\x00": lzma.open,
    **{b"BZh%d1AY" % level: bz2.open for level in range(1, 10)},
}
ZIP = (b"PK\x03\x04", b"PK\x05\x06")
OLD_OFFICE = b"\xd0\xcf\x11\xe0"
DAMAGE = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    OSError,
    OverflowError,
    RuntimeError,  # a password, or an unknown method of compression
    ValueError,
)


@dataclass(frozen=True, eq=False)
class Part:
    """A file that is not packed any further."""

    name: str
    """Its path inside the archive; empty if there is no archive."""
    data: bytes
    is_workbook: bool = False


def unpack(data: bytes, name: str) -> list[Part]:
    limits.check_size(len(data), name)
    try:
        return list(_Unpacker(name).parts(data, "", 0))
    except InputError:
        raise
    except DAMAGE as error:
        raise InputError(
            "The file cannot be unpacked: it is damaged, incomplete or protected by a password.", source=name
        ) from error


class _Unpacker:
    def __init__(self, source: str) -> None:
        self.source = source
        self.size = 0
        self.files = 0

    def parts(self, data: bytes, name: str, depth: int) -> Iterator[Part]:
        limits.check_count(depth, limits.MAX_NESTING, "layers of packing", self.source)
        opener = next((opener for magic, opener in COMPRESSED.items() if data.startswith(magic)), None)
        if opener:
            with opener(io.BytesIO(data)) as stream:
                yield from self.parts(self._read(stream), name, depth + 1)
        elif data.startswith(ZIP):
            yield from self._zip(data, name, depth)
        elif data[257:263] in (b"ustar\0", b"ustar ") and b"\0" in data[:257]:
            self.size = max(0, self.size - len(data))  # its members are counted instead
            with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as archive:
                for member in archive:
                    self._count(1)
                    if member.isfile() and not _is_litter(member.name):
                        yield from self.parts(self._read(archive.extractfile(member)), member.name, depth + 1)
        else:
            yield Part(name, data, is_workbook=data.startswith(OLD_OFFICE))

    def _zip(self, data: bytes, name: str, depth: int) -> Iterator[Part]:
        self._count(data.count(b"PK\x01\x02"))  # before zipfile makes an object for each entry
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = [member for member in archive.infolist() if not member.filename.endswith("/")]
            limits.check_size(self.size + sum(member.file_size for member in members), self.source)
            names = {member.filename for member in members}
            is_workbook = bool(names & {"xl/workbook.xml", "xl/workbook.bin"}) or (
                {"mimetype", "content.xml"} <= names
            )
            for member in members:
                with archive.open(member) as stream:
                    content = self._read(stream)  # for a workbook too: its declared sizes may be false
                if not is_workbook and not _is_litter(member.filename):
                    yield from self.parts(content, member.filename, depth + 1)
        if is_workbook:
            yield Part(name, data, is_workbook=True)

    def _read(self, stream: Any) -> bytes:
        content = stream.read(limits.MAX_BYTES - self.size + 1)
        self.size += len(content)
        limits.check_size(self.size, self.source)
        return content

    def _count(self, files: int) -> None:
        self.files += files
        limits.check_count(self.files, limits.MAX_PARTS, "packed files", self.source)


def _is_litter(name: str) -> bool:
    """What macOS adds to an archive."""
    return PurePosixPath(name).name.startswith(("._", ".DS_Store"))
