"""The Celery app: on Redis or a SQLite file. It only wakes workers, so it may lose messages."""

import sqlite3
from contextlib import closing
from typing import Any

from celery import Celery
from django.conf import settings

REDIS_TIMEOUT_SECONDS = 2
POLL_SECONDS = 0.05


def _embedded() -> dict[str, Any]:
    from kombu.transport import sqlalchemy

    # As a transport option, this would be passed on to SQLAlchemy, which refuses it.
    sqlalchemy.Transport.polling_interval = POLL_SECONDS
    return {
        "broker_url": f"sqla+sqlite:///{settings.BROKER_FILE}",
        "broker_transport_options": {"creator": _open},
    }


def _open() -> sqlite3.Connection:
    connection = sqlite3.connect(settings.BROKER_FILE, timeout=5, check_same_thread=False)
    connection.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL")
    return connection


def _redis() -> dict[str, Any]:
    # Without time-outs, a frozen Redis would hold up the upload that tries to send to it.
    options = {"socket_timeout": REDIS_TIMEOUT_SECONDS, "socket_connect_timeout": REDIS_TIMEOUT_SECONDS}
    return {"broker_url": settings.REDIS_URL, "broker_transport_options": {**options, "max_retries": 0}}


def forget_delivered() -> None:
    """The embedded broker only hides a message that it has delivered."""
    if not settings.REDIS_URL:
        with closing(_open()) as connection, connection:
            connection.execute("DELETE FROM kombu_message WHERE NOT visible")


app = Celery("riskboard")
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
