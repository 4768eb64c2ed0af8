"""What differs between survival, binary and category outcomes, for those who do not compute."""

from collections.abc import Callable
from dataclasses import dataclass

from scoring.settings import MetricName, OutcomeKind, Settings


@dataclass(frozen=True)
class OutcomeType:
    name: OutcomeKind
    label: str
    columns: tuple[str, ...]
    """The fields of `Columns` that hold the outcome."""
    metrics: tuple[MetricName, ...]
    """The primary scores on offer, the default first."""
    direction: Callable[[Settings], str]
    """Tells a participant what to predict."""
    template_columns: Callable[[Settings], tuple[str, ...]]
    """The columns of a prediction file, after the id."""


def _survival_direction(settings: Settings) -> str:
    return (
        "Give each patient a risk score: higher means an earlier event. Only the order counts. "
        "A survival probability or a survival time runs the other way, so change its sign."
    )


def _binary_direction(settings: Settings) -> str:
    if settings.needs_probabilities:
        return "Give each patient the probability of the outcome, from 0 to 1 (not a percentage)."
    return (
        "Give each patient a score: higher means that the outcome is more likely. "
        "Only the order decides the rank; probabilities from 0 to 1 are also checked for calibration."
    )


def _categories_direction(settings: Settings) -> str:
    classes = f" ({', '.join(settings.classes)})" if settings.classes else ""
    return f"Give each patient one probability for each class{classes}, from 0 to 1 and summing to 1."


_CLASS_METRICS: tuple[MetricName, ...] = ("auc", "average_precision", "brier", "log_loss")

OUTCOME_TYPES: dict[OutcomeKind, OutcomeType] = {
    kind.name: kind
    for kind in (
        OutcomeType(
            "survival",
            "Time to an event",
            ("time", "event"),
            ("iauc",),
            _survival_direction,
            lambda _: ("score",),
        ),
        OutcomeType(
            "binary", "Yes or no", ("outcome",), _CLASS_METRICS, _binary_direction, lambda _: ("probability",)
        ),
        OutcomeType(
            "categories",
            "One of several classes",
            ("outcome",),
            _CLASS_METRICS,
            _categories_direction,
            lambda settings: settings.classes,
        ),
    )
}
