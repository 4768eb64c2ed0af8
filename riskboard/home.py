"""The folder that holds a site's state, the secret key in it, and the address at which it is served."""

import fcntl
import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote, unquote

from platformdirs import user_data_path

SERVED_AT = "served-at-"


def data_folder() -> Path:
    folder = Path(os.environ.get("RISKBOARD_DATA") or user_data_path("riskboard")).expanduser().resolve()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def secret_key(folder: Path) -> str:
    """Generated once. A hard link publishes it whole, so that processes starting together agree."""
    path = folder / "secret-key"
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=folder) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(48))
            draft.flush()
            os.fsync(draft.fileno())
            path.hardlink_to(draft.name)
    return path.read_text().strip()


def replace_secret_key(folder: Path, key: str) -> None:
    with tempfile.NamedTemporaryFile("w", dir=folder, delete=False) as draft:
        draft.write(key)
        draft.flush()
        os.fsync(draft.fileno())
    Path(draft.name).replace(folder / "secret-key")


@contextmanager
def serving(folder: Path, address: str) -> Iterator[None]:
    """Tell other commands where the site is. A lock ends with its process, so it is never out of date."""
    with (folder / (SERVED_AT + quote(address, safe=""))).open("a+") as file:
        fcntl.flock(file, fcntl.LOCK_SH)
        yield


def served_address(folder: Path) -> str:
    """Empty unless a web server is running on this folder."""
    for path in sorted(folder.glob(f"{SERVED_AT}*")):
        with suppress(OSError), path.open("a") as file:  # A backup may be given the folder read-only.
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return unquote(path.name.removeprefix(SERVED_AT))
    return ""
