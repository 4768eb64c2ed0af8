"""Removing stored files that lost their rows, or never got one.

Someone may have just stored the same bytes for a row that is not committed yet. So a file is first only set
aside, where it can still be read, and goes once any such row would have appeared. The storage is never swept
as a whole: against the wrong database, that would destroy everything.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from django.apps import apps
from django.contrib.admin.utils import NestedObjects
from django.db import DEFAULT_DB_ALIAS
from django.db.models import QuerySet
from django.utils import timezone

from challenge import storage
from scoring.errors import InputError
from scoring.progress import Progress
from submissions import jobs, leases
from submissions.models import Job

KEPT_FOR = timedelta(hours=1)
"""Far longer than a request or a command takes from storing a file to committing its row."""


def named() -> set[str]:
    """The hash of every file that a row names."""
    return _named_by(model._base_manager.all() for model in apps.get_models())


def _named_by(tables: Iterable[QuerySet[Any]]) -> set[str]:
    found: set[Any] = set()
    for rows in tables:
        columns = [
            field.name for field in rows.model._meta.concrete_fields if storage.names_a_file(field.name)
        ]
        if rows.model is Job:
            columns.append("arguments__correction__file_hash")
        for column in columns:
            found.update(rows.order_by().values_list(column, flat=True).distinct())
    return found - {None, ""}


def discard(hashes: set[str]) -> None:
    """Set aside those that no row names. Call it once the rows' deletion is committed."""
    for file_hash in hashes - named():
        storage.set_aside(file_hash)


def release(*doomed: QuerySet[Any]) -> None:
    """Queue the discarding of the files of these rows, and of all that would be deleted with them.

    Call it in the transaction that goes on to delete or overwrite them, so that no crash can strand a file.
    """
    collector = NestedObjects(DEFAULT_DB_ALIAS)
    for rows in doomed:
        collector.collect(rows.all())
    keys = {model: [row.pk for row in rows] for model, rows in collector.data.items()}
    if files := _named_by(model._base_manager.filter(pk__in=keys[model]) for model in keys):
        jobs.start("discard", None, "Discard files", None, files=sorted(files))


def run(job: Job, progress: Progress) -> None:
    discard(set(job.arguments["files"]))
    leases.finish(job, arguments={})


@contextmanager
def if_refused(files: Iterable[bytes]) -> Iterator[None]:
    """Goes around the transaction that would have named these files."""
    try:
        yield
    except InputError:
        discard(set(map(storage.digest, files)))
        raise


def purge() -> None:
    """A worker's chore. It waits for long jobs, which may store a file hours before they name it."""
    due = storage.set_aside_before(timezone.now() - KEPT_FOR)
    if not due or Job.objects.filter(status=Job.Status.RUNNING).exists():
        return
    needed = named()
    for file_hash in due:
        if file_hash in needed:
            storage.store(storage.load(file_hash))
        storage.remove_set_aside(file_hash)
