"""The report of the study of shapes."""

from collections.abc import Sequence
from functools import partial
from statistics import fmean

from reporting.blocks import Block, Figure, Notice, Paragraph, Section, Spec, Table
from reporting.figures.forest import ForestRow, forest
from reporting.figures.lines import lines
from reporting.figures.violin import violin
from reporting.formatting import count, counted, estimate, listed, number, p_value, percent
from reporting.studies.common import cohort_table, label, notices, small_multiples
from scoring.undefined import Result

TITLE = "Shapes of continuous predictors"
SHAPES = {"linear": "Linear", "log": "Log", "fp1": "FP1", "fp2": "FP2", "rcs3": "RCS3", "rcs5": "RCS5"}
DIGITS = {"auc": 3, "brier_calibration": 4}


def sections(results: Result) -> list[Section]:
    design = Paragraph(
        f"A logistic model of the outcome ({results['outcome']}) is developed in each cohort, with each "
        "of six "
        f"shapes for {listed([label(results, name) for name in results['predictors']])}: linear, log, "
        "fractional "
        "polynomials of up to one or two powers (FP1, FP2), and restricted cubic splines with three or "
        "five knots "
        "(RCS3, RCS5). A model that moves to another cohort uses the predictors that both measured."
    )
    used = Table(
        "used",
        "Rows and predictors used",
        ["Cohort", "Complete rows", "Predictors"],
        [
            [name, count(cohort["n"]), ", ".join(cohort["predictors"])]
            for name, cohort in results["used"].items()
        ],
        "A cohort uses the predictors that at least 40% of its rows have, and the rows that have them all.",
    )
    return [
        Section("Design and data", [design, *notices(results), cohort_table(results), used]),
        Section("Internal and external validation", _validation(results)),
        Section("Fitted curves", _curves(results)),
        Section("Heterogeneity of effects", _heterogeneity(results)),
        Section("Case mix", [_case_mix(results)]),
        Section("Every external validation", _details(results)),
    ]


def _is_internal(row: Result) -> bool:
    return row["development"] == row["validation"]


def _validation(results: Result) -> list[Block]:
    rows = results["validations"]
    internal = (
        "Where the two cohorts are the same, the value is corrected for optimism by refitting everything "
        f"in {counted(results['bootstraps'], 'bootstrap sample')}."
    )
    optimism = [
        [row["development"], SHAPES[row["shape"]]]
        + [number(source[key], digits) for key, digits in DIGITS.items() for source in (row["apparent"], row)]
        for row in rows
        if _is_internal(row)
    ]
    return [
        _means(rows),
        *_transport(rows),
        _matrix(
            results,
            "auc",
            "AUC",
            f"Higher is better; the last table gives the external values' intervals. {internal}",
        ),
        _matrix(
            results,
            "brier_calibration",
            "Brier calibration",
            "The mean squared gap between predicted and observed risk, in groups of about 100; lower is "
            "better. "
            f"{internal} That also removes the groups' sampling noise, which external values keep, and "
            "can end below zero.",
        ),
        Table(
            "optimism",
            "Apparent and corrected performance",
            [
                "Cohort",
                "Shape",
                "Apparent AUC",
                "Corrected AUC",
                "Apparent Brier calibration",
                "Corrected Brier calibration",
            ],
            optimism,
            "Apparent values are those on the rows that the model was fitted to.",
        ),
    ]


def _means(rows: Sequence[Result]) -> Table:
    def mean(shape: str, key: str, internal: bool) -> str:
        values = [row[key] for row in rows if row["shape"] == shape and _is_internal(row) == internal]
        return number(fmean(values) if values and None not in values else None, 4)

    return Table(
        "means",
        "Mean performance of each shape",
        ["Shape", "Internal AUC", "External AUC", "Internal Brier calibration", "External Brier calibration"],
        [
            [name, *(mean(shape, key, own) for key in DIGITS for own in (True, False))]
            for shape, name in SHAPES.items()
        ],
        "Internal values show how well a shape reproduces in the same setting; external ones, how well "
        "it travels.",
    )


def _transport(rows: Sequence[Result]) -> list[Block]:
    external = [row for row in rows if not _is_internal(row)]
    lines_of = {(row["development"], row["validation"]): row for row in external if row["shape"] == "linear"}

    def draw(key: str, name: str) -> Spec:
        gains: dict[str, list[float]] = {}
        for row in external:
            if row["shape"] != "linear":
                linear = lines_of[row["development"], row["validation"]]
                gains.setdefault(SHAPES[row["shape"]], []).append(row[key] - linear[key])
        return violin(gains, f"{name}, less that of the linear model", line=0)

    caption = (
        "Each point is a pair of cohorts. To the {} of the dashed line, the shape travels better than a line."
    )
    return [
        Figure(f"external-{stem}", f"{name} in other cohorts", caption.format(side), partial(draw, key, name))
        for stem, key, name, side in (
            ("auc", "auc", "AUC", "right"),
            ("calibration", "brier_calibration", "Brier calibration", "left"),
        )
        if external
    ]


def _matrix(results: Result, key: str, name: str, caption: str) -> Table:
    cells: dict[tuple[str, str], list[str]] = {}
    for row in results["validations"]:
        shown = number(row[key], DIGITS[key])
        cells.setdefault((row["validation"], row["development"]), []).append(shown)
    rows = [
        [
            validation,
            development + " (internal)" * (validation == development),
            *cells[validation, development],
        ]
        for validation in results["used"]
        for development in results["used"]
        if (validation, development) in cells
    ]
    header = ["Validated in", "Developed in", *SHAPES.values()]
    return Table(key.replace("_", "-"), f"{name} by development and validation cohort", header, rows, caption)


