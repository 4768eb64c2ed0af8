"""One validation set's results, with the wording that every page shares."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from reporting.blocks import Link, Notice
from reporting.formatting import Shown, estimate, set_size
from scoring.metrics import METRICS
from scoring.undefined import Result

BAYES_FACTOR = (
    "A Bayes factor is the odds, over bootstrap resamples, that one model scores better than another. "
    "Above 3 counts as ahead, which is not a test of significance: an equally good model gets there about "
    "one time in four."
)


def capital(text: str) -> str:
    return text if text.startswith("iAUC") else text[:1].upper() + text[1:]


def reasons(*results: Result | None, keys: Iterable[str] | None = None) -> list[Notice]:
    """Why values are missing, each reason once."""
    found = [
        reason
        for result in results
        if result
        for key, reason in result.get("undefined", {}).items()
        if keys is None or key in keys
    ]
    return [Notice(reason) for reason in dict.fromkeys(found)]


@dataclass(frozen=True)
class View:
    data: Result
    public: bool
    prefix: str = ""
    """Starts the key of every page, figure and table of this set."""

    @property
    def models(self) -> list[Result]:
        return self.data["models"]

    @cached_property
    def ranked(self) -> list[Result]:
        """From the leader down. Late entries follow them in `models`."""
        return [model for model in self.models if model["kind"] != "late"]

    @property
    def leader(self) -> Result:
        return self.models[0]

    @cached_property
    def reference(self) -> Result | None:
        return next((model for model in self.models if model["is_reference"]), None)

    @property
    def survival(self) -> bool:
        return self.data["type"] == "survival"

    @property
    def metric(self) -> str:
        """Its name within a sentence."""
        label = METRICS[self.data["metric"]].label
        return label.lower() if self.data["metric"] in ("average_precision", "log_loss") else label

    @property
    def meaning(self) -> str:
        metric = METRICS[self.data["metric"]]
        sentence = f"The {self.metric} is {metric.meaning[0].lower()}{metric.meaning[1:]}"
        if self.data["within_cohorts"]:
            sentence += " It is computed within each cohort, and averaged by cohort size."
        return sentence

    @property
    def size(self) -> str:
        return set_size(self.data["n"], self.data["patients"])

    @property
    def units(self) -> str:
        """What a group's size counts."""
        return "patients" if self.data["n"] == self.data["patients"] else "records"

    @property
    def is_multiclass(self) -> bool:
        """Whether the primary score is over all classes, and not the endpoint's."""
        return f"multiclass_{self.data['metric']}" in self.leader

    @property
    def stratum_metric(self) -> str:
        return "iauc" if self.survival else "auc"

    @property
    def digits(self) -> int:
        """Decimals of the values that the public form rounds further than scores."""
        return 2 if self.public else 3

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {model["name"]: at for at, model in enumerate(self.models)}

    def position(self, model: Result) -> int:
        return self._positions[model["name"]]

    def key(self, model: Result) -> str:
        return f"{self.prefix}model-{self.position(model) + 1}"

    @cached_property
    def labels(self) -> list[str]:
        labels = []
        # Where everything is simulated, the report says so once and not on every row.
        marked = not all(model["simulated"] for model in self.models)
        for model in self.models:
            marks = [model["kind"]] * (model["kind"] != "team") + ["simulated"] * (
                marked and model["simulated"]
            )
            marks = [mark for mark in marks if mark not in model["name"].casefold()]
            label = f"{model['name']} ({', '.join(marks)})" if marks else model["name"]
            # Legends tell series apart by their labels.
            while label in labels or (marks and label in self._positions):
                label += "′"
            labels.append(label)
        return labels

    def label(self, model: Result) -> str:
        return self.labels[self.position(model)]

    def link(self, model: Result) -> Link:
        return Link(self.label(model), page=self.key(model))

    def pair(self, first: int, second: int) -> tuple[Result, Shown]:
        """The Bayes factor of one model over another, by position, and their paired difference."""
        pairs = self.data["pairs"]
        factor = {
            "value": pairs["bayes_factor"][first][second],
            "is_bound": second in pairs["bounded"][first],
        }
        interval = (pairs["lower"][first][second], -pairs["lower"][second][first])
        return factor, estimate(pairs["difference"][first][second], interval)
