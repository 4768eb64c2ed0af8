"""The outcomes of groups of patients: halves of a split, clusters and cohorts alike."""

from collections.abc import Mapping, Sequence

from reporting.blocks import Notice, Spec, Table
from reporting.figures import theme
from reporting.figures.forest import ForestRow, forest
from reporting.figures.survival import kaplan_meier
from reporting.formatting import Interval, Shown, estimate, listed, number, p_phrase, patients, percent
from reporting.pages.view import View
from scoring.data import DAYS_PER_MONTH
from scoring.undefined import Result


def shown(groups: Mapping[str, Result]) -> dict[str, Result]:
    return {name: group for name, group in groups.items() if "withheld" not in group}


def withheld_notices(groups: Mapping[str, Result]) -> list[Notice]:
    by_reason: dict[str, list[str]] = {}
    for name, group in groups.items():
        if "withheld" in group:
            by_reason.setdefault(group["withheld"], []).append(name)
    return [Notice(f"{listed(names)}: {reason}") for reason, names in by_reason.items()]


def significance(view: View, comparison: Result) -> str:
    p = comparison.get("logrank_p" if view.survival else "p")
    return "" if p is None else f"{'Log-rank' if view.survival else 'Pearson χ²'} {p_phrase(p)}"


def curves_caption(view: View) -> str:
    if not view.survival:
        return "Bars are 95% Wilson intervals."
    if view.public:
        return (
            "Kaplan-Meier curves are read off once a month and end where fewer than ten patients are "
            "at risk; "
            "numbers at risk are rounded to five."
        )
    return "Curves are Kaplan-Meier estimates; ticks mark censoring, and any shading is the 95% band."


def groups_figure(
    view: View,
    groups: Mapping[str, Result],
    months: Sequence[int],
    notes: Sequence[str],
    colours: Sequence[str] = theme.PALETTE,
) -> Spec:
    notes = [note for note in notes if note]
    if view.survival:
        colour_of = dict(zip(groups, theme.cycled(colours, len(groups)), strict=True))
        curves = {name: group["curve"] for name, group in shown(groups).items()}
        return kaplan_meier(curves, months, colours=[colour_of[name] for name in curves], notes=notes)
    rows = [
        ForestRow(name, group.get("event_rate"), group.get("ci"), note="withheld" * ("withheld" in group))
        for name, group in groups.items()
    ]
    return forest(rows, "; ".join(["Event rate", *notes]), digits=2)


def groups_table(view: View, key: str, title: str, groups: Mapping[str, Result], test: str = "") -> Table:
    header = ["Group", view.units.capitalize(), "Events"]
    if view.survival:
        header += [
            "Median survival, months (95% CI)",
            "1-year survival",
            "2-year survival",
            "Median follow-up, months (quartiles)",
        ]
        caption = (
            "Median survival is the time by which half have had the event. NR: not reached. A dash: too "
            "few were followed for so long."
        )
    else:
        header += ["Event rate (95% CI)"]
        caption = "The event rate is the share of the group with the outcome."
    rows = []
    for name, group in groups.items():
        row = [name, patients(group["n"])]
        if "withheld" in group:
            row += [Shown("withheld"), *[number(None)] * (len(header) - 3)]
        elif view.survival:
            follow_up = group["follow_up"]
            row += [
                patients(group["events"]),
                _months(view, group["median"], group["median_ci"]),
                percent(group["survival_1y"]),
                percent(group["survival_2y"]),
                _months(view, follow_up["median"], (follow_up["q1"], follow_up["q3"])),
            ]
        else:
            row += [patients(group["events"]), estimate(group["event_rate"], group["ci"], view.digits)]
        rows.append(row)
    if test:
        caption += f" {test}: the chance of so large a difference if the groups did not differ."
    if view.public:
        caption += " Events are rounded to five" + (", and times to whole months." if view.survival else ".")
    return Table(key, title, header, rows, caption)


def _months(view: View, days: float | None, ci: Interval) -> Shown:
    value, *ends = (None if time is None else time / DAYS_PER_MONTH for time in (days, *(ci or (None, None))))
    return estimate(value, ends, 0 if view.public else 1, missing="NR")
