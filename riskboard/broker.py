"""The Celery app: on Redis or a SQLite file. It only wakes workers, so it may lose messages."""

import fcntl
import logging
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from celery import Celery
from django.conf import settings

REDIS_TIMEOUT_SECONDS = 2
POLL_SECONDS = 0.05

logger = logging.getLogger(__name__)


def _embedded() -> dict[str, Any]:
    from kombu.transport import sqlalchemy

    from riskboard.embedded_queue import Channel

    sqlalchemy.Transport.Channel = Channel
    # As a transport option, this would be passed on to SQLAlchemy, which refuses it.
    sqlalchemy.Transport.polling_interval = POLL_SECONDS
    return {
        "broker_url": f"sqla+sqlite:///{settings.BROKER_FILE}",
        # Reopened now and then, in case a worker has replaced a damaged file.
        "broker_transport_options": {"creator": _open, "pool_recycle": 10},
    }


def _open() -> sqlite3.Connection:
    """Each statement commits by itself."""
    connection = sqlite3.connect(
        settings.BROKER_FILE, timeout=5, check_same_thread=False, isolation_level=None
    )
    connection.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL")
    return connection


def _redis() -> dict[str, Any]:
    # Without time-outs, a frozen Redis would hold up its senders and workers for good.
    options = {"socket_timeout": REDIS_TIMEOUT_SECONDS, "socket_connect_timeout": REDIS_TIMEOUT_SECONDS}
    return {"broker_url": settings.REDIS_URL, "broker_transport_options": {**options, "max_retries": 0}}


def prepare(queue: str) -> None:
    """Make the embedded broker's tables and queue, one process at a time: kombu guards only threads."""
    if settings.REDIS_URL:
        return
    from sqlalchemy.exc import OperationalError

    with (settings.DATA_FOLDER / "broker.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if _is_damaged():
            logger.warning("Replacing the broker's file, which is damaged. It holds nothing of value.")
            for suffix in ("-wal", "-shm", ""):
                Path(f"{settings.BROKER_FILE}{suffix}").unlink(missing_ok=True)
        with suppress(OperationalError), app.connection_for_write() as connection:  # Celery tries again.
            connection.channel().queue_declare(queue)


def _is_damaged() -> bool:
    try:
        with closing(sqlite3.connect(settings.BROKER_FILE)) as connection:
            return connection.execute("PRAGMA quick_check").fetchall() != [("ok",)]
    except sqlite3.DatabaseError as error:
        return not isinstance(error, sqlite3.OperationalError)  # That is a busy file or a full disk.


def forget_delivered() -> None:
    """The embedded broker only hides a message that it has delivered."""
    if not settings.REDIS_URL:
        with closing(_open()) as connection:
            connection.execute("DELETE FROM kombu_message WHERE NOT visible")


# Celery's Django fix-up would load every view in each worker, for the system checks.
app = Celery("riskboard", fixups=[])
app.set_default()
app.add_defaults(
    lambda: {
        **(_redis() if settings.REDIS_URL else _embedded()),
        "task_ignore_result": True,
        "task_publish_retry": False,
        "broker_connection_max_retries": None,
        "worker_enable_remote_control": False,
        "worker_hijack_root_logger": False,
        "worker_redirect_stdouts": False,
        # Messages are acknowledged on arrival and claimed in the database, so hoarding them starves nobody.
        "worker_prefetch_multiplier": 0,
    }
)
