"""A whole site on one machine: web server and workers under one supervisor."""

import os
import socket
from collections.abc import Callable

from riskboard.processes.supervisor import Supervisor
from riskboard.startup import LOOPBACK, open_site_on
from scoring.errors import InputError


def prepare(port: int) -> None:
    """Open the site that `serve` will run on this port."""
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError as error:
        raise InputError(f"Port {port} is not free. Choose another with --port.") from error
    os.environ.setdefault("RISKBOARD_LOGS", "text")
    open_site_on(port)


def serve(port: int, *, on_ready: Callable[[], None], once: Callable[[], bool] = lambda: True) -> None:
    """Run until stopped. The web server starts when `once()` holds; `on_ready` waits for a scorer too."""
    from django.utils import timezone

    from submissions.models import Job, Submission, Worker

    scorers = Worker.objects.filter(queue=Submission.queue, seen_at__gte=timezone.now())
    with Supervisor() as supervisor:
        supervisor.start("worker", "--queue", Submission.queue)
        if not once():
            supervisor.start("worker", "--queue", Job.queue)
        if not supervisor.watch(until=once):
            return
        supervisor.start("web", "--port", str(port))
        if supervisor.watch(until=lambda: scorers.exists() and _answers(port)):
            supervisor.start("worker", "--queue", Job.queue)  # Last if it can be, since nobody waits for it.
            on_ready()
            supervisor.watch()


def _answers(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0
