"""`riskboard study`, from file to finished report, on the simulated biopsy cohorts."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks.timing import duration, print_table, seconds, verdict
from riskboard.demo.biopsies import simulate_biopsies

MODELS = Path(__file__).parents[1] / "examples/models"
TARGET_SECONDS = 300


def run(study: str, model: Path, data: Path, *options: str) -> float:
    line = [sys.executable, "-m", "riskboard", "study", study, str(model), str(data), *options]
    line += ["--out", str(data.with_name(study))]
    return seconds(partial(subprocess.run, line, check=True, capture_output=True), 1)


def studies(folder: Path) -> Iterator[tuple[str, ...]]:
    usual, large = folder / "usual.csv", folder / "large.csv"
    simulate_biopsies().to_csv(usual, index=False)
    copies = [simulate_biopsies(seed) for seed in range(10)]
    renamed = [
        rows.assign(id=rows.id + f"-{at}", patient=rows.patient + f"-{at}") for at, rows in enumerate(copies)
    ]
    pd.concat(renamed).to_csv(large, index=False)

    # The large runs do less of what repeats, to keep the benchmark short.
    for study, stem, settings, options, lighter in (
        ("recalibration", "recalibrated", "", (), ""),
        ("missing", "missing", "imputations = 1\n", (), " (1 imputation, not 30)"),
        ("shapes", "shapes", "", ("--bootstraps", "5"), " (5 bootstraps, not 200)"),
    ):
        model, light = MODELS / f"biopsy-{stem}.toml", folder / "light.toml"
        light.write_text(settings + model.read_text(encoding="utf-8"), encoding="utf-8")
        taken = run(study, model, usual)
        yield (
            study,
            duration(taken),
            verdict(taken < TARGET_SECONDS),
            duration(run(study, light, large, *options)) + lighter,
        )


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        header = ["Study", "18,400 rows, defaults", "Within 5 min", "184,000 rows"]
        print_table("Validation studies", header, studies(Path(name)))


if __name__ == "__main__":
    main()
