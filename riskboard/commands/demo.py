import click

from riskboard.commands.serve import port_option

READY = "All three demo challenges are ready."


@click.command("demo")
@port_option
def command(port: int) -> None:
    """Load three demo challenges once, then serve them."""
    from riskboard.processes import embedded

    embedded.prepare(port)
    import threading
    from concurrent.futures import Future

    from riskboard.demo import site
    from riskboard.terminal import progress_bar
    from scoring.errors import InputError

    site.require_own_site()
    first: Future[None] = Future()
    announced = threading.Event()

    def load() -> None:
        try:
            with progress_bar() as progress:
                site.load_first(progress)
        except Exception as error:
            first.set_exception(error)
            return
        first.set_result(None)
        announced.wait()
        try:
            with progress_bar() as progress:
                site.load_rest(progress)
            click.echo(READY)
        except InputError as error:
            click.echo(f"The published demos could not be loaded. {error}", err=True)

    def is_filled() -> bool:
        if not first.done():
            return False
        first.result()  # Raises what the loader met.
        return site.is_first_scored()

    def announce() -> None:
        click.echo(site.welcome())
        announced.set()

    click.echo("Starting. The first start compiles the scorer and loads the challenges.", err=True)
    # The workers score while it loads. If it is stopped part-way, the next run goes on from there.
    threading.Thread(target=load, daemon=True).start()
    embedded.serve(port, on_ready=announce, once=is_filled)
