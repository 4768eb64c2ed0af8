from pathlib import Path

import click

from riskboard.commands.backup import contents, loading_site, require_all_files, working


@click.command("restore")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def command(file: Path) -> None:
    """Fill an empty site from the backup FILE, on any kind of database and storage."""
    with loading_site():
        from riskboard.backups.restoring import restore

    with working("Nothing was restored.") as progress:
        manifest = restore(file, progress)
    click.echo(f"Restored {contents(manifest)}. Start the site, or restart it if it is running.")
    require_all_files(manifest)
