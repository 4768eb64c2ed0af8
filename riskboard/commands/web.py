import click

from riskboard.commands.serve import port_option


@click.command("web")
@click.option("--host", default="127.0.0.1", help="Address to listen on.")
@port_option
@click.option("--processes", default=2, type=click.IntRange(1), help="Web processes.")
def command(host: str, port: int, processes: int) -> None:
    """Run only the web server."""
    from riskboard.processes.supervisor import stop_with_parent
    from riskboard.startup import open_site_on

    stop_with_parent()
    open_site_on(port)
    from riskboard.accounts.people import first_run_invitation
    from riskboard.processes import web

    if invitation := first_run_invitation():
        click.echo(invitation)
    web.run(host, port, processes)
