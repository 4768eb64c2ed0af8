"""Measures how much one column, or an order of rows, tells about the outcomes.

Each test asks for a strong relation and for enough patients that chance cannot explain it, even among
hundreds of columns. Tests work along the last axis, so on many columns at once, and leave out NaN.
"""

import math
from collections.abc import Iterator

import numpy as np

from scoring.data import DAYS_PER_MONTH, DAYS_PER_YEAR, Flags, Floats, Ints, Outcomes
from scoring.midranks import midranks

CERTAIN_BITS = 20
"""Chance would do as well once in a million columns."""
LIKELY_BITS = 12
TELLING_AUC = 0.95
TELLING_CORRELATION = 0.9
TELLING_DATE_CORRELATION = 0.5
"""Later dates go with longer follow-up only if they were recorded after baseline."""
TELLING_NEIGHBOURS = 0.6
LEAST_Z = 4.0
UNITS = (1, 1 / 24, 7, 30, 365.25 / 12, DAYS_PER_MONTH, 365, 365.25, DAYS_PER_YEAR)


def dichotomies(outcomes: Outcomes) -> Iterator[Flags]:
    """The event, and each other class against the rest."""
    yield outcomes.event
    if outcomes.label is not None:
        yield from (outcomes.label == label for label in np.unique(outcomes.label))


def _count(flags: Flags) -> Ints:
    return flags.sum(axis=-1, dtype=np.int32).astype(np.int64)


def ranks_of(values: Floats) -> Floats:
    gaps = np.isnan(values)
    return np.where(gaps, np.nan, midranks(np.where(gaps, np.inf, values)))


class TimeRanks:
    """One sort of the follow-up times, for all columns."""

    def __init__(self, time: Floats) -> None:
        self._order = time.argsort()
        self._below, self._up_to = (time[self._order].searchsorted(time, side) for side in ("left", "right"))
        self.of_all = (self._below + self._up_to + 1) / 2

    def among(self, known: Flags) -> Floats:
        """The ranks among each column's known patients."""
        if known.all():
            return self.of_all
        before = np.zeros((len(known), len(self._order) + 1), np.int32)
        known.take(self._order, axis=1).cumsum(axis=1, out=before[:, 1:])
        ranks = (before.take(self._below, axis=1) + before.take(self._up_to, axis=1) + 1) / 2
        return np.where(known, ranks, np.nan)


def _choices(total: int, chosen: int) -> float:
    """In bits."""
    return (math.lgamma(total + 1) - math.lgamma(chosen + 1) - math.lgamma(total - chosen + 1)) / math.log(2)


def time_match_bits(values: Floats, time: Floats, all_times: Floats) -> Floats:
    """How unlikely it is that so many values equal the follow-up time, in some unit and as far as they are
    rounded. `all_times` is the whole set's, sorted. Zero unless the matches far outnumber chance."""
    gaps = np.isnan(values)
    known = values.shape[1] - _count(gaps)
    step, best = np.full(len(values), 1e-4), np.zeros(len(values))
    for digits in (3, 2, 1, 0):
        step[((values.round(digits) == values) | gaps).all(axis=1)] = 10.0**-digits
    for unit in UNITS:
        slack = 0.999 * step * unit
        agree = np.abs(values * unit - time) <= slack[:, None]
        for at in np.flatnonzero(_count(agree) > 2):
            matches = np.sort(values[at, agree[at]])
            if np.count_nonzero(matches[1:] != matches[:-1]) < 2:
                continue  # A flag of 0 and 1 is within a year of any short follow-up.
            days = matches * unit
            near = all_times.searchsorted(days + slack[at], "right") - all_times.searchsorted(
                days - slack[at]
            )
            chance = np.maximum(near, 1) / len(all_times)
            if len(matches) / known[at] >= min(0.9, 10 * chance.mean()):
                best[at] = max(best[at], -np.log2(chance).sum() - _choices(known[at], len(matches)))
    return best


def coding_bits(sizes: Ints, events: Ints) -> float:
    """How unlikely it is that no level holds both kinds of patient, from its counts. Zero if one does."""
    if ((events > 0) & (events < sizes)).any():
        return 0.0
    return _choices(int(sizes.sum()), int(events.sum())) - np.count_nonzero(sizes)


def marks_most_of_a_kind(marked: Flags, event: Flags) -> Flags:
    """As a cause of death does: only patients of one kind have it, and at least half of them."""
    counts, found = _count(marked), np.zeros(len(marked), bool)
    for kind in (event, ~event):
        size = int(kind.sum())
        for at in np.flatnonzero(~(marked & ~kind).any(axis=1) & (2 * counts >= size)):
            found[at] |= _choices(len(kind), counts[at]) - _choices(size, counts[at]) >= CERTAIN_BITS
    return found


