"""Reading environment variables. A refusal names the variable and never quotes it: it may hold a password."""

from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, urlsplit

import environ

from scoring.errors import InputError

MIN_KEY_LENGTH = 50
env = environ.FileAwareEnv()  # NAME_FILE names a file that holds the value.


def text(name: str, default: str = "") -> str:
    return env.ENVIRON.get(name, "").strip() or default


def required(name: str, by: str) -> str:
    if not text(name):
        raise InputError(f"{by} is set, so {name} must be set too.")
    return text(name)


def number(name: str, default: int, least: int = 1) -> int:
    value = text(name, str(default))
    if not value.isdecimal() or int(value) < least:
        raise InputError(f"{name} must be a whole number, {least} or more.")
    return int(value)


def choice(name: str, *choices: str) -> str:
    """The first choice is the default."""
    value = text(name, choices[0]).lower()
    if value not in choices:
        raise InputError(f"{name} must be {' or '.join(choices)}.")
    return value


def url(name: str, schemes: tuple[str, ...], example: str, default: str = "") -> str:
    value = text(name, default)
    if value and _parts(value).scheme not in schemes:
        raise InputError(
            f"{name} must look like {example}, with any @ : / ? # in a password percent-encoded."
        )
    return value


def _parts(value: str) -> SplitResult:
    try:
        parts = urlsplit(value)
        parts.port  # noqa: B018  Only reading it checks it.
    except ValueError:
        return urlsplit("")
    return parts


def site_url() -> str:
    """Empty if it is not set."""
    if not (given := text("RISKBOARD_SITE_URL")):
        return ""
    parts = _parts(given.lower())
    origin = f"{parts.scheme}://{parts.netloc}"
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.geturl().rstrip("/") != origin:
        raise InputError("RISKBOARD_SITE_URL must look like https://challenge.example.org, with no path.")
    return origin


def secret_key() -> str:
    key = text("RISKBOARD_SECRET_KEY")
    if key and len(key) < MIN_KEY_LENGTH:
        raise InputError(f"RISKBOARD_SECRET_KEY must have {MIN_KEY_LENGTH} or more random characters.")
    return key


def database(folder: Path) -> dict[str, Any]:
    example = "postgres://USER:PASSWORD@HOST:5432/NAME"
    address = url("DATABASE_URL", ("postgres", "postgresql", "sqlite"), example)
    found: dict[str, Any] = env.db_url_config(address) if address else {"NAME": folder / "riskboard.sqlite3"}
    if address.lower().startswith("postgres"):
        if not found["NAME"]:
            raise InputError(f"DATABASE_URL must end with the database's name, as in {example}.")
        # The threshold applies to `challenge.prepared` alone.
        return {**found, "OPTIONS": {"connect_timeout": 5, "prepare_threshold": 0} | found.get("OPTIONS", {})}
    options = {
        # A transaction takes the write lock at once, which is what makes quotas exact.
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
    }
    return {**found, "ENGINE": "django.db.backends.sqlite3", "OPTIONS": options}


def file_storage(folder: Path) -> dict[str, Any]:
    names = {
        "bucket_name": "RISKBOARD_S3_BUCKET",
        "endpoint_url": "RISKBOARD_S3_URL",
        "access_key": "RISKBOARD_S3_KEY_ID",
        "secret_key": "RISKBOARD_S3_SECRET",
    }
    given = next(filter(text, names.values()), None)
    if given is None:
        return {"BACKEND": "challenge.storage.SyncedFolder", "OPTIONS": {"location": folder / "files"}}
    url("RISKBOARD_S3_URL", ("http", "https"), "https://s3.example.org")
    options = {option: required(name, by=given) for option, name in names.items()}
    options["region_name"] = text("RISKBOARD_S3_REGION", "us-east-1")
    return {"BACKEND": "riskboard.hosting.s3.PrivateBucket", "OPTIONS": options}