def _curves(results: Result) -> list[Block]:
    def draw(name: str) -> Spec:
        panels = []
        for cohort, curves in results["predictors"][name]["cohorts"].items():
            series = {
                SHAPES[shape]: zip(curves["values"], ys, strict=True)
                for shape, ys in curves["log_odds"].items()
            }
            panels.append((cohort, lines(series, label(results, name), "Log odds of the outcome")))
        return small_multiples(panels, shared="xy")

    blocks: list[Block] = []
    chosen = []
    for at, (name, predictor) in enumerate(results["predictors"].items(), 1):
        held = [
            f"{label(results, other)} at {value if isinstance(value, str) else f'{value:g}'}"
            for other, value in predictor["held"].items()
        ]
        caption = "Over the middle 99% of each cohort's values" + (
            f", holding {listed(held)}" if held else ""
        )
        if predictor["cohorts"]:
            caption += ". Curves that part ways mark where the shape is uncertain."
            blocks.append(
                Figure(f"curves-{at}", f"The effect of {label(results, name)}", caption, partial(draw, name))
            )
        chosen += [
            [
                label(results, name),
                cohort,
                *(
                    ", ".join(f"{point:.4g}".replace("-", "−") for point in points)
                    for points in row["points"].values()
                ),
            ]
            for cohort, row in predictor["cohorts"].items()
        ]
    header = ["Predictor", "Cohort", "FP1 power", "FP2 powers", "RCS3 knots", "RCS5 knots"]
    caption = (
        "A power of 0 is the log, and 1 a straight line. FP2 takes a second power only if it fits better "
        "at the 5% level."
    )
    return [*blocks, Table("powers", "Powers and knots", header, chosen, caption)]


def _heterogeneity(results: Result) -> list[Block]:
    blocks: list[Block] = []
    summary = []
    everything = dict.fromkeys(name for cohort in results["used"].values() for name in cohort["predictors"])
    for at, (name, predictor) in enumerate(results["predictors"].items(), 1):
        title, pooled = label(results, name), predictor["pooled"]
        if pooled is None:
            blocks.append(Notice(f"{title}: {predictor['undefined']['pooled']}"))
            continue
        rows = []
        for cohort, row in predictor["cohorts"].items():
            lacking = [other for other in everything if other not in results["used"][cohort]["predictors"]]
            note = f"not adjusted for {listed(lacking, 3)}" if lacking else ""
            rows.append(
                ForestRow(cohort, row["coefficient"], row["ci"], note=note if row["ci"] else "not estimable")
            )
        rows.append(ForestRow("Pooled", pooled["estimate"], pooled["ci"], "pooled"))
        if pooled["prediction_interval"]:
            rows.append(ForestRow("Prediction interval", None, pooled["prediction_interval"], "range"))
        caption = (
            "From the log model, with 95% intervals. The prediction interval is where a new cohort's "
            "effect should fall."
        )
        draw = partial(forest, rows, f"Log odds ratio for one unit of log {name}", line=0, digits=2)
        blocks.append(Figure(f"forest-{at}", f"The coefficient of log {title}", caption, draw))
        summary.append(
            [
                title,
                estimate(pooled["estimate"], pooled["ci"], 2),
                number(pooled["tau2"]),
                percent(pooled["i2"]),
                number(pooled["q"], 1),
                p_value(pooled["q_p"]),
            ]
        )
    caption = (
        "Random effects by REML. τ² is the variance of the true effects between cohorts, and Q tests "
        "whether it is zero."
    )
    header = ["Predictor", "Pooled coefficient (95% CI)", "τ²", "I²", "Q", "p"]
    return (
        [Table("meta-analysis", "Meta-analysis of the log coefficients", header, summary, caption), *blocks]
        if summary
        else blocks
    )


def _case_mix(results: Result) -> Table:
    order = list(results["used"])
    rows = [
        [row["development"], row["validation"], number(row["mean"], 2), number(row["sd"], 2)]
        + [number(row[key]) for key in ("membership_auc", "auc", "corrected_auc")]
        for row in sorted(
            results["case_mix"],
            key=lambda row: (order.index(row["development"]), order.index(row["validation"])),
        )
    ]
    header = [
        "Developed in",
        "Applied to",
        "Mean log odds",
        "SD of log odds",
        "Membership AUC",
        "Observed AUC",
        "Case-mix-corrected AUC",
    ]
    caption = (
        "For the log model. A membership AUC near 0.5 means that the two cohorts are alike. The "
        "corrected AUC is "
        "what these patients would give if the model were right: a gap from the observed one points to "
        "different effects."
    )
    return Table("case-mix", "Case mix", header, rows, caption)


def _details(results: Result) -> list[Block]:
    rows = [
        [
            row["development"],
            row["validation"],
            SHAPES[row["shape"]],
            ", ".join(row["predictors"]),
            estimate(row["auc"], row["auc_ci"]),
            number(row["calibration_in_the_large"]),
            number(row["calibration_slope"], 2),
        ]
        for row in results["validations"]
        if not _is_internal(row)
    ]
    header = [
        "Developed in",
        "Validated in",
        "Shape",
        "Predictors",
        "AUC (95% CI)",
        "Calibration in the large",
        "Slope",
    ]
    caption = "Calibration in the large above 0 means that risks are too high; a slope below 1, too extreme."
    return [Table("external", "Each pair of cohorts and shape", header, rows, caption)] if rows else []
