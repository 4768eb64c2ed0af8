"""The embedded broker. A process that stalls, as one drawing figures does, must hold up no other."""

import sqlite3
from contextlib import closing

import pytest
from kombu import Connection

from riskboard import broker

# kombu's SQLite transport uses a loader that SQLAlchemy has deprecated.
pytestmark = pytest.mark.filterwarnings("ignore:The ``noload`` loader strategy")


@pytest.fixture
def queue(settings, tmp_path):
    settings.BROKER_FILE = tmp_path / "broker.sqlite3"
    options = broker._embedded()
    with Connection(options["broker_url"], transport_options=options["broker_transport_options"]) as link:
        yield link.SimpleQueue("scoring", no_ack=True)
        link.default_channel.session.close()
        link.default_channel.session.bind.dispose()


def test_messages_come_once_and_in_order(queue):
    for key in "abc":
        queue.put(key)
    assert [queue.get_nowait().payload for _ in "abc"] == ["a", "b", "c"]
    with pytest.raises(queue.Empty):
        queue.get_nowait()


def test_no_lock_is_held_from_one_statement_to_the_next(queue, settings):
    from sqlalchemy import event

    statements = []

    def write_from_elsewhere(*details):
        with closing(sqlite3.connect(settings.BROKER_FILE, timeout=0)) as other:
            other.execute("BEGIN IMMEDIATE")
        statements.append(details[2].split()[0])

    event.listen(queue.channel.session.bind, "after_cursor_execute", write_from_elsewhere)
    queue.put("a")
    assert queue.get_nowait().payload == "a"
    assert {"INSERT", "UPDATE"} <= set(statements)
