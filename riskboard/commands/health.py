import socket

import click

from riskboard.commands.serve import port_option
from riskboard.commands.worker import QUEUES


@click.group("health")
def command() -> None:
    """Exit with 0 if a process on this host is well, and with 1 if it is not."""


@command.command()
@port_option
def web(port: int) -> None:
    """The web server answers, and reaches the database."""
    from http.client import HTTPConnection, HTTPException

    connection = HTTPConnection("127.0.0.1", port, timeout=10)
    try:
        connection.request("GET", "/healthz")
        response = connection.getresponse()
    except (OSError, HTTPException) as error:
        raise click.ClickException(f"No web server answers on port {port}.") from error
    if response.status != 200:
        raise click.ClickException(f"The web server answers with status {response.status}.")
    click.echo("ok")


@command.command()
@click.option("--queue", type=click.Choice(QUEUES), help="Ask about one queue; by default, about each.")
def worker(queue: str | None) -> None:
    """This host's workers have just reported to the database."""
    from django.db import DatabaseError

    from riskboard.startup import load_django

    load_django()
    from riskboard.hosting.database import limit_waits
    from riskboard.hosting.metrics import live_workers

    limit_waits()
    here = live_workers().filter(name__contains=f"@{socket.gethostname()}:")
    try:
        silent = set([queue] if queue else QUEUES) - set(here.values_list("queue", flat=True))
    except DatabaseError as error:
        raise click.ClickException("The database does not answer.") from error
    if silent:
        raise click.ClickException(f"No worker on this host serves {' or '.join(sorted(silent))}.")
    click.echo("ok")
