"""Comparing models through their scores on shared resamples. Needs only NumPy.

`resampled` is resamples × models, as `Scorer.bootstrap` gives it; `a` and `b` are columns of it.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from typing import Literal
from weakref import WeakKeyDictionary

import numpy as np

from scoring.data import Floats, Ints
from scoring.errors import InputError
from scoring.metrics import DECIMALS, Metric
from scoring.threads import available_threads

AHEAD = 3
"""A Bayes factor above this puts one model ahead of another."""

TAILS = (0.025, 0.975)
_CELLS_PER_BATCH = 1 << 16

Verdict = Literal["ahead", "level", "behind"]


@dataclass(frozen=True)
class BayesFactor:
    value: float
    is_bound: bool
    """The model won every resample, so `value`, their number, is only a lower bound."""

    @property
    def is_ahead(self) -> bool:
        return self.value > AHEAD


def _check(*resampled: Floats) -> int:
    """The number of resamples."""
    lengths = {len(values) for values in resampled}
    if len(lengths) > 1:
        raise InputError("These models were not scored on the same resamples, so they cannot be compared.")
    if 0 in lengths:
        raise InputError("Intervals and comparisons need at least one bootstrap resample.")
    return lengths.pop()


def _tails(rows: Floats) -> Floats:
    """Each row's interval, interpolated as by `np.quantile`, which is several times slower than a sort."""
    ordered = np.array(rows, order="C")
    ordered.sort(axis=1)
    place = np.multiply(TAILS, ordered.shape[1] - 1)
    below, above = ordered[:, np.floor(place).astype(int)], ordered[:, np.ceil(place).astype(int)]
    return below + (above - below) * (place % 1)


def intervals(resampled: Floats) -> Floats:
    """Models × (low, high): the 2.5th and 97.5th percentiles."""
    _check(resampled)
    return _tails(resampled.T)


def interval(resampled: Floats) -> tuple[float, float]:
    """The 2.5th and 97.5th percentiles of one model's resampled scores."""
    low, high = intervals(resampled[:, None])[0]
    return float(low), float(high)


def paired_difference(a: Floats, b: Floats) -> tuple[float, float]:
    """The percentile interval of a − b."""
    _check(a, b)
    return interval(a - b)


