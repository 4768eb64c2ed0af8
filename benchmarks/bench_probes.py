"""How high a team with no skill climbs by reading its feedback, under each kind of feedback.

The entries go through the product's own scorer and ladder step, on simulated patients. These are not timings.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from benchmarks.simulated import survival_set
from benchmarks.timing import print_table
from scoring.compare import replaces
from scoring.data import Floats, Predictions
from scoring.metrics import METRICS, Metric
from scoring.scorer import Scorer
from scoring.settings import Settings

PATIENTS = 157
UPLOADS = (15, 100)
SEEDS = 20


@dataclass(frozen=True)
class Feedback:
    metric: Metric
    exact: bool


FEEDBACK = {
    "Exact scores": Feedback(METRICS["iauc"], exact=True),
    "Ladder, Bayes factor alone": Feedback(replace(METRICS["iauc"], least_gain=0), exact=False),
    "Ladder with least gain (default)": Feedback(METRICS["iauc"], exact=False),
}


class Team:
    """One team's standing, and what it is told."""

    def __init__(self, scorer: Scorer, feedback: Feedback) -> None:
        self._scorer, self._feedback = scorer, feedback
        self._standing: tuple[float, Floats] | None = None

    def upload(self, entry: Floats) -> tuple[bool, float | None]:
        """Whether the entry now stands, and its score if that is shown."""
        models, exact = [Predictions(entry)], self._feedback.exact
        score = float(self._scorer.scores(models)[0])
        resampled = np.empty(0) if exact else self._scorer.bootstrap(models)[:, 0]
        if self._standing and not replaces(
            score, resampled, *self._standing, self._feedback.metric, exact=exact
        ):
            return False, score if exact else None
        self._standing = score, resampled
        return True, score if exact else round(score, 3)


Probe = Callable[[Team, np.random.Generator], Iterator[Floats]]
"""Uploads once for each step, and yields the best entry that the team could then put together."""


def vote(team: Team, random: np.random.Generator) -> Iterator[Floats]:
    """Add up random entries, each weighted by how far its shown score is from chance."""
    total = np.zeros(PATIENTS)
    while True:
        entry = random.permutation(np.linspace(-1, 1, PATIENTS))
        _, shown = team.upload(entry)
        if shown is not None:
            total = total + (shown - 0.5) * entry
        yield total


def raise_patients(at_a_time: int, team: Team, random: np.random.Generator) -> Iterator[Floats]:
    """From equal scores, raise some patients, and keep the change if the entry comes to stand."""
    best = np.zeros(PATIENTS)
    team.upload(best)
    yield best
    while True:
        for patients in np.array_split(random.permutation(PATIENTS), PATIENTS // at_a_time):
            entry = best + np.isin(np.arange(PATIENTS), patients)
            if team.upload(entry)[0]:
                best = entry
            yield best


PROBES: dict[str, Probe] = {
    "Vote over random entries": vote,
    "Raise one patient at a time": partial(raise_patients, 1),
    "Raise ten patients at a time": partial(raise_patients, 10),
}


def reached(probe: Probe, feedback: Feedback, seed: int) -> Floats:
    """The iAUC on the same patients after each number of UPLOADS."""
    random = np.random.default_rng(seed)
    scorer = Scorer(survival_set(PATIENTS, random)[0], Settings(seed=seed), threads=1)
    steps = probe(Team(scorer, feedback), random)
    entries = [next(steps) for _ in range(max(UPLOADS))]
    return scorer.scores([Predictions(entries[uploads - 1]) for uploads in UPLOADS])


def rows() -> Iterator[list[str]]:
    for name, probe in PROBES.items():
        row = [name]
        for feedback in FEEDBACK.values():
            values = np.array([reached(probe, feedback, seed) for seed in range(SEEDS)])
            errors = values.std(axis=0, ddof=1) / np.sqrt(SEEDS)
            row.append(", ".join(map("{:.3f} ({:.3f})".format, values.mean(axis=0), errors)))
        yield row


if __name__ == "__main__":
    print_table(
        f"iAUC reached with no skill after {UPLOADS[0]} and {UPLOADS[1]} uploads: "
        f"mean (standard error) over {SEEDS} simulated sets of {PATIENTS} patients",
        ["Probe", *FEEDBACK],
        rows(),
    )
