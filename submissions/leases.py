"""Doing queued work exactly once, though a task may arrive twice or never.

A worker claims a row with a conditional UPDATE and renews its lease while it works. Whatever is overdue,
because its message or its worker was lost, is sent again by the next sweep.
"""

import logging
import traceback
import uuid
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any, TypeVar

from celery import current_app
from django.db import InterfaceError, OperationalError, transaction
from django.db.models import F, QuerySet
from django.dispatch import Signal
from django.utils import timezone

from scoring.errors import InputError
from submissions.models import Job, Submission, Work

LEASE = timedelta(seconds=10)
RESEND_AFTER = timedelta(seconds=5)
MAX_ATTEMPTS = 5
SWEEP_BATCH = 200
KINDS: tuple[type[Work], ...] = (Submission, Job)

logger = logging.getLogger(__name__)
work_failed = Signal()
"""Sent with `work`, inside the transaction that marks it as failed."""
_held: dict[uuid.UUID, Work] = {}
W = TypeVar("W", bound=Work)


class LeaseLostError(Exception):
    """Another worker has taken over; this one's result must not be kept."""


def rows(kind: type[W]) -> QuerySet[W]:
    return kind._default_manager.all()


def resend_time() -> datetime:
    return timezone.now() + RESEND_AFTER


def queue(work: Work) -> None:
    """Save `work` as waiting, and tell the workers once that is committed."""
    work.status, work.attempts, work.error = Work.Status.QUEUED, 0, ""
    work.lease, work.finished_at, work.due_at = None, None, resend_time()
    work.save()
    transaction.on_commit(lambda: _send(type(work), work.pk))


def perform(kind: type[W], key: uuid.UUID | str, action: Callable[[W], None]) -> None:
    """Run `action` on the row if it is still waiting. The action calls `finish` as it saves its result."""
    lease = uuid.uuid4()
    claimed = (
        rows(kind)
        .filter(pk=key, status=Work.Status.QUEUED)
        .update(
            status=Work.Status.RUNNING, lease=lease, due_at=timezone.now() + LEASE, attempts=F("attempts") + 1
        )
    )
    work = rows(kind).filter(pk=key, lease=lease).first() if claimed else None
    if work is None:
        return
    _held[lease] = work
    try:
        action(work)
    except LeaseLostError:
        logger.warning("Lost the lease on %s %s", kind.__name__, key)
    except InputError as error:
        _fail(work, str(error))
    except (OperationalError, InterfaceError):
        raise  # The database is away. The lease runs out, and a sweep sends the work again.
    except Exception as error:
        # An exception's text can quote data, so the log gets only its type and place.
        place = "".join(traceback.format_tb(error.__traceback__))
        logger.error("%s %s raised %s\n%s", kind.__name__, key, type(error).__name__, place)
        _release(work, f"{type(error).__name__}: {error}", resend_time())
    finally:
        del _held[lease]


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
    for work in list(_held.values()):
        mine(work).update(due_at=timezone.now() + LEASE)


def sweep() -> None:
    """Take back work whose lease has run out, and send again whatever has waited too long."""
    for kind in KINDS:
        now = timezone.now()
        for work in rows(kind).filter(status=Work.Status.RUNNING, due_at__lte=now):
            _release(work, "The worker stopped while it was working on this.", now)
        waiting = rows(kind).filter(status=Work.Status.QUEUED, due_at__lte=now)
        keys = list(waiting.order_by("due_at").values_list("pk", flat=True)[:SWEEP_BATCH])
        if keys:
            waiting.filter(pk__in=keys).update(due_at=resend_time())
        for key in keys:
            if not _send(kind, key):
                break


def _release(work: Work, error: str, due_at: datetime) -> None:
    if work.attempts >= MAX_ATTEMPTS:
        _fail(work, error)
    else:
        mine(work).update(status=Work.Status.QUEUED, lease=None, due_at=due_at, error=error)


@transaction.atomic
def _fail(work: Work, error: str) -> None:
    if mine(work).update(status=Work.Status.FAILED, lease=None, finished_at=timezone.now(), error=error):
        logger.error("%s %s failed", type(work).__name__, work.pk)
        work_failed.send(type(work), work=work)


def _send(kind: type[Work], key: uuid.UUID) -> bool:
    try:
        current_app.send_task(kind.queue, args=[str(key)], queue=kind.queue)
    except Exception as error:
        # The row is safe, and a sweep will send it when the broker is back.
        logger.warning("The broker did not take %s %s: %s", kind.__name__, key, type(error).__name__)
        return False
    return True
