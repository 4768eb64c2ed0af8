"""One entry's exact figures, beside the reference model's. Only organisers see them."""

from typing import Any

from challenge.models import Team
from reporting.formatting import bayes_factor, estimate, number, p_phrase
from riskboard.admin.display import Facts, lines, noted
from submissions.files import predictions_of
from submissions.models import Submission

DIGITS = 4
BINARY = {
    "average_precision": ("Average precision", "The area under the precision-recall curve."),
    "brier": ("Brier score", "The mean squared error of the probabilities. Lower is better."),
    "log_loss": ("Log loss", "Punishes confident mistakes. Lower is better."),
    "calibration_in_the_large": ("Calibration in the large", "Near 0 if the mean risk is right."),
    "calibration_slope": ("Calibration slope", "Near 1 if risks are neither too extreme nor too timid."),
}
EXPLAINED_IF_MISSING = {"c_index", "median_split", *BINARY}


def exact_figures(entry: Submission) -> tuple[Facts, list[str]]:
    """The figures, and notices about the set."""
    from scoring.evaluate import evaluate  # Loads the kernel.

    validation = entry.validation
    references = validation.submissions.filter(
        team__kind=Team.Kind.REFERENCE, score__isnull=False, excluded_because=""
    )
    reference = references.order_by("number").last()
    entries = {"entry": entry, **({"reference": reference} if reference not in (None, entry) else {})}
    models = {name: predictions_of(each, validation) for name, each in entries.items() if each}
    evaluation = evaluate(
        validation.outcomes(), models, validation.settings, reference="reference" if len(models) > 1 else None
    )
    model, metric = evaluation.model("entry"), validation.challenge.metric
    rows = [
        (
            metric.label,
            estimate(model["score"], model["ci"], DIGITS),
            f"With its 95% interval. {metric.meaning}",
        ),
        (
            "Randomisation test",
            p_phrase(model["permutation_p"]),
            "How often shuffled predictions do as well.",
        ),
    ]
    if difference := model["difference"]:
        rows += [
            (
                "Difference from the reference",
                estimate(difference["value"], difference["ci"], DIGITS),
                "This entry minus the reference, with the paired 95% interval.",
            ),
            (
                "Bayes factor",
                bayes_factor(model["bayes_factor"]),
                "Resamples in which it beats the reference, over those in which it loses. Above 3 is ahead.",
            ),
        ]
    rows += _survival(model) if validation.settings.type == "survival" else _binary(model, metric.name)
    facts = [(label, noted(value, meaning)) for label, value, meaning in rows]
    reasons = [text for key, text in model.get("undefined", {}).items() if key in EXPLAINED_IF_MISSING]
    return facts, list(dict.fromkeys([*evaluation.results["notices"], *reasons]))


def _survival(model: dict[str, Any]) -> list[tuple[str, Any, str]]:
    rows: list[tuple[str, Any, str]] = [
        (
            f"AUC at {month} months",
            number(auc, DIGITS),
            "Tells who has had the event by then from who has not.",
        )
        for month, auc in model["landmarks"].items()
    ]
    rows.append(("C-index", number(model["c_index"], DIGITS), "The share of pairs put in the right order."))
    if split := model["median_split"]:
        ratio = estimate(split["hazard_ratio"], split["hazard_ratio_ci"], 2)
        groups = [
            f"{name.capitalize()} risk: {split[name]['events']:,} events in {split[name]['n']:,} patients"
            for name in ("high", "low")
        ]
        text = lines([f"Hazard ratio {ratio}, log-rank {p_phrase(split['logrank_p'])}", *groups])
        rows.append(("Median split", text, "Patients above the median risk score against the rest."))
    return rows


def _binary(model: dict[str, Any], primary: str) -> list[tuple[str, Any, str]]:
    auc = (
        "AUC, all patients",
        estimate(model["auc"], model["auc_ci"], DIGITS),
        "With DeLong's 95% interval.",
    )
    return [
        auc,
        *(
            (label, number(model[key], DIGITS), note)
            for key, (label, note) in BINARY.items()
            if key != primary
        ),
    ]