def separation(ranks: Floats, event: Flags) -> Floats:
    """The AUC in its better direction, or 0.5 where chance could explain it."""
    known = ~np.isnan(ranks)
    ranks, count, cases = np.where(known, ranks, 0), _count(known), _count(known & event)
    of_cases = (ranks * event).sum(axis=-1)
    return _beyond_chance(of_cases, cases, ranks.sum(axis=-1) - of_cases, count - cases)


def separation_by_level(sizes: Ints, events: Ints) -> Floats:
    """The same, for patients who are ranked by their level's rate of events."""
    rates, others = events / np.maximum(sizes, 1), sizes - events
    ranks = np.sign(rates[:, None] - rates) @ sizes / 2  # from the middle rank
    return _beyond_chance(ranks @ events, events.sum(), ranks @ others, others.sum())


def _beyond_chance(case_ranks: Floats, cases: Ints, control_ranks: Floats, controls: Ints) -> Floats:
    count = cases + controls
    with np.errstate(divide="ignore", invalid="ignore"):  # Without both kinds there is no gap.
        gap = np.abs(case_ranks / cases - control_ranks / controls) / count
        return np.where(gap >= LEAST_Z * np.sqrt((count + 1) / (12 * cases * controls)), 0.5 + gap, 0.5)


def correlation(first: Floats, second: Floats) -> Floats:
    """Pearson's for each row of `first`, or 0 where chance could explain it. Their gaps are the same."""
    known = ~np.isnan(first)
    count, second = _count(known), np.broadcast_to(second, first.shape)
    x, y = _centred(first, known), _centred(second, known)
    spread = np.sqrt(np.einsum("ij,ij->i", x, x) * np.einsum("ij,ij->i", y, y))
    value = np.einsum("ij,ij->i", x, y) / np.where(spread > 0, spread, np.inf)
    # Few untied values can agree by chance however many rows there are.
    untied = np.zeros(len(first))
    for at in np.flatnonzero(np.abs(value) > 0.4):
        pair = x[at, known[at]], y[at, known[at]]
        untied[at] = min(np.count_nonzero(values != np.median(values)) for values in pair)
    z = np.arctanh(np.minimum(np.abs(value), 0.9999)) * np.sqrt((np.minimum(count, 2 * untied) - 3).clip(0))
    return np.where((count >= 10) & (z >= LEAST_Z + 1), value, 0.0)


def _centred(values: Floats, known: Flags) -> Floats:
    """With 0 for a gap."""
    values = np.where(known, values, 0.0)
    values -= (values.sum(axis=1) / np.maximum(_count(known), 1))[:, None]
    values *= known
    return values


def order_tells(outcomes: Outcomes) -> bool:
    """Whether neighbouring patients have like outcomes, as after sorting by outcome, even within cohorts."""
    if outcomes.patient is not None:
        first_rows = {patient: at for at, patient in reversed(list(enumerate(outcomes.patient)))}
        outcomes = outcomes.take(np.sort(list(first_rows.values())))
    events = np.array(list(dichotomies(outcomes)))
    series = np.vstack([events, *([] if outcomes.time is None else [midranks(outcomes.time)])], dtype=float)
    return bool(
        (np.abs(correlation(series[:, :-1], series[:, 1:])) >= TELLING_NEIGHBOURS).any()
        or (separation(np.arange(len(outcomes), dtype=float), events) >= TELLING_AUC).any()
    )


def telling_differences(values: Floats, time: Floats) -> list[tuple[int, int]]:
    """The pairs of columns whose difference follows the time, each over the rows where both have a value."""
    known = ~np.isnan(values)
    x, filled, t = _centred(values, known), known.astype(float), time - time.mean()
    patterns = filled[:1] if known.all() else filled  # Without gaps, a column has the same sums in each pair.

    def over_both(terms: Floats) -> Floats:
        return np.broadcast_to(terms @ patterns.T, (len(x), len(x)))

    count = np.maximum(over_both(filled), 1)
    sums, squares, products = over_both(x), over_both(x * x), over_both(x * t)
    difference, total = sums - sums.T, over_both(filled * t)
    covariance = products - products.T - difference * total / count
    spread = squares + squares.T - 2 * (x @ x.T) - difference**2 / count
    time_spread = over_both(filled * t**2) - total**2 / count
    varies = (spread > 1e-9 * (squares + squares.T)) & (time_spread > 1e-9) & (count >= 15)
    telling = varies & (covariance > 0.95 * np.sqrt(np.abs(spread * time_spread)))
    return [(int(later), int(earlier)) for later, earlier in np.argwhere(telling)]
