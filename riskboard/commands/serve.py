import click

port_option = click.option("--port", default=8000, type=click.IntRange(1, 65535), help="Port to listen on.")


@click.command("serve")
@port_option
def command(port: int) -> None:
    """Run a whole site on this machine, until stopped."""
    from riskboard.processes import embedded

    embedded.prepare(port)
    from django.conf import settings

    from riskboard.accounts.people import first_run_invitation

    def announce() -> None:
        click.echo(f"riskboard is at {settings.SITE_URL}/ and keeps its data in {settings.DATA_FOLDER}.")
        if invitation := first_run_invitation():
            click.echo(invitation)

    click.echo("Starting. The first start takes longer, because it compiles the scorer.", err=True)
    embedded.serve(port, on_ready=announce)
