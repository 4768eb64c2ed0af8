"""Primary scores, their paired bootstrap and the randomisation test, for every outcome type."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from scoring.arrays import as_both_classes, as_follow_up, as_models, as_times, check_outcomes
from scoring.auc import TimeAuc
from scoring.cohort_mean import CohortMean, covers_enough
from scoring.data import Floats, Outcomes, Predictions, rows_of_groups
from scoring.errors import InputError
from scoring.kernels.lanes import LANES
from scoring.losses import MeanLoss, log_errors, squared_errors
from scoring.metrics import DECIMALS, METRICS, SCORER_VERSION
from scoring.precision import AveragePrecision
from scoring.progress import Progress, silent
from scoring.resampling import Resamples, in_batches
from scoring.settings import Settings, checked
from scoring.statistic import Statistic, unshuffled
from scoring.threads import available_threads
from scoring.window import month_times, window_advice, window_gaps

__all__ = ["SCORER_VERSION", "Scorer", "bootstrap_iauc", "is_usable", "warm_up"]

_PREPARED_CELLS = 1 << 22
"""Models × rows that are sorted and held at once."""
_KEPT_CELLS = 1 << 24
"""Resamples × rows that a scorer may keep, at a byte each."""


def is_usable(unusable_share: float) -> bool:
    """Whether enough resamples can be scored for the rest to stand for them all."""
    return unusable_share <= 0.5


class Scorer:
    """Scores models on one validation set. It never changes once built, so threads may share it.

    `left_out` gives the reason for each cohort that is too small to enter a within-cohort score.
    """

    def __init__(
        self,
        outcomes: Outcomes,
        settings: Settings,
        *,
        threads: int | None = None,
        times: Floats | None = None,
        one_by_one: bool = False,
    ) -> None:
        """`times`, in the unit of the outcomes, stands in for the settings' months.

        `one_by_one` suits a scorer that gets many models, one in each call. It changes no result.
        """
        check_outcomes(outcomes)
        self.outcomes, self.settings = outcomes, settings
        self.metric = METRICS[settings.metric_name]
        self.is_within_cohorts = False
        self.left_out: dict[str, str] = {}
        self._threads = threads or available_threads()
        self._times = month_times(settings.month_grid) if times is None else times
        self._statistic = self._choose_statistic()
        self.resamples = Resamples(len(outcomes), settings.seed, outcomes.cohort, outcomes.patient)
        self._blocks = self.resamples.blocks
        if one_by_one and len(outcomes) * settings.bootstraps <= _KEPT_CELLS:
            # Drawing is most of one model's work, and the rest is too little to share between threads.
            self._blocks, self._threads = cache(self.resamples.blocks), 1

    @property
    def notices(self) -> tuple[str, ...]:
        """For organisers. They depend on the outcomes, so not for participants while those are hidden."""
        return tuple(
            f"The cohort {name} is left out of the {self.metric.label}, because {reason}."
            for name, reason in self.left_out.items()
        )

    def scores(self, models: Sequence[Predictions]) -> Floats:
        """Each model's primary score."""
        values = np.empty(len(models))
        for batch in self._batches(models):
            prepared = self._statistic.prepare(models[batch])
            values[batch] = self._statistic.shuffled(prepared, unshuffled(len(self.outcomes)))[0]
        return values.round(DECIMALS)

    def bootstrap(self, models: Sequence[Predictions], progress: Progress = silent) -> Floats:
        """Usable resamples × models. A row is the same resample in every call, whatever the models."""
        values = self.all_resamples(models, progress)
        unusable = np.isnan(values).any(axis=1)
        if not unusable.any():
            return values
        if not is_usable(unusable.mean()):
            raise InputError(
                f"{unusable.sum():,} of the {len(values):,} resamples lack a case or a control. "
                f"That is over half, so intervals cannot be trusted. {self._advice()}"
            )
        return values[~unusable]

    def all_resamples(
        self, models: Sequence[Predictions], progress: Progress = silent, *, draws: int | None = None
    ) -> Floats:
        """Resamples × models, with NaN in the unusable ones. `draws` stands in for the settings' number."""

        def work(prepared: Any, first: int, count: int) -> Floats:
            return self._statistic.resampled(prepared, self._blocks(first, count))[:count]

        draws = self.settings.bootstraps if draws is None else draws
        return self._run(work, models, draws, partial(progress, "Resampling"))

    def permutation_p(self, models: Sequence[Predictions], progress: Progress = silent) -> Floats:
        """(1 + shuffles that score at least as well) / (1 + shuffles); NaN if no shuffles are asked for."""
        if not self.settings.permutations:
            return np.full(len(models), np.nan)

        def work(prepared: Any, first: int, count: int) -> Floats:
            return self._statistic.shuffled(prepared, self.resamples.shuffles(first, count))

        observed = self.metric.oriented(self.scores(models))
        distinct, which = self._distinct_under_shuffling(models)
        shuffled = self._run(work, distinct, self.settings.permutations, partial(progress, "Shuffling"))
        as_good = self.metric.oriented(shuffled)[:, which] >= observed
        return (1 + as_good.sum(axis=0)) / (1 + len(shuffled))

    def _distinct_under_shuffling(
        self, models: Sequence[Predictions]
    ) -> tuple[Sequence[Predictions], list[int]]:
        """Models to shuffle, and which of them stands for each of `models`.

        Where only the order within a cohort counts, shuffled scores depend on a model only through its ties.
        """
        cohort = self.outcomes.cohort
        spans_cohorts = cohort is not None and not self.is_within_cohorts and (cohort != cohort[0]).any()
        has_repeats = self.resamples.patients < len(self.outcomes)
        if isinstance(self._statistic, MeanLoss) or spans_cohorts or has_repeats:
            return models, list(range(len(models)))
        patterns: dict[bytes, int] = {}
        which = [
            patterns.setdefault(self.resamples.in_score_order(model.score).tobytes(), len(patterns))
            for model in models
        ]
        return [Predictions(np.frombuffer(pattern)) for pattern in patterns], which

    def _batches(self, models: Sequence[Predictions]) -> list[slice]:
        size = max(1, _PREPARED_CELLS // len(self.outcomes))
        return [slice(first, min(first + size, len(models))) for first in range(0, len(models), size)]

    def _run(
        self,
        work: Callable[[Any, int, int], Floats],
        models: Sequence[Predictions],
        draws: int,
        report: Callable[[float], None],
    ) -> Floats:
        values = np.empty((draws, len(models)))
        for batch in self._batches(models) if draws else ():
            size = batch.stop - batch.start

            def report_batch(share: float, done: int = batch.start, size: int = size) -> None:
                report((done + share * size) / len(models))

            task = partial(work, self._statistic.prepare(models[batch]))
            width = len(self.outcomes) + size * max(LANES, len(self._times))
            np.concatenate(in_batches(task, draws, width, self._threads, report_batch), out=values[:, batch])
        return values.round(DECIMALS, out=values)

    def _choose_statistic(self) -> Statistic:
        if self.metric.name in ("iauc", "auc"):
            overall = self._auc(self.outcomes)
            return (self.settings.within_cohorts and self._cohort_mean()) or overall
        event = as_both_classes(self.outcomes.event)
        if self.metric.name == "average_precision":
            return AveragePrecision(event)
        return MeanLoss(squared_errors if self.metric.name == "brier" else log_errors, self.outcomes)

    def _auc(self, outcomes: Outcomes) -> TimeAuc:
        if self.metric.name == "auc":
            return TimeAuc.binary(outcomes.event)
        if outcomes.time is None:
            raise InputError("The iAUC needs a follow-up time for each patient.")
        return TimeAuc(outcomes.time, outcomes.event, self._times)

    def _gaps(self, outcomes: Outcomes) -> list[str]:
        if self.metric.name == "iauc" and outcomes.time is not None:
            return window_gaps(outcomes.time, outcomes.event, self._times)
        if outcomes.event.all() or not outcomes.event.any():
            return [f"{'every' if outcomes.event.any() else 'no'} patient has the outcome"]
        return []

    def _cohort_mean(self) -> CohortMean | None:
        names = self.outcomes.cohort
        if names is None or len(parts := rows_of_groups(names)) < 2:
            return None
        self.is_within_cohorts = True
        cohorts = []
        for members in parts:
            own = self.outcomes.take(members)
            if gaps := self._gaps(own):
                self.left_out[names[members[0]]] = " and ".join(gaps)
            else:
                cohorts.append((members, self._auc(own)))
        if not covers_enough(sum(len(members) for members, _ in cohorts), len(names)):
            shown = [f"In {name}, {reason}." for name, reason in list(self.left_out.items())[:5]]
            raise InputError(
                f"The {self.metric.label} is taken within cohorts, but over half of the patients are in "
                f"cohorts that cannot be scored. {' '.join(shown)} Merge cohorts"
                + (", narrow the window" if self.metric.name == "iauc" else "")
                + " or turn off scoring within cohorts."
            )
        return CohortMean(cohorts, len(names))

    def _advice(self) -> str:
        advice = "The set needs more patients in its smaller class."
        if self.metric.name == "iauc" and self.outcomes.time is not None:
            advice = window_advice(self.outcomes.time, self.outcomes.event, self.outcomes.patient_numbers)
        if self.is_within_cohorts:
            advice += " Each cohort needs its own cases and controls, unless scoring within cohorts is off."
        return advice


def bootstrap_iauc(
    time: ArrayLike,
    event: ArrayLike,
    scores: ArrayLike,
    times: ArrayLike,
    *,
    resamples: int = 10_000,
    seed: int = 0,
    progress: Progress = silent,
) -> Floats:
    """The iAUC in each bootstrap resample, as usable resamples × models, for `scores` as models × patients.

    All models share the resamples, and the censoring weights are estimated anew in each. A resample that
    lacks a case or a control at one of `times` is dropped. A higher score is a higher risk.
    """
    days, flags = as_follow_up(time, event)
    outcomes = Outcomes(np.empty(len(days), dtype=object), flags, days)
    settings = checked(Settings, {"bootstraps": resamples, "seed": seed})
    models = [Predictions(score) for score in as_models(scores, len(days))]
    return Scorer(outcomes, settings, times=as_times(times)).bootstrap(models, progress)


def warm_up() -> None:
    """Compile or load the kernels behind scores and resamples, so that the first upload does not wait."""
    outcomes = Outcomes(np.empty(8, dtype=object), np.arange(8) % 2 == 0)
    models = [Predictions(np.linspace(0, 1, 8))]
    for metric in ("auc", "average_precision", "brier"):
        scorer = Scorer(outcomes, Settings(type="binary", metric=metric, bootstraps=LANES))
        scorer.scores(models)
        scorer.bootstrap(models)
