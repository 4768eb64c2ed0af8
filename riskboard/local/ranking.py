"""The ranking as text for a terminal."""

import textwrap
from collections.abc import Callable
from typing import Any, NamedTuple

from rich.cells import cell_len

from reporting.formatting import MISSING, bayes_factor, counted, estimate, number, p_value, set_size
from scoring.metrics import METRICS
from scoring.settings import MetricName

Json = dict[str, Any]
WIDTH = 100
BESIDE: tuple[MetricName, ...] = ("auc", "brier")


class Field(NamedTuple):
    title: str
    show: Callable[[Json], str]
    meaning: str = ""


def ranking_text(results: Json) -> str:
    models = results["models"]
    fields = [field for field in _fields(results) if any(field.show(model) != MISSING for model in models)]
    rows = [[field.title for field in fields], *([field.show(model) for field in fields] for model in models)]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])

    def padded(cell: str, place: int) -> str:
        gap = " " * (widths[place] - cell_len(cell))
        return cell + gap if fields[place].title == "Model" else gap + cell

    table = ["  ".join(padded(cell, place) for place, cell in enumerate(row)) for row in rows]
    legend = [f"{field.title}: {field.meaning}" for field in fields if field.meaning]
    notes = [
        f"{model['name']} ranks patients worse than chance. A higher score must mean a higher risk: "
        "were these survival probabilities, or the probabilities of the other class?"
        for model in models
        if model["reversed"]
    ]
    blocks = [_wrapped([_summary(results)]), "\n".join(table), _wrapped(legend), _wrapped(notes)]
    return "\n\n".join(filter(None, blocks))


def _wrapped(sentences: list[str]) -> str:
    return "\n".join(textwrap.fill(sentence, WIDTH, subsequent_indent="  ") for sentence in sentences)


def _summary(results: Json) -> str:
    parts = [set_size(results["n"], results["patients"]), counted(results["events"], "event")]
    if results.get("cohorts"):
        parts.append(counted(len(results["cohorts"]), "cohort"))
    if results["type"] == "survival":
        parts.append(f"months {results['months'].replace(':', ' to ')}")
    if results["type"] == "categories":
        parts.append(f"endpoint {' or '.join(results['endpoint'])}")
    if drawn := results["bootstraps"]:
        usable = results["usable_bootstraps"]
        parts.append(counted(drawn, "resample") + (f" ({usable:,} usable)" if usable < drawn else ""))
    return ", ".join(parts) + "."


def _fields(results: Json) -> list[Field]:
    metric = results["metric"]
    title, meaning = METRICS[metric].label, METRICS[metric].meaning
    several, resampled = len(results["models"]) > 1, results["bootstraps"] > 0
    if results["within_cohorts"]:
        meaning += " It is the mean over the cohorts, weighted by size; other measures here ignore cohorts."
    fields = [
        Field("Rank", lambda model: str(model["rank"])),
        Field("Model", _name),
        Field(title + " (95% CI)" * resampled, lambda model: estimate(model["score"], model["ci"]), meaning),
    ]
    if results["type"] == "survival":
        fields += [
            Field(
                "C-index",
                lambda model: number(model["c_index"]),
                "The share of comparable pairs in which the patient with the earlier event scores higher.",
            ),
            Field(
                "HR",
                lambda model: number((model["median_split"] or {}).get("hazard_ratio"), 2),
                "The hazard ratio of the model's high-risk half of the patients against its low-risk half.",
            ),
        ]
    else:
        fields += [_other_metric(name) for name in BESIDE if name != metric]
        fields.append(
            Field(
                "Slope",
                lambda model: number(model["calibration_slope"], 2),
                "The calibration slope; 1 is ideal, and below 1 the probabilities are too extreme.",
            )
        )
    return [
        *fields,
        Field(
            "Tie group",
            lambda model: str((several and model["tie_group"]) or MISSING),
            "Models in one group cannot be told from its best on these patients; group 1 is the top.",
        ),
        Field(
            "Bayes factor",
            lambda model: bayes_factor(model["bayes_factor"]),
            "The odds, over the resamples, that the model beats the reference; above 3 counts as better.",
        ),
        Field(
            "p",
            lambda model: p_value(model["permutation_p"]),
            "How often shuffled scores do as well as the model's.",
        ),
    ]


def _name(model: Json) -> str:
    return model["name"] + " (reference)" * (
        model["is_reference"] and "reference" not in model["name"].lower()
    )


def _other_metric(name: MetricName) -> Field:
    return Field(METRICS[name].label, lambda model: number(model[name]), METRICS[name].meaning)
