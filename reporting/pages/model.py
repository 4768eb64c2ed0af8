"""A page for one model, and one that compares two."""

from collections.abc import Iterator, Sequence

from reporting.blocks import Block, Link, Notice, Page, Paragraph, Prose, Section, Table
from reporting.formatting import MISSING, Shown, bayes_factor, estimate, listed, number, p_value
from reporting.markup import is_safe_link
from reporting.pages import binary, survival
from reporting.pages.ranking import REVERSED, against_reference, over_reference, rank_with_interval
from reporting.pages.strata import model_strata
from reporting.pages.view import BAYES_FACTOR, View, capital
from scoring.undefined import Result

DRAWN_AHEAD = 3
"""How many of the best models, besides the reference, have their figures drawn with the report."""


def performance(view: View, key: str, models: Sequence[Result]) -> list[Block]:
    return list((survival if view.survival else binary).performance(view, key, models))


def with_reference(view: View, model: Result) -> list[Result]:
    return [model, view.reference] if view.reference and view.reference is not model else [model]


def model_page(view: View, model: Result) -> Page:
    key, models = view.key(model), with_reference(view, model)
    sections = [
        Section("", [*_notices(model), _statistics(view, key, models)]),
        Section("Performance", performance(view, key, models)),
        *model_strata(view, key, model),
        Section("Method", list(_method(model))),
        Section("Month by month", [survival.by_month(view, key, models)] if view.survival else []),
    ]
    ahead = model["is_reference"] or view.position(model) < DRAWN_AHEAD
    return Page(key, view.label(model), sections, in_menu=False, on_request=not ahead)


def compare_page(view: View, key: str, first: Result, second: Result) -> Page:
    opening: list[Block] = [Notice("No resamples were drawn, so the two have no Bayes factor or interval.")]
    if view.data["pairs"]:
        factor, difference = view.pair(view.position(first), view.position(second))
        opening = [
            Paragraph(
                f"The {view.metric} of {first['name']} minus that of {second['name']} is {difference}, "
                f"with its 95% interval over the same resamples of patients. "
                f"The Bayes factor of {first['name']} over {second['name']} is {bayes_factor(factor)}."
            ),
            Paragraph(BAYES_FACTOR),
        ]
    sections = [
        Section("", [*opening, _statistics(view, key, [first, second])]),
        Section("Performance", performance(view, key, [first, second])),
        Section("Each in full", [view.link(first), view.link(second)]),
    ]
    return Page(key, f"{view.label(first)} against {view.label(second)}", sections, in_menu=False)


def _notices(model: Result) -> Iterator[Notice]:
    if model["kind"] == "late":
        yield Notice("This entry came after the deadline, and is not ranked.")
    if model["simulated"]:
        yield Notice("This entry is simulated.")
    if model["reversed"]:
        yield Notice(REVERSED.format(model["name"]))
    if model["constant"]:
        yield Notice("This entry gave every patient the same score.")
    if model["same_order_as"]:
        yield Notice(f"This entry puts the patients in exactly the same order as {model['same_order_as']}.")
    yield from map(Notice, model.get("notices", ()))


def _standing(view: View, model: Result) -> list[tuple[str, Shown, str]]:
    return [
        (
            "Rank",
            rank_with_interval(model),
            f"Among {len(view.ranked):,}, with its range over 95% of resamples.",
        ),
        (
            "Difference from reference",
            against_reference(model),
            f"In {view.metric}. For ranked models, all these intervals hold at once.",
        ),
        (
            "Bayes factor over reference",
            over_reference(model),
            "The odds over resamples that it scores better; above 3 counts as ahead.",
        ),
        (
            "Leader's Bayes factor over it",
            bayes_factor(model["leader_bayes_factor"]),
            "At 3 or less, it is level with the leader.",
        ),
        ("Leaderboard score", number(model["leaderboard_score"]), "Its score before the final phase."),
    ]


def _statistics(view: View, key: str, models: Sequence[Result]) -> Table:
    values: dict[str, list[str]] = {}
    meanings = {}
    for column, model in enumerate(models):
        rows = [(capital(view.metric), estimate(model["score"], model["ci"]), "The primary score.")]
        if view.data["within_cohorts"]:
            rows.append(
                (
                    f"{capital(view.metric)}, cohorts ignored",
                    number(model["overall"]),
                    "Includes credit for telling cohorts apart.",
                )
            )
        rows += _standing(view, model)
        rows.append(
            (
                "Randomisation p",
                p_value(model["permutation_p"]),
                "The chance that shuffled scores do as well.",
            )
        )
        rows += (survival if view.survival else binary).statistics(view, model)
        for name, value, meaning in rows:
            values.setdefault(name, [number(None)] * len(models))[column] = value
            meanings[name] = meaning
    header = ["Statistic", *map(view.label, models), "Meaning"]
    table = [[name, *row, meanings[name]] for name, row in values.items() if set(row) != {MISSING}]
    return Table(
        f"{key}-statistics", "Statistics", header, table, f"{view.meaning} Brackets hold 95% intervals."
    )


def _method(model: Result) -> Iterator[Block]:
    if model["write_up"]:
        yield Prose(model["write_up"])
    if variables := model["variables"]:
        yield Paragraph(f"Variables named: {listed(variables, len(variables))}.")
    if url := model["code_url"]:
        text = f"Code: {url}"
        yield Link(text, url=url) if is_safe_link(url, ("http", "https")) else Paragraph(text)
