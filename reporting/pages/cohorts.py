"""Who the patients were."""

from collections.abc import Iterator
from functools import partial

from reporting.blocks import Block, Figure, Notice, Section, Spec, Table
from reporting.figures import theme
from reporting.figures.points import components
from reporting.formatting import Shown, listed, patients, percent
from reporting.pages.groups import (
    curves_caption,
    groups_figure,
    groups_table,
    shown,
    significance,
    withheld_notices,
)
from reporting.pages.view import View, reasons
from scoring.undefined import Result

INDENT = "\u2003"
COMPONENTS = {"all": "All variables", "binary": "Binary variables"}


def cohort_sections(view: View) -> list[Section]:
    data = view.data["cohort_data"]
    return [
        Section(
            "Baseline characteristics", list(_baseline(view, data["baseline"])) if data["baseline"] else []
        ),
        Section("Outcomes by cohort", list(_outcomes(view, data["outcomes"])) if data["outcomes"] else []),
        Section("Principal components", list(_components(data["components"])) if data["components"] else []),
    ]


def _baseline(view: View, table: Result) -> Iterator[Block]:
    sizes = table["n"]
    rows: list[list[str]] = []
    for variable in table["variables"]:
        cells = [variable["cohorts"][name] for name in sizes]
        if variable["kind"] == "number":
            rows.append([variable["name"], *map(_quartiles, cells)])
            parts = {}
        else:
            rows.append([variable["name"], *[""] * len(sizes)])
            parts = {level: [cell["counts"].get(level, 0) for cell in cells] for level in variable["levels"]}
        lines = list(parts.items())
        if any(cell["missing"] != 0 for cell in cells):
            lines.append(("Missing", [cell["missing"] for cell in cells]))
        for name, counts in lines:
            rows.append([INDENT + name, *map(_share, counts, sizes.values(), cells)])
    header = ["Variable", *(f"{name} (n\xa0=\xa0{patients(size)})" for name, size in sizes.items())]
    caption = f"Median (quartiles), or number of {view.units} (% of the cohort). NA: not available."
    if view.public:
        caption += " Counts from 1 to 9 are withheld, and those beside them rounded to ten (≈)."
    yield Table("baseline", "Baseline characteristics by cohort", header, rows, caption)
    for name, reason in table["skipped"].items():
        yield Notice(f"{name} is not in the table. {reason}")


def _quartiles(cell: Result) -> Shown:
    if cell["median"] is None:
        return Shown("NA")
    size = abs(cell["median"])
    whole = all(cell[key] == round(cell[key]) for key in ("median", "q1", "q3"))
    style = "z,.0f" if whole or size >= 100 else "z,.1f" if size >= 5 else "z,.2f" if size >= 0.1 else "z.2g"
    median, q1, q3 = (format(cell[key], style).replace("-", "−") for key in ("median", "q1", "q3"))
    return Shown(f"{median} ({q1}{' to ' if cell['q1'] < 0 else '–'}{q3})")


def _share(value: int | None, size: int | None, cell: Result) -> Shown:
    if value is None or size is None:
        return patients(None)
    rounded = "≈" if cell.get("rounded") and value else ""
    return Shown(f"{rounded}{value:,} ({percent(min(value / size, 1))})")


def _outcomes(view: View, outcomes: Result) -> Iterator[Block]:
    groups, test = outcomes["groups"], significance(view, outcomes)
    yield from withheld_notices(groups)
    if len(groups) > 1:
        yield from reasons(outcomes)
    if shown(groups):
        title = "Survival by cohort" if view.survival else "Event rate by cohort"
        yield Figure(
            "cohort-outcomes",
            title,
            curves_caption(view),
            partial(groups_figure, view, groups, outcomes.get("time_axis", ()), [test]),
        )
    yield groups_table(view, "cohort-outcomes", "Outcomes by cohort", groups, test)


def _components(found: Result) -> Iterator[Block]:
    drawn = {key: data for key, data in found.items() if data and data["cohorts"]}
    if missing := [title.lower() for key, title in COMPONENTS.items() if key not in drawn]:
        yield Notice(f"There is too little data for principal components of {listed(missing)}.")
    if drawn:
        caption = (
            "Large dots are the cohorts' centres, and each ellipse would hold 95% of a normally "
            "distributed cohort. Cohorts that overlap have a like mix of patients."
        )
        if any("points" in cohort for data in drawn.values() for cohort in data["cohorts"].values()):
            caption += " Small dots are patients" + (
                ", sampled in large cohorts." if any(data["sampled"] for data in drawn.values()) else "."
            )
        yield Figure(
            "principal-components",
            "Principal components of the baseline variables",
            caption,
            partial(_panels, drawn),
        )


def _panels(drawn: dict[str, Result]) -> Spec:
    cohorts = list(dict.fromkeys(name for data in drawn.values() for name in data["cohorts"]))
    return theme.panels([(COMPONENTS[key], components(data, cohorts)) for key, data in drawn.items()])
