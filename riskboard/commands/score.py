"""`riskboard score`: score prediction files, with no server or database."""

from pathlib import Path
from typing import Any

import click

FILE = click.Path(dir_okay=False, path_type=Path)
COLUMN_OPTIONS = ("id", "time", "event", "outcome", "cohort", "year", "patient", "event_value", "time_unit")


def _names(ctx: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(name.strip() for value in values for name in value.split(",") if name.strip())


def _choice(*names: str) -> "click.Choice[str]":
    return click.Choice(names, case_sensitive=False)


@click.command("score", short_help="Score prediction files against known outcomes.")
@click.argument("outcomes", type=FILE)
@click.argument("predictions", type=FILE, nargs=-1, required=True)
@click.option(
    "--type", type=_choice("survival", "binary", "categories"), default="survival", help="Kind of outcome."
)
@click.option("--id", default="id", metavar="COLUMN", help="The outcomes' ids.")
@click.option("--time", default="time", metavar="COLUMN", help="Survival: the follow-up time.")
@click.option("--event", default="event", metavar="COLUMN", help="Survival: whether the event was observed.")
@click.option("--outcome", default="outcome", metavar="COLUMN", help="Binary and categories: the outcome.")
@click.option("--cohort", metavar="COLUMN", help="Each row's cohort.  [default: cohort, if present]")
@click.option("--year", metavar="COLUMN", help="Each row's year or date.  [default: year, if present]")
@click.option(
    "--patient", metavar="COLUMN", help="Where a patient has several rows.  [default: patient, if present]"
)
@click.option(
    "--event-value", metavar="VALUE", help="The value that means the event, for codings such as 1/2."
)
@click.option(
    "--time-unit", type=_choice("days", "months", "years"), default="days", help="Unit of the times."
)
@click.option("--months", default="6:30", metavar="FIRST:LAST", help="Survival: the window of the iAUC.")
@click.option(
    "--metric",
    type=_choice("iauc", "auc", "average_precision", "brier", "log_loss"),
    help="The score that ranks.  [default: iauc for survival, else auc]",
)
@click.option(
    "--classes", multiple=True, callback=_names, metavar="A,B,C", help="Categories: from the mildest up."
)
@click.option(
    "--endpoint",
    multiple=True,
    callback=_names,
    metavar="B,C",
    help="Categories: the classes that count as the event.  [default: the last]",
)
@click.option(
    "--within-cohorts/--across-cohorts",
    default=True,
    help="With several cohorts, rank by the mean of their scores, or by one score over all patients.",
)
@click.option("--score-column", metavar="COLUMN", help="The score's column, where several could be.")
@click.option("--wide", is_flag=True, help="Each column of a prediction file is one model.")
@click.option(
    "--other-set",
    "other_sets",
    type=FILE,
    multiple=True,
    help="A table of another validation set, whose ids are passed over in the predictions.",
)
@click.option("--reference", metavar="NAME", help="The model that the others are compared with.")
@click.option("--bootstraps", default=10_000, help="Resamples for intervals and Bayes factors; 0 skips them.")
@click.option("--permutations", default=10_000, help="Shuffles for the test against chance; 0 skips it.")
@click.option("--seed", default=0, help="Fixes the resamples and shuffles.")
@click.option("--json", "as_json", is_flag=True, help="Print every number as JSON.")
@click.option(
    "--report",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Also write the full report to this folder.",
)
@click.option("--public", is_flag=True, help="Write the report in its public form, which reveals no patient.")
def command(
    outcomes: Path,
    predictions: tuple[Path, ...],
    score_column: str | None,
    wide: bool,
    other_sets: tuple[Path, ...],
    reference: str | None,
    as_json: bool,
    report: Path | None,
    public: bool,
    **options: Any,
) -> None:
    """Score and rank the models in PREDICTIONS against OUTCOMES.

    A model is named after its file, or with --wide after its column. A higher score means a higher risk.
    """
    import json

    from riskboard.local.files import load_files
    from riskboard.terminal import progress_bar
    from scoring.settings import Columns, Settings, checked

    if public and not report:
        raise click.UsageError("--public needs --report DIR.")
    if score_column and (wide or options["type"] == "categories"):
        raise click.UsageError("--score-column cannot be used with --wide or --type categories.")
    columns = checked(Columns, {name: options.pop(name) for name in COLUMN_OPTIONS})
    settings = checked(Settings, options)
    with progress_bar() as progress:
        files = load_files(
            outcomes,
            predictions,
            columns,
            settings,
            score_column=score_column,
            wide=wide,
            other_sets=other_sets,
            progress=progress,
        )
        reference = files.model_named(reference) if reference else None
        if report:
            from riskboard.local.report import write_local_report

            results = write_local_report(files, reference, report, public=public, progress=progress)
        else:
            from scoring.evaluate import evaluate

            given = (files.outcomes, files.predictions, files.settings)
            results = evaluate(*given, reference=reference, progress=progress).results
    for notice in files.notices + results["notices"]:
        click.echo(notice, err=True)
    if report:
        click.echo(f"Wrote the report to {report / 'index.html'}", err=True)
    if as_json:
        click.echo(json.dumps(results, indent=2, allow_nan=False))
    else:
        from riskboard.local.ranking import ranking_text

        click.echo(ranking_text(results))
