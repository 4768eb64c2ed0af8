"""`riskboard fit`: fit a baseline, and write a file that can be submitted."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from baselines.fitted import Fitted
    from scoring.progress import Progress

EXISTING = click.Path(exists=True, dir_okay=False, path_type=Path)
NEW = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("model", type=EXISTING)
@click.argument("train", type=EXISTING, required=False)
@click.option("--predict", type=EXISTING, help="The patients to predict.")
@click.option("--out", type=NEW, help="Where to write the predictions; by default, standard output.")
@click.option("--save", type=NEW, help="Where to write the fitted model, as JSON.")
@click.option(
    "--report",
    type=click.Path(file_okay=False, path_type=Path),
    help="A folder for the coefficients, importances and figures.",
)
def command(
    model: Path,
    train: Path | None,
    predict: Path | None,
    out: Path | None,
    save: Path | None,
    report: Path | None,
) -> None:
    """Fit a baseline model and predict with it.

    MODEL is a model file (.toml), or a model that --save wrote (.json). TRAIN holds features and outcomes;
    a published or saved model needs none.
    """
    if out and not predict:
        raise click.UsageError("--out needs --predict, with the patients to predict.")
    if not (predict or save or report):
        raise click.UsageError("Say what to write: --predict, --save or --report.")
    _check_targets([path for path in (out, save) if path], [path for path in (model, train, predict) if path])

    from baselines.fitted import Fitted, fit_model
    from baselines.model_file import read_model_file
    from riskboard.terminal import progress_bar
    from scoring.inputs.limits import read_bytes
    from scoring.inputs.table import read_table_file

    fitted = None
    if model.suffix.casefold() == ".json":
        if train:
            raise click.UsageError(f"{model} is fitted already, so leave out the training file.")
        fitted = Fitted.from_json(read_bytes(model), str(model))
    model_file = fitted.model if fitted else read_model_file(read_bytes(model), str(model))
    # Read before fitting: a fault in this file should not cost the wait.
    patients = read_table_file(predict, expect=[model_file.id, *model_file.predictors]) if predict else None
    notices = []
    with progress_bar() as progress:
        if fitted is None:
            table = None
            if train and model_file.needs_training:
                table = read_table_file(train, expect=[*model_file.outcome_columns, *model_file.predictors])
                notices += [f"{train}: {notice}" for notice in table.notices]
            fitted = fit_model(model_file, table, progress)
        if save:
            save.write_text(fitted.to_json(), encoding="utf-8")
        predictions = None if patients is None else fitted.predictions_csv(patients)
        if out and predictions:
            out.write_bytes(predictions)
        if report:
            _write_report(report, fitted, model.stem, progress)

    if patients is not None:
        notices += [f"{predict}: {notice}" for notice in patients.notices] + fitted.prediction_notices(
            patients
        )
    for notice in [*fitted.notices, *notices]:
        click.echo(notice, err=True)
    if predictions and not out:
        click.echo(predictions, nl=False)


def _check_targets(targets: list[Path], sources: list[Path]) -> None:
    taken = {path.resolve() for path in sources}
    for target in targets:
        if target.resolve() in taken:
            raise click.UsageError(f"{target} is named twice, and would be overwritten.")
        if not target.parent.is_dir():
            raise click.UsageError(f"There is no folder {target.parent}.")
        taken.add(target.resolve())


def _write_report(folder: Path, fitted: "Fitted", name: str, progress: "Progress") -> None:
    from reporting.document import write_document
    from reporting.studies.fitted_model import model_page

    write_document(folder, fitted.model.title or name, [model_page(fitted)], progress=progress)
