"""Telling the workers of new work. No request waits for this, and workers find what it fails to send."""

import logging
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

from celery import current_app
from kombu.connection import Connection

REST_SECONDS = 2

logger = logging.getLogger(__name__)


class Outbox:
    def __init__(self) -> None:
        self._sender = ThreadPoolExecutor(1, thread_name_prefix="outbox")
        self._connection: Connection | None = None
        self._resting_until = 0.0

    def post(self, queue: str, key: uuid.UUID) -> None:
        self._sender.submit(self._send, queue, key)

    def _send(self, queue: str, key: uuid.UUID) -> None:
        if time.monotonic() < self._resting_until:
            return  # Or a frozen broker would cost each waiting message a time-out.
        try:
            self._connection = self._connection or current_app.connection_for_write()
            current_app.send_task(queue, args=[str(key)], queue=queue, connection=self._connection)
        except Exception as error:
            logger.warning("The broker took no message: %s", type(error).__name__)
            # After a failure the SQLite transport's session refuses everything, so start afresh.
            broken, self._connection = self._connection, None
            try:
                if broken:
                    broken.collect()
            finally:
                self._resting_until = time.monotonic() + REST_SECONDS


post = Outbox().post
