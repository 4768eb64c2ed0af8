import gc
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from riskboard.backups.layout import Manifest
    from scoring.progress import Progress


@click.command("backup")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def command(file: Path) -> None:
    """Write the whole site to FILE. The site can keep running."""
    with loading_site():
        from riskboard.backups.saving import save

    with working("No backup was written.") as progress:
        manifest = save(file, progress)
    click.echo(f"{file} holds {contents(manifest)}. It includes the hidden outcomes: keep it private.")
    require_all_files(manifest)


@contextmanager
def loading_site() -> Iterator[None]:
    """What is imported stays, and searching it for garbage would take a quarter of a small backup's time."""
    gc.disable()
    try:
        from riskboard.startup import load_django

        load_django()
        yield
    finally:
        gc.freeze()
        gc.enable()


@contextmanager
def working(consequence: str) -> Iterator["Progress"]:
    from django.db import connection

    from challenge.errors import OUTAGES
    from riskboard.startup import connect
    from riskboard.terminal import progress_bar

    connect()
    try:
        with closing(connection), progress_bar() as progress:
            yield progress
    except OUTAGES as error:
        cause = str(error).partition("\n")[0].rstrip(".")
        raise click.ClickException(f"{cause}. {consequence}") from error


def contents(manifest: "Manifest") -> str:
    entries = manifest.tables["submissions.submission"].rows
    moment = f"{manifest.made_at:%Y-%m-%d %H:%M:%S} UTC"
    return f"the site as of {moment} (submissions: {entries:,}; stored files: {len(manifest.files):,})"


def require_all_files(manifest: "Manifest") -> None:
    if missing := manifest.missing_files:
        raise click.ClickException(
            f"The backup lacks {len(missing):,} of the stored files, lost or damaged on the site: "
            f"{', '.join(missing[:5])}{', and more' if missing[5:] else ''}. Everything else is complete."
        )
