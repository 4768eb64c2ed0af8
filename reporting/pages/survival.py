"""How one or two models did on a survival outcome."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

from reporting.blocks import Block, Figure, Notice, Spec, Table
from reporting.figures import theme
from reporting.figures.calibration import calibration
from reporting.figures.survival import auc_by_month
from reporting.formatting import Shown, estimate, number, p_value, patients
from reporting.pages.groups import (
    curves_caption,
    groups_figure,
    groups_table,
    shown,
    significance,
    withheld_notices,
)
from reporting.pages.view import View, reasons
from scoring.data import DAYS_PER_MONTH
from scoring.undefined import Result


def statistics(view: View, model: Result) -> Iterator[tuple[str, Shown, str]]:
    """Each statistic's name, value and meaning."""
    yield (
        "C-index",
        number(model["c_index"]),
        "The share of pairs of patients whose events came in the predicted order.",
    )
    for month, auc in model["landmarks"].items():
        yield (
            f"AUC at {month} months",
            number(auc, view.digits),
            "How well it tells apart who has had the event by then.",
        )
    split = model["median_split"] or {}
    yield (
        "Hazard ratio, high against low risk",
        _hazard_ratio(split),
        "The event rate above the median score, as a multiple of that below it.",
    )
    yield (
        "Log-rank p",
        p_value(split.get("logrank_p")),
        "The chance of so large a gap if the two halves did not differ.",
    )
    for month, brier in model["brier"].items():
        yield (
            f"Brier score at {month} months",
            number(brier),
            "The mean squared error of predicted survival, weighted for censoring.",
        )
    if model["time_rmse"] is not None:
        error = number(model["time_rmse"] / DAYS_PER_MONTH, 1)
        yield (
            "Error in time to event (months)",
            error,
            "The root mean squared error among patients who had the event.",
        )


def _hazard_ratio(split: Result) -> Shown:
    return estimate(
        split.get("hazard_ratio"),
        split.get("hazard_ratio_ci"),
        2,
        missing="not estimable" if split and shown(_halves(split)) else "–",
    )


def _halves(split: Result) -> dict[str, Result]:
    return {"Low risk": split["low"], "High risk": split["high"]}


def performance(view: View, key: str, models: Sequence[Result]) -> Iterator[Block]:
    """The first model's blocks, with any second one drawn beside it."""
    drawn = [model for model in models if model["median_split"] and shown(_halves(model["median_split"]))]
    caption = (
        "The AUC at each month is the chance that a patient who has had the event by then (a case) was "
        "given a higher risk than one who has not (a control)."
    )
    if view.data["within_cohorts"]:
        caption += " It takes all cohorts together."
    if view.public:
        caption += " It is rounded to two decimals, and left out where there are fewer than ten of either."
    if drawn:
        caption = (
            f"(A) {caption} ({', '.join('BC'[: len(drawn)])}) Patients split at the model's median score. "
            f"{curves_caption(view)} HR: hazard ratio, with its 95% interval."
        )
    yield Figure(
        f"{key}-performance", "Discrimination over time", caption, partial(_performance, view, models, drawn)
    )
    model = models[0]
    yield from reasons(
        model,
        model["median_split"],
        keys=("median_split", "hazard_ratio", "logrank_p", "c_index"),
    )
    if split := model["median_split"]:
        yield from withheld_notices(_halves(split))
        title = f"Risk groups of {model['name']}"
        yield groups_table(view, f"{key}-risk-groups", title, _halves(split), significance(view, split))
    yield from _calibration(key, model)


def by_month(view: View, key: str, models: Sequence[Result]) -> Table:
    data = view.data
    rows = [
        [
            number(month, 0),
            patients(data["cases"][at]),
            patients(data["controls"][at]),
            *(number(model["auc"][at], view.digits) for model in models),
        ]
        for at, month in enumerate(data["month_grid"])
    ]
    header = ["Month", "Cases", "Controls", *map(view.label, models)]
    return Table(
        f"{key}-auc-by-month",
        "AUC by month",
        header,
        rows,
        "Cases have had the event by that month; controls are known not to have.",
    )


def _performance(view: View, models: Sequence[Result], split_models: Sequence[Result]) -> Spec:
    series = {f"{view.label(model)}, iAUC {number(model['overall'])}": model["auc"] for model in models}
    counts = {"Cases": view.data["cases"], "Controls": view.data["controls"]}
    wide = len(split_models) == 2
    panels = [("Time-dependent AUC", auc_by_month(series, view.data["month_grid"], counts, wide=wide))]
    for model in split_models:
        split = model["median_split"]
        notes = [f"HR {_hazard_ratio(split)}", significance(view, split)]
        panels.append((view.label(model), groups_figure(view, _halves(split), view.data["time_axis"], notes)))
    return theme.panels(panels, wide_first=wide)


def _calibration(key: str, model: Result) -> Iterator[Block]:
    if not model["calibration"]:
        yield Notice("Calibration needs predicted survival probabilities, which this entry did not give.")
        return
    months = {
        month: groups
        for month, groups in model["calibration"].items()
        if any(group["observed"] is not None for group in groups)
    }
    if months:
        yield Figure(
            f"{key}-calibration",
            f"Calibration of {model['name']}",
            "Patients in up to seven equal groups by predicted survival, against the Kaplan-Meier "
            "estimate with its 95% interval. Points on the dashed line were predicted exactly.",
            lambda: theme.panels(
                [
                    (f"At {month} months", calibration({"": groups}, what="survival"))
                    for month, groups in months.items()
                ]
            ),
        )
    gaps = defaultdict(list)
    for month, groups in model["calibration"].items():
        for notice in reasons(*groups, keys=("observed",)):
            gaps["some points" if month in months else "every point", notice.text].append(month)
    for (extent, reason), affected in gaps.items():
        yield Notice(f"Calibration at {', '.join(map(str, affected))} months lacks {extent}. {reason}")
