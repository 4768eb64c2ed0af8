"""The report of the study of missing predictors."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from reporting.blocks import Block, Figure, Notice, Paragraph, Section, Spec, Table
from reporting.figures.calibration import calibration
from reporting.figures.forest import ForestRow, forest
from reporting.figures.matrix import Scale, matrix
from reporting.figures.violin import violin
from reporting.formatting import count, counted, estimate, number, percent
from reporting.studies.common import chi2, cohort_table, label, median_and_range, notices, small_multiples
from scoring.undefined import Result

TITLE = "Six strategies for missing predictors"
STRATEGIES = {
    "available-cases": (
        "Available cases",
        "The patient's known predictors, on the pooled rows that have them all.",
    ),
    "iterative-bic": (
        "Iterative BIC",
        "The same with stepwise BIC and interactions, restarted when a predictor drops out.",
    ),
    "cohort-ensemble": (
        "Cohort ensemble",
        "The mean risk from a model for each cohort, on the predictors it measured.",
    ),
    "categorisation": (
        "Categorisation",
        "One model; each optional predictor is a category with a missing level.",
    ),
    "indicator": ("Missing indicator", "One model; numbers keep their values, beside an indicator of a gap."),
    "imputation": (
        "Imputation",
        "Coefficients averaged over chained imputations; a new gap takes the training mean.",
    ),
}
LARGE = "Mean predicted risk − observed rate"
LARGE_MEANING = (
    "Calibration in the large is the mean predicted risk less the observed rate: above 0, risks are too high."
)
AUC_MEANING = "The AUC is the chance that a patient with the outcome gets a higher risk than one without."


def sections(results: Result) -> list[Section]:
    held_out = [row for row in results["validations"] if not row["external"]]
    outside = [row for row in results["validations"] if row["external"]]
    design = Paragraph(
        f"Each strategy predicts the outcome ({results['outcome']}) in a cohort that it has not learned "
        "from, "
        "using whichever predictors each patient has. Imputation makes "
        f"{counted(results['imputations'], 'set')}."
    )
    gaps = Figure(
        "gaps",
        "Missing values by cohort",
        "The share of each cohort's rows that lack a predictor; 100% means that it was never collected.",
        partial(_gaps, results),
    )
    methods = Table("strategies", "The strategies", ["Strategy", "Model"], list(STRATEGIES.values()))
    return [
        Section("Design and data", [design, *notices(results), methods, cohort_table(results), gaps]),
        Section("Leaving one cohort out", _held_out(results, held_out)),
        Section("External validation", _external(results, outside)),
        Section("Calibration by tenths of risk", _calibration(results, [*outside, *held_out])),
    ]


def _name(row: Result) -> str:
    return STRATEGIES[row["strategy"]][0]


def _gaps(results: Result) -> Spec:
    cohorts = results["cohorts"].values()
    names = list(next(iter(cohorts))["predictors"])
    shares = np.array([[1 - cohort["predictors"][name]["known"] for cohort in cohorts] for name in names])
    scale = Scale(
        "Rows without a value", (0, 0.5, 1), ("#f7f7f7", "#92c5de", "#2166ac"), "format(datum.value, '.0%')"
    )
    printed = [[percent(share) for share in row] for row in shares] if max(shares.shape) <= 12 else []
    return matrix(
        shares, [label(results, name) for name in names], list(results["cohorts"]), scale, printed=printed
    )


def _held_out(results: Result, rows: Sequence[Result]) -> list[Block]:
    if not rows:
        return []
    summary = []
    for strategy, across in results["strategies"].items():
        pooled = across["pooled_auc"] or {}
        summary.append(
            [
                STRATEGIES[strategy][0],
                median_and_range(across["auc"]),
                estimate(pooled.get("estimate"), pooled.get("ci")),
                percent(pooled.get("i2")),
                median_and_range(across["calibration_in_the_large"]),
            ]
        )

    def spread(key: str, axis: str, line: float | None) -> Spec:
        values = {name: [row[key] for row in rows if _name(row) == name] for name, _ in STRATEGIES.values()}
        return violin(values, axis, line=line)

    points = "Each point is a held-out cohort; boxes show the median and quartiles."
    return [
        Table(
            "held-out-summary",
            "Across the held-out cohorts",
            [
                "Strategy",
                "AUC, median (range)",
                "Pooled AUC (95% CI)",
                "I²",
                "Calibration in the large, median (range)",
            ],
            summary,
            f"{AUC_MEANING} It is pooled with random effects; I² is the share of its variation that lies "
            "between cohorts.",
        ),
        Figure(
            "held-out-auc",
            "AUC in the held-out cohorts",
            f"{points} Higher is better.",
            partial(spread, "auc", "AUC", None),
        ),
        Figure(
            "held-out-calibration",
            "Calibration in the large in the held-out cohorts",
            f"{points} {LARGE_MEANING}",
            partial(spread, "calibration_in_the_large", LARGE, 0),
        ),
        _details("held-out", "Each held-out cohort", rows),
    ]


def _external(results: Result, rows: Sequence[Result]) -> list[Block]:
    if not results["external"]:
        return [
            Notice("No cohort was kept out of all training. Name one with --external to add this validation.")
        ]
    blocks: list[Block] = [_details("external", "The external cohorts", rows)] if rows else []
    for at, cohort in enumerate(dict.fromkeys(row["cohort"] for row in rows), 1):
        own = [row for row in rows if row["cohort"] == cohort]
        for stem, key, title, axis, line, meaning in (
            ("auc", "auc", "AUC", "AUC", None, AUC_MEANING),
            ("calibration", "calibration_in_the_large", "Calibration in the large", LARGE, 0, LARGE_MEANING),
        ):
            estimates = [ForestRow(_name(row), row[key], row[f"{key}_ci"]) for row in own]
            draw = partial(forest, estimates, axis, line=line)
            blocks.append(
                Figure(
                    f"external-{at}-{stem}", f"{title} in {cohort}", f"With 95% intervals. {meaning}", draw
                )
            )
    return blocks


def _details(key: str, title: str, rows: Sequence[Result]) -> Table:
    header = [
        "Cohort",
        "Strategy",
        "Rows",
        "AUC (95% CI)",
        "Calibration in the large (95% CI)",
        "Slope",
        "Hosmer-Lemeshow",
    ]
    cells = [
        [
            row["cohort"],
            _name(row),
            count(row["n"]),
            estimate(row["auc"], row["auc_ci"]),
            estimate(row["calibration_in_the_large"], row["calibration_in_the_large_ci"]),
            number(row["calibration_slope"], 2),
            number(chi2(row), 1),
        ]
        for row in rows
    ]
    caption = (
        "A slope below 1 means that risks are too extreme; a lower Hosmer-Lemeshow statistic, a closer fit."
    )
    return Table(key, title, header, cells, caption)


def _calibration(results: Result, rows: Sequence[Result]) -> list[Block]:
    def draw(cohort: str) -> Spec:
        own = [row for row in rows if row["cohort"] == cohort]
        reach = max(max(group["predicted"], *group["ci"]) for row in own for group in row["calibration"])
        panels = ((_name(row), calibration({cohort: row["calibration"]}, reach=reach)) for row in own)
        return small_multiples(panels, size={"width": 190, "height": 190})

    return [
        Figure(
            f"deciles-{at}",
            f"Calibration in {cohort} ({'external' if cohort in results['external'] else 'held out'})",
            "Each point is a tenth of the patients, with a 95% interval. Below the diagonal, risks are "
            "too high.",
            partial(draw, cohort),
        )
        for at, cohort in enumerate(dict.fromkeys(row["cohort"] for row in rows), 1)
    ]
