"""What the models say together."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from reporting.blocks import Block, Figure, Notice, Paragraph, Section, Spec, Table
from reporting.figures import theme
from reporting.figures.heat_map import cluster_colours, heat_map
from reporting.figures.lines import lines
from reporting.figures.matrix import MOST_LABELS, MOST_PRINTED, Scale, matrix
from reporting.figures.points import bars
from reporting.formatting import bayes_factor, count, counted, estimate, number, percent
from reporting.pages.groups import (
    curves_caption,
    groups_figure,
    groups_table,
    shown,
    significance,
    withheld_notices,
)
from reporting.pages.view import View, capital, reasons
from scoring.meta.agreement import median_agreement
from scoring.undefined import Result

AGREEMENT = Scale("Spearman correlation", (-1, -0.5, 0, 0.5, 1), theme.DIVERGING[::-1])
AGREEMENT_ABOVE_ZERO = Scale("Spearman correlation", (0, 0.5, 1), ("#ffffff", "#9ecae1", "#08306b"))
MOST_BARS = 30
IN_REFERENCE, NOT_IN_REFERENCE = "In the reference model", "Not in the reference model"


def meta_sections(view: View) -> list[Section]:
    return [
        Section("Groups of patients", list(_clusters(view))),
        Section("Agreement between models", list(_agreement(view))),
        Section("The community ensemble", list(_ensemble(view))),
        Section("Variables that teams named", list(_variables(view.data["variables"]))),
    ]


def _labels(view: View) -> list[str]:
    """In the order of the models' dendrogram."""
    labels = {model["name"]: view.label(model) for model in view.ranked}
    return [labels[name] for name in view.data["heat_map"]["models"]]


def _clusters(view: View) -> Iterator[Block]:
    clusters = view.data["clusters"]
    groups = {f"Group {name}": group for name, group in clusters["groups"].items()}
    yield Paragraph(
        f"Patients were grouped by the ranks that the {counted(len(view.ranked), 'model')} gave them, "
        "without regard to their outcomes. Group A has the highest predicted risk."
    )
    yield from map(Notice, clusters["notes"])
    yield from reasons(clusters)
    yield from withheld_notices(groups)
    if view.data["heat_map"]["percentiles"]:
        caption = (
            "Each row is a model, and the dendrograms join like patients and like models (Euclidean "
            "distance, average linkage)."
        )
        if shown(groups):
            caption = f"(A) {caption} (B) What happened to each group. {curves_caption(view)}"
        yield Figure(
            "meta-analysis", "Risk groups from all models together", caption, partial(_figure, view, groups)
        )
    yield groups_table(view, "patient-groups", "The groups of patients", groups, significance(view, clusters))


def _figure(view: View, groups: dict[str, Result]) -> Spec:
    clusters = view.data["clusters"]
    ranks = heat_map(view.data["heat_map"] | {"models": _labels(view)}, list(clusters["groups"]), view.units)
    panels = [("Risk scores", ranks)]
    if shown(groups):
        colours, notes = cluster_colours(len(groups)), [significance(view, clusters)]
        panels.append(
            ("Outcome by group", groups_figure(view, groups, view.data.get("time_axis", ()), notes, colours))
        )
    return theme.panels(panels, columns=1)


def _agreement(view: View) -> Iterator[Block]:
    if len(view.ranked) < 2:
        yield Notice("Agreement needs at least two models.")
        return
    caption = (
        "At 1, two models put the patients in the same order; at 0, their orders are unrelated. Models are "
        "in the order of the dendrogram."
    )
    if (median := _median(view.data)) is not None:
        caption += f" The median is {number(median, 2)}."
    if any(model["constant"] for model in view.ranked):
        caption += " Grey: a model that gave every patient the same score has no correlation."
    if len(view.ranked) > MOST_LABELS:
        caption += " There are too many to name here."
    yield Figure("agreement", "Rank correlation between models", caption, partial(_correlations, view))


def _median(data: Result) -> float | None:
    if "median_agreement" not in data:  # Format 1
        return median_agreement(np.array(data["agreement"], dtype=float))
    return data["median_agreement"]


