"""Time limits on PostgreSQL, so that a dead or frozen server gives an error and not a hang."""

import time
from typing import Any

from django.conf import settings
from django.db import connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created

GRACE_SECONDS = 2


def limit_waits(patience: int = 1) -> None:
    """For the web server and workers. Migrations, backups and restores take as long as they need."""
    seconds = settings.DATABASE_TIMEOUT_SECONDS * patience

    def limit(connection: BaseDatabaseWrapper, **_: Any) -> None:
        if connection.vendor == "postgresql":
            _limit(connection.connection, seconds)

    connection_created.connect(limit, weak=False, dispatch_uid=__name__)
    connections.close_all()


def _limit(connection: Any, seconds: int) -> None:
    from psycopg import OperationalError

    wait = connection.wait

    def wait_briefly(*arguments: Any, **options: Any) -> Any:
        # A frozen server enforces no limit of its own, and its kernel still answers keep-alives.
        limit, started = seconds + GRACE_SECONDS, time.monotonic()
        try:
            return wait(*arguments, **{**options, "timeout": limit})
        except OperationalError:
            if time.monotonic() - started < limit:
                raise
            connection.pgconn.finish()
            raise OperationalError("The database did not answer in time.") from None

    connection.wait = wait_briefly
    # With keep-alives, the server frees the row locks of a host that has vanished.
    connection.execute(
        f"SET statement_timeout = {seconds * 1000};"
        "SET tcp_keepalives_idle = 5; SET tcp_keepalives_interval = 2; SET tcp_keepalives_count = 5"
    )
