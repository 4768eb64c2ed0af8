from pathlib import Path

import click

from riskboard.commands.backup import contents, require_all_files, stopping


@click.command("restore")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def command(file: Path) -> None:
    """Fill an empty site from the backup FILE, on any kind of database and storage."""
    from riskboard.startup import load_django
    from riskboard.terminal import progress_bar

    load_django()
    from riskboard.backups.restoring import restore

    with progress_bar() as progress, stopping("Nothing was restored."):
        manifest = restore(file, progress)
    click.echo(f"Restored {contents(manifest)}. Start the site, or restart it if it is running.")
    require_all_files(manifest)
