"""Bringing Django and the database up, for commands that need a site."""

import fcntl
import os

import django


def load_django() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "riskboard.settings")
    django.setup()


def open_site() -> None:
    """Load Django, and create or upgrade the database."""
    load_django()
    from django.conf import settings
    from django.core.management import call_command
    from django.db import connection
    from django.db.migrations.executor import MigrationExecutor

    with (settings.DATA_FOLDER / "migrate.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
