"""A running site, with the means to break it and to look into its database and broker."""

import sqlite3
import uuid
from contextlib import closing, contextmanager, suppress

import psutil
from celery import Celery
from sqlalchemy import NullPool

from tests.crowd import add_teams
from tests.live import wait_for, write_bundle

QUOTA = 1000
FINAL_QUOTA = 5


class Rig:
    def __init__(self, site, postgres=None, redis=None):
        self.site, self.postgres, self.redis = site, postgres, redis
        self.data = site.folder / "data"
        site.run("challenge", "import", write_bundle(site.folder / "bundle", QUOTA))
        self.sql("UPDATE challenge_phase SET per_day = %s WHERE slug = 'final'", FINAL_QUOTA)
        self._teams = iter(add_teams(site, 120).items())
        self.supervisor = site.serve()

    def new_teams(self, count):
        return dict(next(self._teams) for _ in range(count))

    def sql(self, statement, *values):
        if self.postgres:
            with self.postgres.connect() as connection:
                cursor = connection.execute(statement, values)
                return cursor.fetchall() if cursor.description else []
        path = self.data / "riskboard.sqlite3"
        with closing(sqlite3.connect(path, timeout=30, isolation_level=None)) as connection:
            return connection.execute(statement.replace("%s", "?"), values).fetchall()

    def count(self, *statuses):
        found = dict(self.sql("SELECT status, count(*) FROM submissions_submission GROUP BY status"))
        return sum(found.get(status, 0) for status in statuses)

    def processes(self, word):
        """The supervisor's descendants that have this word in their commands, parents first."""
        found = []
        for process in psutil.Process(self.supervisor.pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                found += [process] if word in process.cmdline() else []
        return found

    def has_scorer_besides(self, dead):
        names = self.sql("SELECT name FROM submissions_worker WHERE queue = 'scoring'")
        living = {process.pid for process in self.processes("scoring")} - {dead.pid}
        return any(int(name.rpartition(":")[2]) in living for (name,) in names)

    @contextmanager
    def scorer_caught_at_work(self):
        """The scoring worker, suspended at a moment when it holds a lease."""
        (scorer,) = self.processes("scoring")

        def catch():
            scorer.suspend()
            wait_for(lambda: scorer.status() == psutil.STATUS_STOPPED, every=0.001)
            # Twice, since a commit that it had sent may still be on its way.
            if self.count("running") and self.count("running"):
                return True
            scorer.resume()
            return False

        wait_for(catch, every=0.02)
        try:
            yield scorer
        finally:
            with suppress(psutil.NoSuchProcess):
                scorer.resume()

    def send_tasks(self, keys):
        url = self.redis.url if self.redis else f"sqla+sqlite:///{self.data / 'broker.sqlite3'}"
        app = Celery(broker=url, set_as_current=False, fixups=[])
        options = {} if self.redis else {"poolclass": NullPool}  # The file may be replaced.
        with app.connection_for_write(transport_options=options) as connection:
            for key in keys:
                app.send_task("scoring", [str(key)], queue="scoring", connection=connection)

    def messages_sent(self):
        if self.redis:
            with self.redis.connect() as client:
                return client.info("commandstats").get("cmdstat_lpush", {}).get("calls", 0)
        with closing(sqlite3.connect(self.data / "broker.sqlite3", timeout=30)) as connection:
            query = "SELECT max(seq) FROM sqlite_sequence WHERE name = 'kombu_message'"
            return connection.execute(query).fetchone()[0] or 0

    def assert_celery_delivers(self):
        """Workers find entries without the broker, which would hide a broker that never came back."""
        ((key,),) = self.sql("SELECT id FROM submissions_submission WHERE phase_id IS NULL LIMIT 1")
        self.sql(
            "UPDATE submissions_submission SET status = 'queued', attempts = 0, due_at = %s WHERE id = %s",
            "2999-01-01 00:00:00",
            key,
        )

        def is_delivered():
            self.send_tasks([uuid.UUID(str(key))])
            return not self.count("queued", "running")

        wait_for(is_delivered, every=0.3)
