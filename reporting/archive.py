"""The organiser's archive, from which every number of a report can be computed again."""

import json
import math
import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import IO, Any

from reporting.inputs import File, ReportInputs
from reporting.public import public_form
from reporting.results import build_results
from reporting.results_file import ADDED_IN, read_results, results_json, takes_rows_for_patients
from reporting.zipping import zipped
from scoring.errors import InputError, TooLargeError
from scoring.progress import Progress, silent
from scoring.settings import checked
from scoring.undefined import Result

MAX_UNPACKED = 2 * 2**30
MAX_JSON = 2**30
"""The results of 2,000 models take a quarter of this."""
MAX_MEMBERS = 20_000
TOLERANCE = 1e-9
"""Relative: another processor may add in another order."""
MANIFEST, RESULTS, PUBLIC_RESULTS = "manifest.json", "results.json", "public-results.json"
README = """\
This archive holds patients' outcomes. Share it only with those who may see them.

manifest.json        The settings, seeds and entries
inputs/              The files, exactly as they were given
results.json         The organiser's exact results
public-results.json  The same in their public form

To compute every number again and compare: riskboard verify ARCHIVE
"""
_ABSENT = object()


@dataclass(frozen=True)
class Verification:
    checked: int
    """How many values were compared."""
    differences: list[str]
    software: str
    """The release that made the archive."""
    newer: list[str]
    """The places of values that the archive lacks because its format had none. They are no differences."""
    takes_rows_for_patients: bool
    """Its format is from before most tests allowed for repeated rows, so theirs will differ."""


@dataclass(frozen=True)
class _Mismatch:
    path: tuple[str, ...]
    stated: Any
    again: Any

    def __str__(self) -> str:
        return f"{self.place} is {_told(self.stated)}, but the inputs give {_told(self.again)}"

    @property
    def place(self) -> str:
        return " > ".join(part if part.isprintable() else ascii(part) for part in self.path)

    def is_newer_than(self, format_: int) -> bool:
        # These keys hold one number each, so a cohort that has such a name cannot pass for one.
        is_one_value = not isinstance(self.again, dict | list)
        return self.stated is _ABSENT and is_one_value and ADDED_IN.get(self.path[-1], 1) > format_


def make_archive(inputs: ReportInputs, exact: bytes, public: bytes) -> bytes:
    """`exact` and `public` are the two forms of results.json."""
    members: dict[str, bytes] = {}
    paths: dict[bytes, str] = {}

    def stored(part: Any) -> Any:
        if isinstance(part, list | tuple):
            return list(map(stored, part))
        if not isinstance(part, dict):
            return part
        if not isinstance(part.get("data"), bytes):
            return {key: stored(value) for key, value in part.items()}
        safe_name = re.sub(r"[^A-Za-z0-9]+(?=.*\.)|[^A-Za-z0-9.]+", "-", part["name"][-60:])
        path = paths.setdefault(part["data"], f"inputs/{len(paths) + 1:04}-{safe_name}")
        members[path] = part["data"]
        return {"name": part["name"], "path": path}

    members[MANIFEST] = json.dumps(stored(inputs.model_dump()), indent=1).encode()
    return zipped(members | {RESULTS: exact, PUBLIC_RESULTS: public, "README.txt": README.encode()})


def verify_archive(source: Path | str | IO[bytes], progress: Progress = silent) -> Verification:
    name = Path(source).name if isinstance(source, Path | str) else "The archive"
    try:
        with zipfile.ZipFile(source) as archive:
            inputs, published = _unpack(archive, name)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError) as error:
        raise InputError(f"This is not a readable report archive ({error}).", source=name) from error
    exact = json.loads(results_json(build_results(inputs, progress)))
    software = str(published[RESULTS].get("software"))
    exact["format"] = published[RESULTS]["format"]
    compared, differences, newer = 0, [], []
    for member, again in ((RESULTS, exact), (PUBLIC_RESULTS, public_form(exact))):
        for mismatch in _compare(published[member] | {"software": again["software"]}, again, ()):
            if mismatch and mismatch.is_newer_than(exact["format"]):
                newer.append(f"{member}: {mismatch.place}")
                continue
            compared += 1
            if mismatch:
                differences.append(f"{member}: {mismatch}")
    return Verification(compared, differences, software, newer, takes_rows_for_patients(exact))


def _unpack(archive: zipfile.ZipFile, name: str) -> tuple[ReportInputs, dict[str, Result]]:
    members = {member.filename: member for member in archive.infolist()}
    if len(members) > MAX_MEMBERS or sum(member.file_size for member in members.values()) > MAX_UNPACKED:
        limit = f"An archive may hold {MAX_MEMBERS:,} files and unpack to {MAX_UNPACKED // 2**30} GB."
        raise TooLargeError(limit, source=name)

    def read(path: str, most: int = MAX_UNPACKED) -> bytes:
        if path not in members:
            raise InputError(f"The archive lacks {path}.", source=name)
        if members[path].file_size > most:
            raise TooLargeError(f"{path} is over {most // 2**20} MB.", source=name)
        with archive.open(path) as member:
            return member.read(members[path].file_size)

    content = cache(read)

    @cache
    def file(file_name: str, path: str) -> File:
        return File(name=file_name, data=content(path))

    def restored(part: dict[str, Any]) -> Any:
        is_file = part.keys() == {"name", "path"} and str(part["path"]).startswith("inputs/")
        return file(str(part["name"]), str(part["path"])) if is_file else part

    try:
        manifest = json.loads(read(MANIFEST, MAX_JSON), object_hook=restored)
    except (json.JSONDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{MANIFEST} is not readable JSON ({error}).", source=name) from error
    published = {member: read_results(read(member, MAX_JSON), member) for member in (RESULTS, PUBLIC_RESULTS)}
    return checked(ReportInputs, manifest, source=MANIFEST), published


def _compare(stated: Any, again: Any, path: tuple[str, ...]) -> Iterator[_Mismatch | None]:
    """For each value, None if it agrees, or else how it differs."""
    if isinstance(stated, dict) and isinstance(again, dict):
        for key in again | stated:
            yield from _compare(stated.get(key, _ABSENT), again.get(key, _ABSENT), (*path, key))
    elif isinstance(stated, list) and isinstance(again, list) and len(stated) == len(again):
        for at, (one, other) in enumerate(zip(stated, again, strict=True), 1):
            if isinstance(other, dict | list) or not _agree(one, other):
                label = other.get("name", at) if isinstance(other, dict) else at
                yield from _compare(one, other, (*path, str(label)))
            else:
                yield None
    elif _agree(stated, again):
        yield None
    else:
        yield _Mismatch(path, stated, again)


def _agree(stated: Any, again: Any) -> bool:
    if type(stated) is type(again) is float:
        return math.isclose(stated, again, rel_tol=TOLERANCE, abs_tol=TOLERANCE / 100)
    return stated == again and isinstance(stated, bool) == isinstance(again, bool)


def _told(value: Any) -> str:
    if value is _ABSENT:
        return "absent"
    return f"{len(value):,} values" if isinstance(value, list | dict) else json.dumps(value)[:80]
