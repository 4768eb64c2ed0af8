"""The web server."""

from typing import Any

from django.db import connections
from django.urls import get_resolver
from gunicorn.app.base import BaseApplication

from riskboard.broker import app
from riskboard.wsgi import application

THREADS = 8


class Server(BaseApplication):
    def __init__(self, host: str, port: int, processes: int) -> None:
        self.options = {
            "bind": f"[{host}]:{port}" if ":" in host else f"{host}:{port}",
            "workers": processes,
            "threads": THREADS,
            "worker_class": "gthread",
            "graceful_timeout": 5,
            "loglevel": "warning",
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
    Server(host, port, processes).run()
