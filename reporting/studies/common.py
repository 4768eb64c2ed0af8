"""What the studies' reports share."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from reporting.blocks import Block, Figure, Notice, Page, Section, Spec, Table
from reporting.document import write_document
from reporting.figures import theme
from reporting.formatting import MISSING, count, estimate, number, percent
from reporting.results_file import results_json
from scoring.progress import Progress, silent
from scoring.undefined import Result

PANEL = {"width": 230, "height": 170}


def write_study(
    results: Result, title: str, sections: Sequence[Section], folder: Path, progress: Progress = silent
) -> None:
    """Write index.html, results.json, tables/ and figures/."""
    banner = results.get("banner", "")

    def stamped(block: Block) -> Block:
        return replace(block, stamp="Simulated data") if banner and isinstance(block, Figure) else block

    shown = [
        Section(section.title, list(map(stamped, section.blocks))) for section in sections if section.blocks
    ]
    write_document(
        folder, title, [Page("study", results["title"] or "Results", shown)], banner=banner, progress=progress
    )
    Path(folder, "results.json").write_bytes(results_json(results))


def label(results: Result, predictor: str) -> str:
    return results["labels"].get(predictor, predictor)


def small_multiples(titled: Iterable[tuple[str, Spec]], *, shared: str = "", size: Spec = PANEL) -> Spec:
    """Panels with one legend, and one scale for the axes in `shared`."""
    parts = [(title, spec | size) for title, spec in titled]
    for _, spec in parts:
        for layer in spec["layer"]:
            for channel in layer["encoding"].values():
                if (axis := channel.get("axis")) and "values" not in axis:
                    axis["tickCount"] = 4
    scales = {side: "shared" if side in shared else "independent" for side in "xy"}
    grid = theme.panels(parts, columns=2 if len(parts) in (2, 4) else 3)
    return grid | {"resolve": {"scale": scales}} if len(parts) > 1 else grid


def cohort_table(results: Result) -> Table:
    cohorts = results["cohorts"].values()
    rows: list[list[str]] = [
        ["Rows", *(count(cohort["n"]) for cohort in cohorts)],
        [f"Outcome: {results['outcome']}", *(percent(cohort["events"] / cohort["n"]) for cohort in cohorts)],
    ]
    for name in next(iter(cohorts))["predictors"]:
        cells = [cohort["predictors"][name] for cohort in cohorts]
        if any("median" in cell or "share" in cell for cell in cells):
            rows.append([label(results, name), *map(_summary, cells)])
        if any(cell["known"] < 1 for cell in cells):
            rows.append([f"{label(results, name)}: missing", *(percent(1 - cell["known"]) for cell in cells)])
    caption = (
        "Numbers show their median and quartiles; yes/no factors, the share of known values that say yes."
    )
    return Table("cohorts", "The cohorts", ["", *results["cohorts"]], rows, caption)


def _summary(cell: Result) -> str:
    if "median" in cell:
        return estimate(cell["median"], (cell["q1"], cell["q3"]), 1 if abs(cell["median"]) >= 1 else 3)
    return percent(cell["share"]) if "share" in cell else number(None)


def median_and_range(values: Result | None, digits: int = 3) -> str:
    return estimate(values["median"], (values["min"], values["max"]), digits) if values else MISSING


def chi2(validation: Result) -> float | None:
    return (validation["hosmer_lemeshow"] or {}).get("chi2")


def notices(results: Result) -> list[Block]:
    skipped = [f"{name} is not validated. {reason}" for name, reason in results["skipped"].items()]
    return [Notice(text) for text in (*skipped, *results["notices"])]
