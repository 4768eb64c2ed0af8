"""`riskboard verify`: check a report against its own inputs."""

from pathlib import Path

import click


@click.command()
@click.argument("archive", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--most", default=50, type=click.IntRange(0), help="List at most this many differences; 0 lists all."
)
def command(archive: Path, most: int) -> None:
    """Recompute a report's numbers from the organiser's ARCHIVE.

    Lists those that differ, and exits with 1 if there are any.
    """
    from importlib.metadata import version

    from reporting.archive import verify_archive
    from riskboard.terminal import progress_bar

    with progress_bar() as progress:
        found = verify_archive(archive, progress)
    for place in found.newer:
        click.echo(f"{place} is newer than the archive, so there is nothing to compare it with.")
    if not found.differences:
        click.echo(f"All {found.checked:,} values agree with the inputs.")
        return
    shown = found.differences[: most or None]
    click.echo("\n".join(shown))
    more = " Use --most 0 to list them all." if len(shown) < len(found.differences) else ""
    click.echo(f"Different: {len(found.differences):,} of {found.checked:,} values.{more}")
    if found.takes_rows_for_patients:
        click.echo(
            "Some patients have several rows, and the archive's format is from when most tests and intervals "
            "counted rows as patients. That changes those, and which small groups are shown."
        )
    if found.software != version("riskboard"):
        click.echo(
            f"The archive was made by riskboard {found.software!r}, and this is {version('riskboard')}."
        )
    raise SystemExit(1)
