"""kombu's SQLite channel, changed so that no lock lasts longer than one statement.

Its own takes the write lock at every poll. A worker whose interpreter then stalls, as it does while a figure
is drawn, keeps that lock, and every other process times out.
"""

import json
from queue import Empty
from typing import Any

from kombu.transport import sqlalchemy
from sqlalchemy import text

ADD = text("INSERT INTO kombu_message (visible, payload, version, queue_id) VALUES (1, :payload, 1, :id)")
FIRST = text(
    "SELECT m.id, m.payload FROM kombu_message m JOIN kombu_queue q ON q.id = m.queue_id "
    "WHERE q.name = :queue AND m.visible ORDER BY m.id LIMIT 1"
)
CLAIM = text("UPDATE kombu_message SET visible = 0 WHERE id = :id AND visible")


class Channel(sqlalchemy.Channel):
    # kombu's two base classes name the second parameter differently.
    def _put(self, queue: str, payload: Any, **kwargs: Any) -> None:  # type: ignore[override]
        try:
            self.session.execute(ADD, {"payload": json.dumps(payload), "id": self._get_or_create(queue).id})
        finally:
            self.session.commit()

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        try:
            while message := self.session.execute(FIRST, {"queue": queue}).first():
                if self.session.execute(CLAIM, {"id": message.id}).rowcount:
                    return json.loads(message.payload)
            raise Empty
        finally:
            self.session.commit()
