"""How one or two models did on a binary outcome, or on the endpoint of a categorical one."""

from collections.abc import Iterator, Sequence
from functools import partial

from reporting.blocks import Block, Figure, Spec, Table
from reporting.figures import theme
from reporting.figures.calibration import calibration
from reporting.figures.lines import lines
from reporting.formatting import Shown, count, estimate, number, p_value, patients
from reporting.pages.view import View, reasons
from scoring.undefined import Result

STATISTICS = {
    "average_precision": (
        "Average precision",
        3,
        "The share of flagged patients who have the outcome, averaged over thresholds.",
    ),
    "brier": ("Brier score", 3, "The mean squared error of the predicted risks; lower is better."),
    "brier_calibration": ("Brier calibration", 4, "The part of that error which is due to miscalibration."),
    "log_loss": ("Log loss", 3, "Like the Brier score, but harder on confident mistakes."),
    "calibration_in_the_large": (
        "Calibration in the large",
        3,
        "Mean predicted minus observed risk; above 0, risks are too high.",
    ),
    "calibration_intercept": ("Calibration intercept", 2, "Ideally 0; below it, risks are too high."),
    "calibration_slope": ("Calibration slope", 2, "Ideally 1; below it, risks are too extreme."),
    "multiclass_brier": ("Brier score, all classes", 3, "The squared error summed over the classes."),
    "multiclass_log_loss": ("Log loss, all classes", 3, "Minus the mean log probability of the true class."),
}
UNIT = (0, 1)


def statistics(view: View, model: Result) -> Iterator[tuple[str, Shown, str]]:
    """Each statistic's name, value and meaning."""
    yield (
        "AUC (DeLong interval)",
        estimate(model["auc"], model["auc_ci"]),
        "How well it tells apart patients with and without the outcome, all cohorts together.",
    )
    primary = "multiclass_" * view.is_multiclass + view.data["metric"]
    for key, (name, digits, meaning) in STATISTICS.items():
        if key in model and (key != primary or view.data["within_cohorts"]):
            yield name + ", endpoint" * (f"multiclass_{key}" in model), number(model[key], digits), meaning
    test = model["hosmer_lemeshow"] or {}
    yield (
        "Hosmer-Lemeshow χ²",
        number(test.get("chi2"), 1),
        "The gap between observed and expected events over groups of risk.",
    )
    yield (
        "Hosmer-Lemeshow groups",
        count(test.get("groups")),
        "Also the test's degrees of freedom, before any correction for repeated rows.",
    )
    yield "Hosmer-Lemeshow p", p_value(test.get("p")), "The chance of so large a gap if the risks were right."


def performance(view: View, key: str, models: Sequence[Result]) -> Iterator[Block]:
    """The first model's blocks, with any second one drawn beside it."""
    model = models[0]
    drawn = [other for other in models if other["curves"]]
    if drawn:
        caption = (
            "(A) True against false positives as the threshold falls. (B) The share of flagged patients "
            "who have the outcome, against the share of them found; the dashed line is the prevalence."
        )
        if any(other["calibration"] for other in drawn):
            caption += (
                " (C) Observed against predicted risk by group, with 95% intervals. (D) Net benefit: true "
                "positives per patient, less false ones weighted by the odds of the threshold; the highest "
                "curve is the best policy."
            )
        if view.public:
            caption += (
                " Curves have at most ten points, and deciles are merged until each has ten "
                "patients with the outcome and ten without; their events are rounded to five or ten, so the "
                "curves are approximate."
            )
        yield Figure(
            f"{key}-performance",
            "Discrimination, calibration and net benefit",
            caption,
            partial(_performance, view, drawn),
        )
    yield from reasons(
        model,
        model["hosmer_lemeshow"],
        keys=("curves", "auc_ci", "calibration", "hosmer_lemeshow", "p", *STATISTICS),
    )
    if model["calibration"]:
        rows = [
            [
                count(at),
                patients(group["n"]),
                number(group["predicted"], view.digits),
                estimate(group["observed"], group["ci"], view.digits),
            ]
            for at, group in enumerate(model["calibration"], 1)
        ]
        header = ["Group", view.units.capitalize(), "Predicted risk", "Observed risk (95% CI)"]
        yield Table(
            f"{key}-calibration",
            f"Calibration of {model['name']}",
            header,
            rows,
            "In a well-calibrated model the two risks agree in every group."
            + " Observed risks come from counts rounded to five or ten." * view.public,
        )
    if "classes" in model:
        classes = [
            [
                name,
                estimate(found["auc"], found["auc_ci"]),
                number(found["mean_predicted"]),
                number(found["observed"]),
            ]
            for name, found in model["classes"].items()
        ]
        header = ["Class", "AUC (95% CI)", "Mean predicted", "Observed share"]
        caption = "Each class against all the others. A dash: the class has too few patients."
        yield Table(f"{key}-classes", f"{model['name']}, class by class", header, classes, caption)


def _performance(view: View, models: Sequence[Result]) -> Spec:
    def curve(name: str, titles: tuple[str, str], key: str, short: str, line: float | None) -> Spec:
        series = {
            f"{view.label(model)}, {short} {number(model[key])}": zip(*model["curves"][name], strict=True)
            for model in models
        }
        return _square(lines(series, *titles, x_domain=UNIT, y_domain=UNIT, line=line, points=view.public))

    roc = curve("roc", ("1 − specificity", "Sensitivity"), "auc", "AUC", None)
    roc["layer"].insert(0, theme.diagonal(*UNIT))
    prevalence = view.data["events"] / view.data["n"]
    recall = curve(
        "precision_recall",
        ("Recall (sensitivity)", "Precision (positive predictive value)"),
        "average_precision",
        "AP",
        prevalence,
    )
    panels = [("ROC curve", roc), ("Precision and recall", recall)]
    if calibrated := [model for model in models if model["calibration"]]:
        colours = [theme.PALETTE[at] for at, model in enumerate(models) if model["calibration"]]
        groups = {view.label(model): model["calibration"] for model in calibrated}
        panels.append(("Calibration", calibration(groups, colours=colours)))
        panels.append(("Decision curve", _decision(view, calibrated, colours, prevalence)))
    return theme.panels(panels)


def _decision(view: View, models: Sequence[Result], colours: Sequence[str], prevalence: float) -> Spec:
    series = {view.label(model): list(zip(*model["curves"]["net_benefit"], strict=True)) for model in models}
    series[" Treat all"] = list(zip(*view.data["treat_all"], strict=True))
    series[" Treat none"] = [(0, 0), (1, 0)]
    domain = (-0.15 * prevalence, 1.1 * prevalence)
    colours = [*colours, theme.GREY, theme.INK]
    highest = max(group["predicted"] for model in models for group in model["calibration"])
    thresholds = (0, min(round(1.25 * max(highest, prevalence) + 0.05, 1), 1) or 0.1)
    return _square(
        lines(series, "Threshold risk", "Net benefit", x_domain=thresholds, y_domain=domain, colours=colours)
    )


def _square(spec: Spec) -> Spec:
    return spec | {"width": theme.SQUARE, "height": theme.SQUARE}
