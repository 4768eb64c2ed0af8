import warnings

import click

QUEUES = ("scoring", "jobs")


@click.command("worker")
@click.option("--queue", type=click.Choice(QUEUES), help="Serve one queue; by default, a process for each.")
@click.option("--threads", default=2, type=click.IntRange(1), help="Entries scored at a time.")
def command(queue: str | None, threads: int) -> None:
    """Run only the workers that score entries and do long jobs."""
    from riskboard.processes.supervisor import Supervisor, stop_with_parent
    from riskboard.startup import open_site

    stop_with_parent()
    open_site()
    if queue is not None:
        from celery.exceptions import SecurityWarning

        from riskboard.hosting.database import limit_waits
        from riskboard.processes import worker

        # It warns root of pickled messages, and these workers accept only JSON.
        warnings.filterwarnings("ignore", category=SecurityWarning)
        limit_waits(patience=1 if queue == "scoring" else 4)
        worker.run(queue, threads if queue == "scoring" else 1)
        return
    with Supervisor() as supervisor:
        for name in QUEUES:
            supervisor.start("worker", "--queue", name, "--threads", str(threads))
        supervisor.watch()