def paired_difference_matrix(resampled: Floats) -> Floats:
    """Models × models × (low, high): the percentile interval of each row's model minus each column's."""
    size = max(1, _CELLS_PER_BATCH // _check(resampled))
    models = np.ascontiguousarray(resampled.T)
    ends = np.zeros((len(models), len(models), 2))

    def fill(row: int) -> None:
        for first in range(0, row, size):
            others = slice(first, min(first + size, row))
            ends[row, others] = _tails(models[row] - models[others])
        ends[:row, row] = 0 - ends[row, :row, ::-1]

    with ThreadPoolExecutor(available_threads()) as pool:
        list(pool.map(fill, range(len(models))))
    return ends


def simultaneous_intervals(scores: Floats, resampled: Floats, reference: int) -> Floats:
    """Models × (low, high) for each score minus the reference's, all covered together 95% of the time.

    Each reaches the same number of its own standard errors: the 95th percentile, over resamples, of the
    largest standardised departure of any model's difference from its observed one.
    """
    _check(resampled)
    observed = scores - scores[reference]
    departures = resampled - resampled[:, [reference]] - observed
    errors = departures.std(axis=0)
    varies = errors > 10.0**-DECIMALS
    largest = (np.abs(departures[:, varies]) / errors[varies]).max(axis=1, initial=0)
    reach = np.quantile(largest, TAILS[1] - TAILS[0]) * errors
    return np.column_stack([observed - reach, observed + reach])


def _margin(a: Floats, b: Floats) -> int:
    """Wins minus losses."""
    return int(np.count_nonzero(a > b)) - int(np.count_nonzero(a < b))


def _factor(margin: int, resamples: int) -> BayesFactor:
    # wins + ties / 2 is (resamples + margin) / 2, and losses + ties / 2 is the rest.
    if margin == resamples:
        return BayesFactor(float(resamples), is_bound=True)
    return BayesFactor((resamples + margin) / (resamples - margin), is_bound=False)


def bayes_factor(a: Floats, b: Floats, metric: Metric) -> BayesFactor:
    """(wins + ties / 2) / (losses + ties / 2) of a over b. Below 1 if a is the worse."""
    resamples = _check(a, b)
    return _factor(_margin(a, b) if metric.higher_is_better else _margin(b, a), resamples)


def bayes_factor_matrix(resampled: Floats, metric: Metric) -> list[list[BayesFactor]]:
    """The factor of each row's model over each column's."""
    factor = cache(partial(_factor, resamples=_check(resampled)))
    models = np.ascontiguousarray(metric.oriented(resampled).T)
    size = max(1, 8 * _CELLS_PER_BATCH // len(resampled))
    wins = np.zeros((len(models), len(models)), dtype=np.int64)
    for first in range(0, len(models), size):
        for row, model in enumerate(models):
            wins[row, first : first + size] = list(
                map(np.count_nonzero, model > models[first : first + size])
            )
    return [list(map(factor, row.tolist())) for row in wins - wins.T]


class Contender:
    """One model's resampled scores. It remembers its comparisons, since a live leaderboard repeats most."""

    def __init__(self, resampled: Floats, metric: Metric) -> None:
        resamples = _check(resampled)
        self._values = np.ascontiguousarray(metric.oriented(resampled))
        self._is_ahead_of: WeakKeyDictionary[Contender, bool] = WeakKeyDictionary()
        # At most a tenth of any values lie 3 SD or more to one side of their mean (Cantelli), so a model
        # whose band clears another's wins 80% of resamples or more, and these need not be counted.
        self.mean = self._values.mean()
        self.band = 3 * self._values.std() + 10.0**-DECIMALS if resamples > AHEAD else np.inf

    def is_ahead_of(self, other: "Contender") -> bool:
        if (known := self._is_ahead_of.get(other)) is None:
            resamples = _check(self._values, other._values)
            known = _factor(_margin(self._values, other._values), resamples).is_ahead
            self._is_ahead_of[other] = known
        return known

    def forget(self) -> None:
        self._is_ahead_of = WeakKeyDictionary()

    def verdict(self, reference: "Contender") -> Verdict:
        return (
            "ahead" if self.is_ahead_of(reference) else "behind" if reference.is_ahead_of(self) else "level"
        )


def verdict(a: Floats, reference: Floats, metric: Metric) -> Verdict:
    return Contender(a, metric).verdict(Contender(reference, metric))


def replaces(
    score: float,
    resampled: Floats,
    standing_score: float,
    standing_resampled: Floats,
    metric: Metric,
    *,
    exact: bool,
) -> bool:
    """The ladder's step: whether a new entry takes the place of its team's standing one."""
    return gains_enough(score, standing_score, metric, exact=exact) and (
        exact or bayes_factor(resampled, standing_resampled, metric).is_ahead
    )


def gains_enough(score: float, standing_score: float, metric: Metric, *, exact: bool) -> bool:
    """The part of the ladder's step that needs no resamples."""
    gain = round(float(metric.oriented(score - standing_score)), DECIMALS)
    return gain > 0 if exact else gain >= metric.least_gain


def ranks(scores: Floats, metric: Metric) -> Ints:
    """1 for the best. Equal scores share the better rank (1, 2, 2, 4)."""
    behind = -metric.oriented(np.round(scores, DECIMALS))
    return np.searchsorted(np.sort(behind), behind) + 1


def _rank_counts(resampled: Floats, metric: Metric) -> Ints:
    """Models × ranks: the number of resamples in which the model has the rank."""
    resamples, models = _check(resampled), resampled.shape[1]
    counts = np.zeros(models * models, dtype=np.int64)
    size = max(1, _CELLS_PER_BATCH // max(1, models))
    for first in range(0, resamples, size):
        behind = np.ascontiguousarray(-metric.oriented(resampled[first : first + size]))
        order = np.argsort(behind, axis=1)
        behind.sort(axis=1)
        places = np.arange(models)
        if not (is_new := behind[:, 1:] != behind[:, :-1]).all():
            places = np.maximum.accumulate(np.pad(is_new, ((0, 0), (1, 0))) * places, axis=1)
        np.add.at(counts, (order * models + places).ravel(), 1)
    return counts.reshape(models, models)


def rank_stability(resampled: Floats, metric: Metric) -> Floats:
    """Models × ranks: the share of resamples in which the model has the rank."""
    return _rank_counts(resampled, metric) / len(resampled)


def rank_intervals(resampled: Floats, metric: Metric) -> Ints:
    """Models × (best, worst): the 2.5th and 97.5th percentiles of the rank, as whole ranks."""
    reached = _rank_counts(resampled, metric).cumsum(axis=1) / len(resampled)
    return np.column_stack([(reached < tail).sum(axis=1) + 1 for tail in TAILS])


def tie_groups(scores: Floats, resampled: Floats, metric: Metric) -> Ints:
    """1 for the leader and every model that it is not ahead of; 2 likewise among the rest; and so on."""
    _check(resampled)
    return groups_of([Contender(model, metric) for model in resampled.T], ranks(scores, metric))[0]


def groups_of(models: Sequence[Contender], places: Ints) -> tuple[Ints, list[int]]:
    """The tie groups of models that have these ranks, and the model that leads each group."""
    means, bands = np.array([model.mean for model in models]), np.array([model.band for model in models])
    groups = np.zeros(len(models), dtype=np.int64)
    waiting = np.lexsort((-means, places))
    leaders: list[int] = []
    while waiting.size:
        leaders.append(leader := int(waiting[0]))
        group = len(leaders)
        groups[waiting[places[waiting] == places[leader]]] = group
        close = waiting[(means + bands)[waiting] >= means[leader] - bands[leader]].tolist()
        groups[[each for each in close if not models[leader].is_ahead_of(models[each])]] = group
        waiting = waiting[groups[waiting] == 0]
    return groups, leaders
