"""The web server."""

import gc
import logging
import socket
import struct
from typing import Any

from django.conf import settings
from django.db import connections
from django.urls import get_resolver
from gunicorn.app.base import BaseApplication
from gunicorn.glogging import Logger

from riskboard.broker import app
from riskboard.home import serving
from riskboard.wsgi import application

THREADS = 8  # Each has one database connection at most.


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
