"""The whole report, from files to a folder; and what the results site asks of it.

No other platform makes such a report, so the only peer is for one part: lifelines and Matplotlib drawing a
Kaplan-Meier figure.
"""

import io
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.report_inputs import simulated_inputs
from benchmarks.timing import duration, print_table, seconds, verdict, with_peak_megabytes
from reporting.archive import make_archive, verify_archive
from reporting.blocks import Figure
from reporting.export import figure_json, spec_as_svg, svg_as_pdf
from reporting.public import public_form
from reporting.report import Report, write_report
from reporting.results import build_results
from reporting.results_file import results_json
from scoring.scorer import warm_up
from scoring.settings import OutcomeKind

CASES: tuple[tuple[OutcomeKind, int, int, dict[str, int], int | None], ...] = (
    ("survival", 51, 313, {}, 15),
    ("survival", 500, 3_130, {}, 120),
    ("categories", 50, 2_400, {"cohorts": 5, "years": 6}, None),
    ("survival", 3, 100_000, {"bootstraps": 200, "permutations": 200}, None),
)
MOST_MEGABYTES = 2048


def whole_report(
    kind: OutcomeKind, models: int, patients: int, options: dict[str, Any]
) -> tuple[float, float, int]:
    inputs = simulated_inputs(kind, models, patients, **options)
    start = time.perf_counter()
    results = build_results(inputs)
    built = time.perf_counter()
    with tempfile.TemporaryDirectory() as folder:
        write_report(results, Path(folder))
    return built - start, time.perf_counter() - built, results["clusters"]["n"]


def whole_reports() -> Iterator[list[str]]:
    for kind, models, patients, options, target in CASES:
        (building, writing, clustered), peak = with_peak_megabytes(
            whole_report, kind, models, patients, options
        )
        total = building + writing
        size = ", ".join(
            [f"{kind}, {models} × {patients:,}", *(f"{value} {key}" for key, value in options.items())]
        )
        goal = f"{target} s, 2 GB: {verdict(total <= target and peak <= MOST_MEGABYTES)}" if target else ""
        yield [size, *map(duration, (building, writing, total)), f"{peak:,.0f} MB", f"{clustered:,}", goal]


def peer_figure(data: bytes) -> None:
    import pandas as pd
    from lifelines import KaplanMeierFitter
    from lifelines.plotting import add_at_risk_counts
    from matplotlib.figure import Figure

    frame, figure = pd.read_csv(io.BytesIO(data)), Figure()
    axes = figure.subplots()
    fits = [KaplanMeierFitter().fit(half["time"], half["event"]) for half in (frame[::2], frame[1::2])]
    for fit in fits:
        fit.plot_survival_function(ax=axes, show_censors=True)
    add_at_risk_counts(*fits, ax=axes, fig=figure)
    figure.savefig(io.BytesIO(), format="svg")


def requests() -> Iterator[list[str]]:
    inputs = simulated_inputs("survival", 51, 313)
    results = build_results(inputs)
    forms = results_json(results), results_json(public_form(results))
    archive = make_archive(inputs, *forms)

    def drawn(key: str) -> bytes:
        return spec_as_svg(figure_json(Report(results).exhibit(Figure, key)))

    work = {
        "Public form": lambda: public_form(results),
        "Three-panel figure (AUC and two Kaplan-Meier), SVG": lambda: drawn("model-7-performance"),
        "Peer: one Kaplan-Meier panel by lifelines, SVG": lambda: peer_figure(
            inputs.validation.outcomes.data
        ),
        "Heat map, PDF": lambda: svg_as_pdf(drawn("meta-analysis")),
        "Archive": lambda: make_archive(inputs, *forms),
        "Verify": lambda: verify_archive(io.BytesIO(archive)),
    }
    for name, call in work.items():
        yield [name, duration(seconds(call))]


if __name__ == "__main__":
    warm_up()
    header = ["Models × patients", "Results", "Files", "Total", "Peak memory", "Patients clustered", "Target"]
    print_table("The whole report, in a new process", header, whole_reports())
    print_table("Parts of the report for 51 models × 313 patients", ["Part", "Time"], requests())
