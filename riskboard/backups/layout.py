"""What a backup holds: a zip file with a manifest, one JSON line for each row, and the stored files."""

import base64
import json
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import cache
from typing import Any

from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.migrations.loader import MigrationLoader
from django.db.models import Field, FloatField, JSONField, Model
from pydantic import BaseModel

from scoring.errors import InputError

FORMAT = 1
MANIFEST = "riskboard-backup.json"
Migration = tuple[str, str]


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


def to_lines(rows: Iterable[Sequence[Any]]) -> bytes:
    return "\n".join([*map(_ENCODER.encode, rows), ""]).encode()


def _as_text(value: object) -> str:
    """The forms that a field's `to_python` reads. Django's own encoder would drop microseconds."""
    return base64.b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


_ENCODER = json.JSONEncoder(default=_as_text, separators=(",", ":"), check_circular=False)


def from_lines(
    lines: Sequence[bytes], fields: Sequence["Field[Any, Any]"], connection: BaseDatabaseWrapper
) -> list[tuple[Any, ...]]:
    """Rows as the database takes them."""
    columns = zip(*json.loads(b"[%b]" % b",".join(lines)), strict=True)
    prepared = (_prepared(*each, connection) for each in zip(columns, fields, strict=True))
    return list(zip(*prepared, strict=True))


def _prepared(column: Sequence[Any], field: "Field[Any, Any]", connection: BaseDatabaseWrapper) -> list[Any]:
    def prepare(value: Any) -> Any:
        if value is None and isinstance(field, JSONField) and not field.null:
            return connection.ops.adapt_json_value(None, None)
        return field.get_db_prep_save(field.to_python(value), connection)

    # Most columns repeat a few values. In JSON they may not be hashable, and as floats 0.0 equals -0.0.
    return list(map(prepare if isinstance(field, JSONField | FloatField) else cache(prepare), column))
