"""Doing queued work exactly once, though a task may arrive twice or never.

A worker claims a row with a conditional UPDATE and renews its lease while it works. A sweep takes back the
leases of dead workers, and whatever no message has brought in time is taken straight from the database.
"""

import logging
import threading
import traceback
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from functools import cache
from typing import Any, TypeVar

from django.db import DatabaseError, InterfaceError, transaction
from django.db.models import QuerySet
from django.dispatch import Signal
from django.utils import timezone

from challenge.errors import OUTAGES
from challenge.prepared import Prepared, Slot
from challenge.storage import DamagedFileError
from scoring.errors import InputError
from submissions import outbox
from submissions.models import Job, Submission, Work

LEASE = timedelta(seconds=10)
# A job runs at low priority, and drawing a figure holds the interpreter's lock: its heartbeats can be late.
JOB_LEASE = timedelta(seconds=60)
WAIT_FOR_MESSAGE = timedelta(seconds=1)
RETRY_AFTER = timedelta(seconds=5)
MAX_ATTEMPTS = 5
ALONE_AFTER_ATTEMPTS = 2
KINDS: tuple[type[Work], ...] = (Submission, Job)

logger = logging.getLogger(__name__)
work_failed = Signal()
"""Sent with `work`, inside the transaction that marks it as failed. An entry's set is locked."""
_held: dict[uuid.UUID, Work] = {}
_interrupted: dict[uuid.UUID, Work] = {}
_door, _room = threading.Lock(), threading.Condition()
_inside = 0
W = TypeVar("W", bound=Work)


class LeaseLostError(Exception):
    """Another worker has taken over; this one's result must not be kept."""


def rows(kind: type[W]) -> QuerySet[W]:
    return kind._default_manager.order_by()


def queue(work: Work) -> None:
    """Save `work` as waiting, and tell the workers once that is committed."""
    work.status, work.attempts, work.error = Work.Status.QUEUED, 0, ""
    work.lease, work.finished_at, work.due_at = None, None, timezone.now() + WAIT_FOR_MESSAGE
    work.save()
    transaction.on_commit(lambda: outbox.post(work.queue, work.pk), robust=True)


def overdue(kind: type[Work], limit: int) -> list[uuid.UUID]:
    """Waiting rows that their messages should have brought to a worker by now, the earliest first."""
    waiting = rows(kind).filter(status=Work.Status.QUEUED, due_at__lte=timezone.now())
    return list(waiting.order_by("due_at").values_list("pk", flat=True)[:limit])


def perform(kind: type[W], key: uuid.UUID | str, action: Callable[[W], None]) -> None:
    """Run `action` on the row if it is still waiting. The action calls `finish` as it saves its result.

    Raises one of OUTAGES if the database or the storage is in trouble. That costs the row no attempt.
    """
    work = _waiting(kind).first(uuid.UUID(str(key)))
    if work is None:
        return
    with _turn(alone=work.attempts >= ALONE_AFTER_ATTEMPTS):
        lease = uuid.uuid4()
        unchanged = rows(kind).filter(
            pk=key, status=Work.Status.QUEUED, attempts=work.attempts, due_at=work.due_at
        )
        if not unchanged.update(
            status=Work.Status.RUNNING, lease=lease, due_at=_lease_end(work), attempts=work.attempts + 1
        ):
            return
        work.status, work.lease, work.attempts = Work.Status.RUNNING, lease, work.attempts + 1
        _held[lease] = work
        try:
            _attempt(work, action)
        except OUTAGES as error:
            work.error = f"Waiting for the database or the storage. {type(error).__name__}: {error}"
            _interrupted[lease] = work
            with suppress(DatabaseError, InterfaceError):  # Then the next heartbeat does it.
                _hand_back()
            raise
        finally:
            del _held[lease]


@cache
def _waiting(kind: type[W]) -> Prepared[W]:
    def build(key: Slot) -> QuerySet[W]:
        waiting = rows(kind).filter(pk=key, status=Work.Status.QUEUED)
        return waiting.select_related(*kind.needs) if kind.needs else waiting

    return Prepared(build)


def _lease_end(work: Work) -> datetime:
    return timezone.now() + (JOB_LEASE if isinstance(work, Job) else LEASE)


def _attempt(work: W, action: Callable[[W], None]) -> None:
    try:
        action(work)
    except LeaseLostError:
        if rows(type(work)).filter(pk=work.pk).exists():  # Otherwise it was called off, which is no trouble.
            logger.warning("Lost the lease on %s %s", type(work).__name__, work.pk)
    except InputError as error:
        _fail(mine(work), work, str(error))
    except Exception as error:
        if isinstance(error, OUTAGES) and not isinstance(error, FileNotFoundError | DamagedFileError):
            raise
        # An exception's text can quote data, so the log gets only its type and place.
        place = "".join(traceback.format_tb(error.__traceback__))
        logger.error("%s %s raised %s\n%s", type(work).__name__, work.pk, type(error).__name__, place)
        _release(mine(work), work, f"{type(error).__name__}: {error}", RETRY_AFTER)


@contextmanager
def _turn(*, alone: bool) -> Iterator[None]:
    """Work that may be what kills its process runs alone, so that it uses up nobody else's attempts."""
    global _inside
    if alone:
        with _door:
            with _room:
                _room.wait_for(lambda: not _inside)
            yield
        return
    with _door, _room:
        _inside += 1
    try:
        yield
    finally:
        with _room:
            _inside -= 1
            _room.notify_all()


def finish(work: Work, **fields: Any) -> None:
    """Mark `work` done. Call it in the transaction that saves the result: a lost lease undoes that too."""
    if not mine(work).update(
        status=Work.Status.DONE, lease=None, finished_at=timezone.now(), error="", **fields
    ):
        raise LeaseLostError


def mine(work: W) -> QuerySet[W]:
    """The row, for as long as the lease in `work` is the current one."""
    return rows(type(work)).filter(pk=work.pk, status=Work.Status.RUNNING, lease=work.lease)


def renew() -> None:
    """The heartbeat: keep this process's leases, and give up those that an outage interrupted."""
    for work in list(_held.values()):
        mine(work).update(due_at=_lease_end(work))
    _hand_back()


def _hand_back() -> None:
    for lease, work in list(_interrupted.items()):
        mine(work).update(
            status=Work.Status.QUEUED,
            lease=None,
            due_at=timezone.now() + RETRY_AFTER,
            attempts=work.attempts - 1,
            error=work.error,
        )
        _interrupted.pop(lease, None)


def sweep() -> None:
    """Take back work whose lease has run out."""
    for kind in KINDS:
        expired = rows(kind).filter(status=Work.Status.RUNNING, due_at__lte=timezone.now())
        for work in expired:
            unrenewed = expired.filter(pk=work.pk, lease=work.lease)
            _release(unrenewed, work, "The worker stopped while it was working on this.", timedelta())


def _release(row: QuerySet[W], work: W, error: str, pause: timedelta) -> None:
    if work.attempts >= MAX_ATTEMPTS:
        _fail(row, work, error)
    else:
        row.update(status=Work.Status.QUEUED, lease=None, due_at=timezone.now() + pause, error=error)


@transaction.atomic
def _fail(row: QuerySet[W], work: W, error: str) -> None:
    if isinstance(work, Submission):
        work.validation = work.validation.locked()  # The set before the entry, as everywhere, or a deadlock.
    if row.update(status=Work.Status.FAILED, lease=None, finished_at=timezone.now(), error=error):
        logger.error("%s %s failed", type(work).__name__, work.pk)
        work_failed.send(type(work), work=work)
