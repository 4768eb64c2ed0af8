"""Restoring a backup into an empty site, in one transaction.

The tables are built as the backup's release knew them, filled, and then migrated like any upgraded site.
"""

import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DataError, IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Model

from challenge import storage
from riskboard import home
from riskboard.backups import layout, stored_files
from riskboard.startup import schema_lock
from scoring.errors import InputError
from scoring.progress import Progress, silent

BATCH_BYTES = 2_000_000
# A site that has only been started has rows in these.
FILLED_BY_STARTING = ("auth_permission", "django_content_type", "django_session", "submissions_worker")


def restore(path: Path, progress: Progress = silent) -> layout.Manifest:
    with _reading(path):
        archive = ZipFile(path)
    with archive, schema_lock():
        with _reading(path):
            manifest = _manifest(archive, path)
        models = layout.models_at(manifest.migrations, str(path))
        _require_empty()
        with _reading(path):
            _verify(archive, manifest, models, progress)
        # SQLite changes tables only with its checks off, and cannot switch them inside a transaction.
        with connection.constraint_checks_disabled(), transaction.atomic():
            _drop_empty_tables()
            _migrate(manifest.migrations)
            for done, (label, model) in enumerate(models.items()):
                progress("Filling the database", 0.2 + 0.4 * done / len(models))
                _fill(archive, model, manifest.tables[label])
            _settle(list(models.values()))
            _migrate(None)
            call_command("migrate", verbosity=0, skip_checks=True)  # It adds newer models' permissions.
            _store_files(archive, manifest.files, progress)
            if manifest.secret_key:  # Before the commit, after which a second run is refused.
                home.replace_secret_key(settings.DATA_FOLDER, manifest.secret_key)
    return manifest


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"{path} is damaged, or is not a riskboard backup. Nothing was restored.") from error


def _manifest(archive: ZipFile, path: Path) -> layout.Manifest:
    stated = json.loads(archive.read(layout.MANIFEST))
    if stated["format"] > layout.FORMAT:
        raise InputError(f"{path} is from a newer release of riskboard ({stated['release']}). Upgrade first.")
    return layout.Manifest.model_validate(stated)


def _verify(
    archive: ZipFile, manifest: layout.Manifest, models: dict[str, type[Model]], progress: Progress
) -> None:
    """Read all of it before anything changes. Reading an entry checks its CRC."""
    stated = {label: set(table.fields) for label, table in manifest.tables.items()}
    if stated != {label: set(layout.fields_of(model)) for label, model in models.items()}:
        raise BadZipFile("Its tables are not those of its migrations.")
    for label, table in manifest.tables.items():
        with archive.open(layout.table_entry(label)) as lines:
            if sum(1 for _ in lines) != table.rows:
                raise BadZipFile(label)
    for done, file_hash in enumerate(manifest.files):
        progress("Checking the backup", 0.2 * done / len(manifest.files))
        if storage.digest(archive.read(layout.file_entry(file_hash))) != file_hash:
            raise BadZipFile(file_hash)


def _own_tables() -> list[str]:
    models: list[Any] = [*apps.get_models(include_auto_created=True), MigrationRecorder.Migration]
    ours = {model._meta.db_table for model in models} | {settings.CACHES["default"]["LOCATION"]}
    return [table for table in connection.introspection.table_names() if table in ours]


def _require_empty() -> None:
    spared = {*FILLED_BY_STARTING, "django_migrations", settings.CACHES["default"]["LOCATION"]}
    with connection.cursor() as cursor:
        for table in sorted(set(connection.introspection.table_names()) - spared):
            cursor.execute(f"SELECT 1 FROM {connection.ops.quote_name(table)} LIMIT 1")
            if cursor.fetchone():
                raise InputError(
                    f"This site already holds data (in {table}), and a restore never overwrites. "
                    "Point RISKBOARD_DATA at a new folder, and DATABASE_URL, if set, at an empty database."
                )


def _drop_empty_tables() -> None:
    tables = [connection.ops.quote_name(table) for table in _own_tables()]
    is_postgres = connection.vendor == "postgresql"
    with connection.cursor() as cursor:
        if tables and is_postgres:
            cursor.execute(f"LOCK TABLE {', '.join(tables)}")
        _require_empty()  # Again, now that nobody else can write.
        for table in tables:
            cursor.execute(f"DROP TABLE {table}{' CASCADE' if is_postgres else ''}")


def _migrate(migrations: list[layout.Migration] | None) -> None:
    """Apply these, or else all that remain."""

    def after(action: str, *_: Any) -> None:
        # PostgreSQL alters no table while checks of its rows are still deferred.
        if action == "apply_success" and connection.vendor == "postgresql":
            connection.check_constraints()

    executor = MigrationExecutor(connection, after)
    graph = executor.loader.graph
    plan = executor.migration_plan(graph.leaf_nodes())
    wanted = [step for step in plan if migrations is None or (step[0].app_label, step[0].name) in migrations]
    executor.migrate(graph.leaf_nodes(), plan=wanted)


def _fill(archive: ZipFile, model: type[Model], table: layout.Table) -> None:
    """Plain INSERTs: saving a model would touch its `auto_now` fields."""
    fields = [layout.fields_of(model)[name] for name in table.fields]
    quote, label = connection.ops.quote_name, model._meta.label_lower
    columns = ", ".join(quote(str(field.column)) for field in fields)
    insert = (
        f"INSERT INTO {quote(model._meta.db_table)} ({columns}) VALUES ({', '.join(['%s'] * len(fields))})"
    )
    with archive.open(layout.table_entry(label)) as entry, connection.cursor() as cursor, _accepting(label):
        cursor.execute(f"DELETE FROM {quote(model._meta.db_table)}")  # What a migration may have put there.
        while lines := entry.readlines(BATCH_BYTES):
            cursor.executemany(insert, layout.from_lines(lines, fields, cursor.db))


def _settle(models: list[type[Model]]) -> None:
    with connection.cursor() as cursor, _accepting("the backup"):
        connection.check_constraints()
        for statement in connection.ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)


@contextmanager
def _accepting(place: str) -> Iterator[None]:
    try:
        yield
    except (DataError, IntegrityError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"The database refused a row of {place}: {cause}. Nothing was restored.") from error


def _store_files(archive: ZipFile, hashes: list[str], progress: Progress) -> None:
    stored = stored_files.store_all(hashes, lambda file_hash: archive.read(layout.file_entry(file_hash)))
    for done, _ in enumerate(stored):
        progress("Storing the files", 0.6 + 0.4 * done / len(hashes))
