"""How large a file may be. Each limit is far above any clinical table."""

from pathlib import Path

from scoring.errors import TooLargeError

MAX_BYTES = 100_000_000
"""Also for all that a packed file or a workbook unpacks to."""
MAX_ROWS = 2_000_000
MAX_COLUMNS = 50_000
MAX_CELLS = 20_000_000
MAX_PARTS = 1_000
"""Files in an archive, or sheets in a workbook."""
MAX_NESTING = 3
"""Archives inside archives."""


def check_size(size: int, name: str) -> None:
    if size > MAX_BYTES:
        raise TooLargeError(
            f"The file is larger than the limit of {MAX_BYTES // 10**6} MB (unpacked).", source=name
        )


def check_count(count: int, limit: int, things: str, name: str) -> None:
    if count > limit:
        raise TooLargeError(f"The file has more than the limit of {limit:,} {things}.", source=name)


def check_shape(rows: int, columns: int, name: str) -> None:
    check_count(rows, MAX_ROWS, "rows", name)
    check_count(columns, MAX_COLUMNS, "columns", name)
    check_count(rows * columns, MAX_CELLS, "cells", name)


def read_bytes(path: Path | str) -> bytes:
    """A file's content, unless it is too large. A pipe has no size, so the read is bounded too."""
    check_size(Path(path).stat().st_size, str(path))
    with Path(path).open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    check_size(len(data), str(path))
    return data
