"""Who came first, and how sure that is."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from reporting.blocks import Block, Figure, Link, Notice, Paragraph, Section, Spec, Table
from reporting.figures import theme
from reporting.figures.forest import ForestRow, forest
from reporting.figures.matrix import MOST_LABELS, MOST_PRINTED, Scale, matrix
from reporting.figures.points import paired_scores
from reporting.formatting import (
    MISSING,
    Shown,
    bayes_factor,
    count,
    counted,
    estimate,
    listed,
    number,
    p_value,
    percent,
)
from reporting.pages.view import BAYES_FACTOR, View, capital
from scoring.undefined import Result

FACTORS = Scale(
    "Bayes factor of the row over the column",
    (-4, -2, 0, 2, 4),
    theme.DIVERGING[::-1],
    "['≤1/81', '1/9', '1', '9', '≥81'][datum.value / 2 + 2]",
)
BLUES = ("#ffffff", "#4292c6", "#08306b")
REVERSED = (
    "The scores of {} rank patients worse than chance, and may be reversed (survival sent in place of risk). "
    "They were scored as sent: a higher score means a higher risk."
)


def ranking_sections(view: View) -> list[Section]:
    models = view.ranked
    figure = Figure(
        f"{view.prefix}ranking",
        f"{capital(view.metric)} of each model",
        f"{view.meaning}"
        + " Bars are 95% bootstrap intervals." * bool(view.leader["ci"])
        + " The dashed line marks the reference model." * bool(view.reference),
        partial(_scores, view),
    )
    late = view.models[len(models) :]
    late_table = _table(view, "late-entries", "Late entries", late)
    after = Paragraph("These came after the deadline, perhaps with the results in view, and are not ranked.")
    return [
        Section(
            "",
            [
                Paragraph(_summary(view)),
                *_notices(view),
                _table(view, "ranking", "Ranking in this cohort" if view.prefix else "Final ranking", models),
                figure,
            ],
        ),
        Section("Late entries", [after, late_table] if late else []),
        Section("How firm is the ranking?", list(_firmness(view))),
    ]


def _summary(view: View) -> str:
    data, models = view.data, view.ranked
    first = [model["name"] for model in models if model["rank"] == 1]
    score = f"{view.metric} {estimate(view.leader['score'], view.leader['ci'])}"
    size = f"{view.size} ({counted(data['events'], 'event')})"
    if len(models) == 1:
        return f"{first[0]} was scored on {size}: {score}."
    text = f"{len(models):,} models were scored on {size}. {listed(first)} "
    text += f"{'ranked first' if len(first) == 1 else 'shared first place'}, with {score}."
    if view.leader["tie_group"]:
        level = [model["name"] for model in models[1:] if model["tie_group"] == 1 and model["rank"] > 1]
        if level:
            text += f" Level with the leader (Bayes factor of 3 or less): {listed(level)}."
        elif len(first) == 1:
            text += " It is ahead of every other model (Bayes factor above 3)."
    if view.reference and data["beat_reference"] is not None and data["teams"]:
        text += (
            f" In all, {data['beat_reference']:,} of {counted(data['teams'], 'team')} beat the "
            "reference model "
            f"({view.metric} {number(view.reference['score'])}) with a Bayes factor above 3."
        )
    return text


def _notices(view: View) -> Iterator[Notice]:
    yield from map(Notice, view.data["notices"])
    if not view.data["bootstraps"]:
        yield Notice(
            "No resamples were drawn, so there are no bootstrap intervals, Bayes factors or tie groups."
        )
    if len(view.models) == 1:
        yield Notice("There is only one entry, so there is nothing to compare it with.")
    elif not view.reference:
        yield Notice("No reference model was named, so nothing is compared with one.")
    if names := [model["name"] for model in view.models if model["reversed"]]:
        yield Notice(REVERSED.format(listed(names)))
    if names := [model["name"] for model in view.models if model["constant"]]:
        yield Notice(f"{listed(names)} gave every patient the same score.")
    twins: dict[str, list[str]] = {}
    for model in view.models:
        if model["same_order_as"]:
            twins.setdefault(model["same_order_as"], []).append(model["name"])
    for name, others in twins.items():
        yield Notice(f"{listed([name, *others])} put the patients in exactly the same order.")


def over_reference(model: Result) -> Shown:
    return bayes_factor(None if model["is_reference"] else model["bayes_factor"])


def against_reference(model: Result) -> Shown:
    difference = {} if model["is_reference"] else model["difference"] or {}
    return estimate(difference.get("value"), difference.get("simultaneous_ci") or difference.get("ci"))


def rank_with_interval(model: Result) -> Shown:
    if not model["rank_ci"]:
        return count(model["rank"])
    low, high = model["rank_ci"]
    return Shown(f"{model['rank']} ({low:g}–{high:g})", model["rank"], low, high)


def _table(view: View, key: str, title: str, models: list[Result]) -> Table:
    columns: dict[str, list[str | Link]] = {
        "Rank": [rank_with_interval(model) for model in models],
        "Model": [view.link(model) for model in models],
        capital(view.metric): [estimate(model["score"], model["ci"]) for model in models],
        "Tie group": [count(model["tie_group"]) for model in models],
        "Difference from reference": [against_reference(model) for model in models],
        "Bayes factor over reference": [over_reference(model) for model in models],
        "Leader minus model": [
            estimate(gap.get("value"), gap.get("ci"))
            for model in models
            for gap in [model["leader_difference"] or {}]
        ],
        "Leader's Bayes factor over model": [bayes_factor(model["leader_bayes_factor"]) for model in models],
        "Randomisation p": [p_value(model["permutation_p"]) for model in models],
    }
    shown = {title: cells for title, cells in columns.items() if any(cell != MISSING for cell in cells)}
    notes = {
        "Tie group": (
            "Brackets hold 95% intervals. Tie group 1 is the leader and every model that it is not ahead of."
        ),
        "Difference from reference": "Intervals against the reference hold for all ranked models at once."
        * (key == "ranking"),
        "Leader minus model": BAYES_FACTOR,
        "Randomisation p": "The randomisation p is the chance that shuffled scores do as well.",
    }
    caption = " ".join(note for title, note in notes.items() if title in shown and note)
    return Table(view.prefix + key, title, list(shown), list(zip(*shown.values(), strict=True)), caption)


def _scores(view: View) -> Spec:
    rows = [
        ForestRow(
            view.label(model), model["score"], model["ci"], "reference" if model["is_reference"] else "plain"
        )
        for model in view.ranked
    ]
    return forest(rows, capital(view.metric), line=view.reference["score"] if view.reference else None)


def _firmness(view: View) -> Iterator[Block]:
    order = " Models are in the order of the ranking." * (len(view.ranked) > MOST_LABELS)
    if view.data["pairs"] and len(view.ranked) > 1:
        yield Figure(
            f"{view.prefix}pairwise-bayes-factors",
            "Bayes factors between every two models",
            f"Blue means that the model in the row beats the one in the column in most resamples.{order}",
            partial(_factors, view),
        )
        yield Link("Every pair, with its difference and interval", page=f"{view.prefix}pairs")
        yield Figure(
            f"{view.prefix}rank-stability",
            "Rank stability",
            "How often each model took each rank when the patients were resampled. "
            f"A wide smear means that other patients could well have given another order.{order}",
            partial(_stability, view),
        )
    points = [
        (model["name"], capital(model["kind"]), model["leaderboard_score"], model["score"])
        for model in view.ranked
        if model["leaderboard_score"] is not None
    ]
    if points and not view.prefix:
        yield Figure(
            "leaderboard-against-final",
            "Leaderboard score against final score",
            "Each point is a model, and on the dashed line the two scores are equal. A model that fell "
            "further than the others may have been tuned to the leaderboard's patients.",
            partial(paired_scores, points, f"Leaderboard {view.metric}", f"Final {view.metric}"),
        )


def _factors(view: View) -> Spec:
    size, labels = len(view.ranked), [view.label(model) for model in view.ranked]
    factors = np.array(view.data["pairs"]["bayes_factor"], dtype=float)[:size, :size]
    few = range(size if size <= MOST_PRINTED else 0)
    printed = [[bayes_factor(view.pair(row, at)[0]) if row != at else "" for at in few] for row in few]
    return matrix(np.log(factors.clip(1e-9)) / np.log(3), labels, labels, FACTORS, printed=printed)


def _stability(view: View) -> Spec:
    shares = np.array(view.data["rank_shares"])
    ranks = [str(rank) for rank in range(1, len(shares) + 1)]
    printed = [
        [percent(share) if share else "" for share in row]
        for row in shares[: MOST_PRINTED * (len(ranks) <= MOST_PRINTED)]
    ]
    # On a square-root scale, as a share spread over fifty ranks would otherwise be all but white.
    scale = Scale("Share of resamples", (0, 0.5, 1), BLUES, "format(datum.value * datum.value, '.0%')")
    labels = [view.label(model) for model in view.ranked]
    return matrix(np.sqrt(shares), labels, ranks, scale, printed=printed, upright=True, column_title="Rank")
