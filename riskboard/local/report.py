"""Writes the report on files that were scored locally."""

from pathlib import Path
from typing import Any

from reporting.inputs import Entry, File, ReportInputs, ValidationSet
from reporting.public import public_form
from reporting.report import write_report
from reporting.results import build_results
from riskboard.local.files import Files
from scoring.inputs.problems import printable
from scoring.progress import Progress


def write_local_report(
    files: Files, reference: str | None, folder: Path, *, public: bool, progress: Progress
) -> dict[str, Any]:
    """Returns the organiser's results, whichever form is written."""
    sent = {path: File(name=printable(path.name), data=data) for path, data in files.contents.items()}
    entries = tuple(
        Entry(
            name=name,
            file=sent[model.path],
            kind="reference" if name == reference else "team",
            score_column=model.column,
            wide=files.wide,
        )
        for name, model in files.models.items()
    )
    validation = ValidationSet(
        settings=files.settings,
        columns=files.columns,
        outcomes=sent[files.outcomes_path],
        entries=entries,
        other_ids=tuple(files.other_ids),
    )
    results = build_results(
        ReportInputs(title="Validation of prediction models", validation=validation), progress
    )
    write_report(public_form(results) if public else results, folder, progress)
    return results
