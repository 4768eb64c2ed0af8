"""Loads the files named on the command line, and names their models."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from scoring.data import Outcomes, Predictions
from scoring.errors import AmbiguousColumnError, InputError
from scoring.inputs.limits import read_bytes
from scoring.inputs.outcomes import outcomes_from, read_outcomes_table, with_classes
from scoring.inputs.predictions import read_predictions, read_wide
from scoring.inputs.problems import listed, printable, quoted
from scoring.inputs.table import read_table_file
from scoring.progress import Progress
from scoring.settings import Columns, Settings

PACKED = (".gz", ".bz2", ".xz", ".zip")
TABLES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods")


@dataclass(frozen=True)
class Model:
    path: Path
    column: str | None
    predictions: Predictions


@dataclass
class Files:
    outcomes_path: Path
    outcomes: Outcomes
    columns: Columns
    settings: Settings
    wide: bool
    other_ids: list[str]
    contents: dict[Path, bytes]
    """Kept, since a pipe can be read only once."""
    notices: list[str]
    models: dict[str, Model] = field(default_factory=dict)

    @property
    def predictions(self) -> dict[str, Predictions]:
        return {name: model.predictions for name, model in self.models.items()}

    def model_named(self, wanted: str) -> str:
        """By its name, in any letter case, or by its file."""
        if wanted in self.models:
            return wanted
        found = [
            name
            for name, model in self.models.items()
            if name.casefold() == wanted.casefold() or model.path.absolute() == Path(wanted).absolute()
        ]
        if len(found) != 1:
            raise InputError(
                f"The reference {quoted(wanted)} is not one of the models: {listed([*self.models], most=12)}."
            )
        return found[0]


def load_files(
    outcomes_path: Path,
    paths: Sequence[Path],
    columns: Columns,
    settings: Settings,
    *,
    score_column: str | None,
    wide: bool,
    other_sets: Sequence[Path],
    progress: Progress,
) -> Files:
    """Read them all, and report the problems of every prediction file together."""
    data = read_bytes(outcomes_path)
    table = read_outcomes_table(data, str(outcomes_path), columns)
    settings = with_classes(table, columns, settings)
    outcomes = outcomes_from(table, columns, settings)
    others = [
        id_
        for path in other_sets
        for id_ in read_table_file(path, expect=[columns.id]).column(columns.id).cells
    ]
    notices = [f"{outcomes_path}: {notice}" for notice in table.notices]
    files = Files(outcomes_path, outcomes, columns, settings, wide, others, {outcomes_path: data}, notices)
    # A pattern such as *.csv names the outcomes too, and may name a file again.
    distinct = {path.absolute(): path for path in paths}
    if not wide and len(distinct) > 1 and outcomes_path.absolute() in distinct:
        del distinct[outcomes_path.absolute()]
        notices.append(f"{outcomes_path}: This holds the outcomes, so it was not scored as a model.")
    found: list[Model] = []
    errors = []
    for done, path in enumerate(distinct.values()):
        progress("Reading files", done / len(distinct))
        try:
            found += _read_models(files, path, score_column)
        except AmbiguousColumnError as error:
            errors.append(f"{error} Use --score-column to choose, or --wide if each column is a model.")
        except InputError as error:
            errors.append(str(error))
        except OSError as error:
            errors.append(f"{path}: {error.strerror}.")
    if errors:
        heading = [f"{len(errors)} of {len(distinct)} prediction files have problems."] * (len(errors) > 1)
        raise InputError("\n\n".join(heading + errors))
    files.models = dict(zip(_model_names(found, wide), found, strict=True))
    return files


def _read_models(files: Files, path: Path, score_column: str | None) -> list[Model]:
    data = files.contents[path] = read_bytes(path)
    given = (data, str(path), files.outcomes, files.settings)
    if files.wide:
        models = [Model(path, *each) for each in read_wide(*given, other_ids=files.other_ids).items()]
    else:
        predictions = read_predictions(*given, other_ids=files.other_ids, score_column=score_column)
        models = [Model(path, score_column, predictions)]
    files.notices += [f"{path}: {notice}" for notice in models[0].predictions.notices]
    if files.columns.time_unit != "days" and models[0].predictions.time_to_event is not None:
        files.notices.append(
            f"{path}: timeToEvent is read as days, although follow-up is in {files.columns.time_unit}."
        )
    return models


def _model_names(models: list[Model], wide: bool) -> list[str]:
    """The stem or column. Models that would share a name get as much of their path as tells them apart."""

    def spellings(model: Model) -> list[str]:
        path = model.path.absolute()
        inner = Path(path.stem)
        stem = inner.stem if path.suffix.lower() in PACKED and inner.suffix.lower() in TABLES else path.stem
        names = [stem, f"{path.parent.name}/{stem}", path.name, str(model.path), str(path)]
        return [model.column or "", *(f"{name}/{model.column}" for name in names)] if wide else names

    options = [[printable(name) for name in spellings(model)] for model in models]
    names = [each[0] for each in options]
    for level in range(1, len(options[0])):
        counts = Counter(names)
        names = [each[level] if counts[name] > 1 else name for name, each in zip(names, options, strict=True)]
    if len(set(names)) < len(names):
        raise InputError(
            f"Two models would be called {quoted(Counter(names).most_common(1)[0][0])}. Rename one."
        )
    return names
