"""`riskboard render`: draw a report again from its results."""

from pathlib import Path

import click


@click.command()
@click.argument("results", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--public", is_flag=True, help="Write the public form, which shows no patient's outcome.")
def command(results: Path, folder: Path, public: bool) -> None:
    """Write the report in a RESULTS file to FOLDER, with every model's figures as SVG and PDF."""
    from reporting.public import public_form
    from reporting.report import write_report
    from reporting.results_file import read_results
    from riskboard.terminal import progress_bar

    if public and results.resolve() == (folder / "results.json").resolve():
        raise click.UsageError("The public form would replace the exact results. Choose another folder.")
    found = read_results(results.read_bytes(), results.name)
    with progress_bar() as progress:
        write_report(public_form(found) if public else found, folder, progress, every_figure=True)
    click.echo(folder / "index.html")
