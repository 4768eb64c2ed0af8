"""Run every test that uses Django's database again, on PostgreSQL and Redis. It takes pytest's arguments."""

import os
import sys

import pytest

from tests.servers import NotInstalledError, Postgres, Redis


class DatabaseTestsOnly:
    def pytest_collection_modifyitems(self, config, items):
        config.hook.pytest_deselected(items=[item for item in items if not _uses_database(item)])
        items[:] = filter(_uses_database, items)


def _uses_database(item):
    return item.get_closest_marker("django_db") or {"db", "transactional_db"} & set(item.fixturenames)


def main(arguments):
    try:
        postgres, redis = Postgres(), Redis()
    except NotInstalledError as error:
        print(f"SKIPPED the run on PostgreSQL and Redis: {error}")
        return 1 if os.environ.get("NO_SKIPS") else 0
    with postgres, redis:
        os.environ.update(TEST_DATABASE_URL=postgres.url, TEST_REDIS_URL=redis.url)
        print("The database tests again, on PostgreSQL and Redis", flush=True)
        status = pytest.main(arguments, plugins=[DatabaseTestsOnly()])
    # The tests that were asked for by name may be ones that need no database.
    return 0 if arguments and status == pytest.ExitCode.NO_TESTS_COLLECTED else status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
