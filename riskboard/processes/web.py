"""The web server."""

import gc
import logging
import socket
import struct
import time
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.db import connections
from django.urls import get_resolver
from gunicorn.app.base import BaseApplication
from gunicorn.glogging import Logger
from gunicorn.http.errors import ParseException

from riskboard.broker import app
from riskboard.home import serving
from riskboard.wsgi import application

THREADS = 8  # Each has one database connection at most.
LINGER_SECONDS = 5


class SiteLogger(Logger):
    def setup(self, cfg: Any) -> None:
        """Leave gunicorn's messages to the site's own handler."""
        self.loglevel = logging.WARNING
        self.error_log.propagate = True


def _drop_silent_clients(server: Any) -> None:
    """A stalled client would keep its thread for ever. Connections inherit these limits from the listener."""
    limit = struct.pack("ll", settings.CLIENT_TIMEOUT_SECONDS, 0)
    for listener in server.LISTENERS:
        for option in (socket.SO_RCVTIMEO, socket.SO_SNDTIMEO):
            listener.setsockopt(socket.SOL_SOCKET, option, limit)


def _discard_unread_body(worker: Any, request: Any, environ: dict[str, Any], response: Any) -> None:
    """Closing on a body that is still arriving can lose a refusal, and a proxy then answers a blank 502."""
    if response is None or not response.headers_sent or response.status_code < 300:
        return
    connection, deadline = environ["gunicorn.socket"], time.monotonic() + LINGER_SECONDS
    with suppress(OSError, ParseException):  # The sender has the answer and has left, or has stalled.
        while (left := deadline - time.monotonic()) > 0:
            connection.settimeout(left)
            if not request.body.read(4096):
                break


class Server(BaseApplication):
    def __init__(self, host: str, port: int, processes: int) -> None:
        self.options = {
            "bind": f"[{host}]:{port}" if ":" in host else f"{host}:{port}",
            "workers": processes,
            "threads": THREADS,
            "worker_class": "gthread",
            "graceful_timeout": 5,
            # Longer than proxies and clients keep an idle connection, or an upload could meet its closing.
            "keepalive": 130,
            "logger_class": SiteLogger,
            "when_ready": _drop_silent_clients,
            "post_request": _discard_unread_body,
            "forwarded_allow_ips": "",  # RISKBOARD_PROXIES alone decides whose headers count.
            "control_socket_disable": True,
        }
        super().__init__()

    def load_config(self) -> None:
        for name, value in self.options.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        return application


def run(host: str, port: int, processes: int) -> None:
    get_resolver().url_patterns  # noqa: B018  Import every view once, before the fork.
    app.amqp.router  # noqa: B018  And the broker's transport, or the first upload would wait for it.
    connections.close_all()
    gc.freeze()  # Or a large page would now and then wait while every module's objects are walked.
    with serving(settings.DATA_FOLDER, settings.SITE_URL):
        Server(host, port, processes).run()