def _correlations(view: View) -> Spec:
    values = np.array(view.data["agreement"], dtype=float)
    printed = [[number(value, 2) for value in row] for row in values] if len(values) <= MOST_PRINTED else []
    scale = AGREEMENT if (values < 0).any() else AGREEMENT_ABOVE_ZERO
    return matrix(values, _labels(view), _labels(view), scale, printed=printed)


def _ensemble(view: View) -> Iterator[Block]:
    ensemble = view.data["ensemble"]
    if not ensemble:
        yield Notice("An ensemble needs entries from at least two teams.")
        return
    averaged = "normalised ranks" if ensemble["method"] == "ranks" else "probabilities"
    text = (
        f"The mean of the {averaged} from {len(ensemble['members']):,} teams has {view.metric} "
        f"{estimate(ensemble['score'], ensemble['ci'])}."
    )
    if ensemble["bayes_factor"]:
        gap = estimate(ensemble["difference"]["value"], ensemble["difference"]["ci"])
        text += (
            f" Its difference from the leader is {gap}, and its Bayes factor over the leader "
            f"{bayes_factor(ensemble['bayes_factor'])}."
        )
    yield Paragraph(text)
    growth = ensemble["growth"]
    yield Figure(
        "ensemble",
        "The ensemble as members are added",
        f"{ensemble['note']} The dashed line is the leader.",
        partial(_growth, view, growth),
    )
    named = any(step["added"] for step in growth)
    rows = [
        [
            count(step["members"]),
            *[step["added"] or ""] * named,
            estimate(step["score"], (step["low"], step["high"])),
        ]
        for step in growth
    ]
    yield Table(
        "ensemble",
        "The ensemble's score by size",
        ["Members", *["Last added"] * named, capital(view.metric)],
        rows,
        ensemble["note"],
    )


def _growth(view: View, growth: list[Result]) -> Spec:
    series = {"Ensemble": [(step["members"], step["score"]) for step in growth]}
    values = [step[key] for step in growth for key in ("score", "low", "high") if step[key] is not None]
    values.append(view.leader["score"])
    # A margin, so that a change in the fourth decimal does not fill the plot.
    domain = (round(min(values) - 0.015, 2), round(max(values) + 0.015, 2))
    spec = lines(
        series,
        "Number of members",
        capital(view.metric),
        y_domain=domain,
        points=True,
        whole_x=True,
        line=view.leader["score"],
    )
    ranges = [
        {"x": step["members"], "low": step["low"], "high": step["high"]}
        for step in growth
        if step["low"] is not None
    ]
    band = {"x": theme.along("x"), "y": theme.along("low"), "y2": {"field": "high"}}
    return theme.plot([theme.layer("area", ranges, band, color=theme.BLUE, opacity=0.15), *spec["layer"]])


def _variables(variables: Result) -> Iterator[Block]:
    named, teams = variables["named"], variables["teams"]
    if not named:
        return
    known = any(variable["in_reference"] is not None for variable in named)
    kinds = [IN_REFERENCE, NOT_IN_REFERENCE] if known else [IN_REFERENCE]
    rows = [
        (variable["name"], kinds[variable["in_reference"] is False], variable["teams"]) for variable in named
    ]
    caption = f"From the {counted(teams, 'team')} that listed their variables."
    caption += " One that many teams named and the reference lacks is worth a closer look." if known else ""
    title = "Variables by the number of teams that named them"
    cut = f" The first {MOST_BARS} are drawn." * (len(rows) > MOST_BARS)
    yield Figure("variables", title, caption + cut, partial(bars, rows[:MOST_BARS], kinds, "Number of teams"))
    header = ["Variable", "Teams", "Share of teams", *[IN_REFERENCE] * known]
    cells = [
        [name, count(times), percent(times / teams), *["yes" if kind == IN_REFERENCE else "no"] * known]
        for name, kind, times in rows
    ]
    yield Table("variables", title, header, cells, caption)
