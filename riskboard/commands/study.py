"""`riskboard study`: validation studies across cohorts and years."""

import importlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.group()
def command() -> None:
    """Run a validation study, and write its tables and figures."""


def _study(work: Callable[..., None]) -> click.Command:
    folder = click.Path(file_okay=False, path_type=Path)
    for decorate in (
        click.option("--simulated", is_flag=True, help="Label the report as simulated data."),
        click.option("--out", required=True, type=folder, metavar="DIR", help="The folder for the report."),
        click.argument("data", type=FILE),
        click.argument("model", type=FILE),
    ):
        work = decorate(work)
    return command.command()(work)


@_study
@click.option(
    "--external", multiple=True, metavar="COHORT", help="Keep this cohort out of all training. Repeatable."
)
def missing(**options: Any) -> None:
    """Compare six strategies for missing predictors, leaving out one cohort at a time."""
    _run("missing", **options)


@_study
def recalibration(**options: Any) -> None:
    """Compare a static model with its annual recalibration, by cohort and year."""
    _run("recalibration", **options)


@_study
@click.option(
    "--vary",
    multiple=True,
    metavar="COLUMN",
    help="Shape this predictor, not every continuous one. Repeatable.",
)
@click.option(
    "--bootstraps", default=200, type=click.IntRange(1, 10_000), help="Samples for the optimism correction."
)
def shapes(**options: Any) -> None:
    """Compare six shapes of continuous predictors, within and between cohorts."""
    _run("shapes", **options)


def _run(name: str, model: Path, data: Path, out: Path, simulated: bool, **options: Any) -> None:
    from baselines.model_file import read_model_file
    from baselines.training import read_training
    from reporting.studies.common import write_study
    from riskboard.demo.biopsies import ID_PREFIX, NOTICE
    from riskboard.terminal import progress_bar
    from scoring.inputs.limits import read_bytes
    from scoring.inputs.outcomes import read_outcomes_table

    study = getattr(importlib.import_module(f"baselines.studies.{name}"), f"{name}_study")
    report = importlib.import_module(f"reporting.studies.{name}")
    stated = read_model_file(read_bytes(model), model.name)
    table = read_outcomes_table(read_bytes(data), data.name, stated.columns)
    training = read_training(stated, table)
    # Find out now, not after the work, if the folder cannot be made.
    out.mkdir(parents=True, exist_ok=True)
    with progress_bar() as progress:
        results = study(training, progress=progress, **options)
        if simulated or all(row.startswith(ID_PREFIX) for row in training.outcomes.ids):
            results["banner"] = NOTICE
        write_study(results, report.TITLE, report.sections(results), out, progress)
    skipped = [
        f"{cohort} is not validated. {reason}" for cohort, reason in results.get("skipped", {}).items()
    ]
    for notice in (*table.notices, *skipped, *results.get("notices", ())):
        click.echo(f"Note: {notice}", err=True)
    click.echo(out / "index.html")
