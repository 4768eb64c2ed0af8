"""What a backup holds: a zip file with a manifest, one JSON line for each row, and the stored files."""

import base64
import json
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from itertools import islice
from typing import Any, TypeVar

from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.migrations.loader import MigrationLoader
from django.db.models import Field, JSONField, Model
from pydantic import BaseModel

from scoring.errors import InputError

FORMAT = 1
MANIFEST = "riskboard-backup.json"
FILES_AT_ONCE = 4
Migration = tuple[str, str]
T = TypeVar("T")


class Table(BaseModel):
    fields: list[str]
    rows: int


class Manifest(BaseModel):
    format: int
    release: str
    made_at: datetime
    migrations: list[Migration]
    tables: dict[str, Table]
    files: list[str]
    missing_files: list[str]
    secret_key: str | None
    """Only a key that riskboard generated: one from the environment is its administrator's to keep."""


def table_entry(label: str) -> str:
    return f"tables/{label}.jsonl"


def file_entry(file_hash: str) -> str:
    return f"files/{file_hash}"


def models_at(migrations: Iterable[Migration], holder: str) -> dict[str, type[Model]]:
    """Every model as it was once these migrations had run, whatever it looks like today."""
    loader = MigrationLoader(None)
    unknown = set(migrations) - set(loader.disk_migrations)
    if {app for app, _ in unknown} == {"socialaccount"} and "socialaccount" not in loader.migrated_apps:
        raise InputError(f"{holder} has OpenID Connect log-ins. Set the RISKBOARD_OIDC_ variables first.")
    if unknown:
        app, name = min(unknown)
        raise InputError(
            f"{holder} is from a newer release of riskboard (it has {app}.{name}). Upgrade first."
        )
    state = loader.project_state([key for key in migrations if key in loader.graph.nodes])
    models = state.apps.get_models(include_auto_created=True)
    return {
        model._meta.label_lower: model for model in models if model._meta.managed and not model._meta.proxy
    }


def fields_of(model: type[Model]) -> dict[str, "Field[Any, Any]"]:
    return {field.attname: field for field in model._meta.local_concrete_fields}


def to_line(row: Sequence[Any]) -> bytes:
    return _ENCODER.encode(row).encode() + b"\n"


def _as_text(value: object) -> str:
    """The forms that a field's `to_python` reads. Django's own encoder would drop microseconds."""
    return base64.b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


_ENCODER = json.JSONEncoder(default=_as_text, separators=(",", ":"))


def from_line(line: bytes, fields: Sequence["Field[Any, Any]"], connection: BaseDatabaseWrapper) -> list[Any]:
    return [
        connection.ops.adapt_json_value(None, None)
        if value is None and isinstance(field, JSONField) and not field.null
        else field.get_db_prep_save(field.to_python(value), connection)
        for field, value in zip(fields, json.loads(line), strict=True)
    ]


def for_each_file(action: Callable[[str], T], hashes: Sequence[str]) -> Iterator[tuple[str, T]]:
    """A few at a time, because disks and S3 servers mostly keep us waiting; no more, to bound memory."""
    with ThreadPoolExecutor(FILES_AT_ONCE) as pool:
        tasks = (pool.submit(action, file_hash) for file_hash in hashes)
        started = deque(islice(tasks, FILES_AT_ONCE))
        for file_hash in hashes:
            result = started.popleft().result()
            started.extend(islice(tasks, 1))
            yield file_hash, result
