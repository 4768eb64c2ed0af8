"""The folder that holds a site's state, and the secret key in it."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from platformdirs import user_data_path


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
