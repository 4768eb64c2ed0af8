"""Bringing Django and the database up, for commands that need a site."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager

import django

from scoring.errors import InputError

LOOPBACK = "127.0.0.1"
SCHEMA_LOCK = int.from_bytes(b"riskbrd")


def load_django() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "riskboard.settings")
    django.setup()


def open_site() -> None:
    """Load Django, and create or upgrade the database."""
    load_django()
    from django.core.management import call_command
    from django.db import connection
    from django.db.migrations.executor import MigrationExecutor

    with schema_lock():
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


def connect() -> None:
    from django.db import DatabaseError, connection

    try:
        connection.ensure_connection()
    except DatabaseError as error:
        place = "DATABASE_URL" if connection.vendor == "postgresql" else connection.settings_dict["NAME"]
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"The database at {place} cannot be opened: {cause}") from error


@contextmanager
def schema_lock() -> Iterator[None]:
    """One process at a time changes the tables, whichever host it is on."""
    from django.conf import settings
    from django.db import connection

    with (settings.DATA_FOLDER / "migrate.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        connect()
        if connection.vendor != "postgresql":
            yield
            return
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_lock(%s)", [SCHEMA_LOCK])
        try:
            yield
        finally:
            if connection.connection is not None and connection.is_usable():
                with connection.cursor() as cursor:
                    cursor.execute("SELECT pg_advisory_unlock(%s)", [SCHEMA_LOCK])


def open_site_on(port: int) -> None:
    """Open the site for a web server that will listen on this port."""
    from django.conf import settings

    os.environ.setdefault("RISKBOARD_SITE_URL", f"http://{LOOPBACK}:{port}")
    open_site()
    # The web server speaks plain HTTP. Told of no proxy, it would redirect every visitor for ever.
    if settings.SECURE_SSL_REDIRECT and not settings.SECURE_PROXY_SSL_HEADER:
        raise InputError(
            "RISKBOARD_SITE_URL starts with https, so a proxy must stand in front of the web server. "
            "Set RISKBOARD_PROXIES to the number of proxies, which is usually 1."
        )
