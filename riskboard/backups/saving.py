"""Writing a backup while the site runs.

A file is stored before any row names it, and never changes. So one snapshot of the database, followed by
the files that it names, is a site as it was at one instant.
"""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, is_zipfile

from django.conf import settings
from django.db import connection, transaction
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import BinaryField, DateTimeField, Field, Func, Model, TextField, UUIDField
from django.db.models.functions import Cast
from django.utils import timezone

from challenge import storage
from riskboard.backups import layout, stored_files
from riskboard.hosting import variables
from scoring.errors import InputError
from scoring.progress import Progress, silent

HASH = re.compile(rb'"([0-9a-f]{64})"')
BUFFER_BYTES = 2**20


def save(path: Path, progress: Progress = silent) -> layout.Manifest:
    """A stored file that is lost or damaged does not stop the rest: the manifest lists it."""
    if path.exists() and not _is_backup(path):
        raise InputError(f"{path} exists and is not a riskboard backup. Choose another name.")
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent}.")
    with _replacing(path) as draft, ZipFile(draft, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        hashes: dict[str, bool] = {}
        with _snapshot():
            made_at, migrations = timezone.now(), sorted(MigrationRecorder(connection).applied_migrations())
            if not migrations:
                raise InputError("There is no site to back up here. Check RISKBOARD_DATA and DATABASE_URL.")
            models, tables = layout.models_at(migrations, "The database"), {}
            for done, (label, model) in enumerate(models.items()):
                progress("Copying the database", 0.5 * done / len(models))
                tables[label] = _copy_table(archive, model, hashes)
        files = _copy_files(archive, sorted(hashes), progress)
        manifest = layout.Manifest(
            format=layout.FORMAT,
            release=version("riskboard"),
            made_at=made_at,
            migrations=migrations,
            tables=tables,
            files=files,
            missing_files=sorted(filter(hashes.get, set(hashes) - set(files))),
            secret_key=None if variables.secret_key() else settings.SECRET_KEY,
        )
        archive.writestr(layout.MANIFEST, manifest.model_dump_json())
    return manifest


def _is_backup(path: Path) -> bool:
    if not is_zipfile(path):
        return False
    with ZipFile(path) as archive:
        return layout.MANIFEST in archive.namelist()


@contextmanager
def _replacing(path: Path) -> Iterator[Any]:
    """A file that only its owner can read, and that takes its name when it is whole."""
    handle, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(handle, "wb", BUFFER_BYTES) as file:
            # Given a file that can seek, zipfile goes back to rewrite the header of every entry.
            yield SimpleNamespace(write=file.write, flush=file.flush)
            file.flush()
            os.fsync(handle)
        Path(name).replace(path)
        storage.sync_folder(path.parent)
    finally:
        Path(name).unlink(missing_ok=True)


@contextmanager
def _snapshot() -> Iterator[None]:
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with transaction.atomic():
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
                yield
            return
        cursor.execute("BEGIN DEFERRED")  # `atomic` would take the write lock, and hold up uploads.
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def _copy_table(archive: ZipFile, model: type[Model], hashes: dict[str, bool]) -> layout.Table:
    """Note in `hashes` all that looks like a hash, inside JSON too, and whether it must be a stored file."""
    fields = layout.fields_of(model)
    file_columns = [i for i, name in enumerate(fields) if storage.names_a_file(name)]
    size = 1 if any(isinstance(field, BinaryField) for field in fields.values()) else 200
    columns = map(_selected, fields.values())
    rows = model._base_manager.order_by("pk").values_list(*columns).iterator(chunk_size=max(size, 50))
    count = 0
    with archive.open(layout.table_entry(model._meta.label_lower), "w", force_zip64=True) as entry:
        while batch := list(islice(rows, size)):
            lines = layout.to_lines(batch)
            entry.write(lines)
            count += len(batch)
            for found in HASH.findall(lines):
                hashes.setdefault(found.decode(), False)
            hashes.update({row[column]: True for row in batch for column in file_columns if row[column]})
    return layout.Table(fields=list(fields), rows=count)


def _selected(field: "Field[Any, Any]") -> Func | str:
    """SQLite keeps UUIDs and moments (in UTC) as text, which is not worth parsing only to write it again."""
    if connection.vendor == "sqlite":
        if isinstance(getattr(field, "target_field", field), UUIDField):
            return Cast(field.attname, TextField())
        if isinstance(field, DateTimeField):
            return Func(field.attname, template="%(expressions)s || '+00:00'", output_field=TextField())
    return field.attname


def _copy_files(archive: ZipFile, hashes: list[str], progress: Progress) -> list[str]:
    copied = []
    for done, (file_hash, data) in enumerate(zip(hashes, stored_files.load_all(hashes), strict=True)):
        progress("Copying the files", 0.5 + 0.5 * done / len(hashes))
        if data is not None:
            archive.writestr(layout.file_entry(file_hash), data)
            copied.append(file_hash)
    return copied
