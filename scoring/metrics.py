"""The primary scores that a challenge can be ranked by."""

from dataclasses import dataclass
from typing import TypeVar

from scoring.data import Floats
from scoring.settings import MetricName

SCORER_VERSION = "1"
"""Raise it whenever the same files, settings and seed would give another score or resample."""

DECIMALS = 12
"""Scores are rounded to this many decimals, so that rounding error does not break a tie."""

Values = TypeVar("Values", float, Floats)


@dataclass(frozen=True)
class Metric:
    name: MetricName
    label: str
    higher_is_better: bool
    least_gain: float
    """The smallest improvement that moves a team up its ladder."""
    meaning: str

    def oriented(self, values: Values) -> Values:
        """The values with their sign set so that higher is better."""
        return values if self.higher_is_better else -values


METRICS: dict[MetricName, Metric] = {
    metric.name: metric
    for metric in (
        Metric(
            "iauc",
            "iAUC",
            higher_is_better=True,
            least_gain=0.01,
            meaning="The chance that a patient who has had the event scores above one who has not, "
            "averaged over the window: 0.5 is guessing and 1 is perfect.",
        ),
        Metric(
            "auc",
            "AUC",
            higher_is_better=True,
            least_gain=0.01,
            meaning="The chance that a patient with the outcome scores above one without it: "
            "0.5 is guessing and 1 is perfect.",
        ),
        Metric(
            "average_precision",
            "Average precision",
            higher_is_better=True,
            least_gain=0.01,
            meaning="The share of flagged patients who have the outcome, averaged over thresholds: "
            "guessing gives about the prevalence and 1 is perfect.",
        ),
        Metric(
            "brier",
            "Brier score",
            higher_is_better=False,
            least_gain=0.005,
            meaning="The mean squared gap between predicted probabilities and what happened: "
            "lower is better and 0 is perfect.",
        ),
        Metric(
            "log_loss",
            "Log loss",
            higher_is_better=False,
            least_gain=0.01,
            meaning="The mean of minus the log of the probability given to what happened: "
            "lower is better, and confident mistakes cost most.",
        ),
    )
}
