"""Measures how much one column, or an order of rows, tells about the outcomes.

Each test asks for a strong relation and for enough patients that chance cannot explain it, even among
hundreds of columns.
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


def _choices(total: int, chosen: int) -> float:
    """In bits."""
    return (math.lgamma(total + 1) - math.lgamma(chosen + 1) - math.lgamma(total - chosen + 1)) / math.log(2)


def time_match_bits(values: Floats, time: Floats, all_times: Floats) -> float:
    """How unlikely it is that so many values equal the follow-up time, in some unit and as far as they are
    rounded. `all_times` is the whole set's, sorted. Zero unless the matches far outnumber chance."""
    step = next((10.0**-digits for digits in range(4) if (values.round(digits) == values).all()), 1e-4)
    best = 0.0
    for unit in UNITS:
        days, slack = values * unit, 0.999 * step * unit
        agree = np.abs(days - time) <= slack
        if not agree.any():
            continue
        near = np.searchsorted(all_times, days[agree] + slack, "right") - np.searchsorted(
            all_times, days[agree] - slack
        )
        chance = np.maximum(near, 1) / len(all_times)
        # A flag of 0 and 1 is within a year of any short follow-up.
        if agree.mean() >= min(0.9, 10 * chance.mean()) and len(np.unique(values[agree])) > 2:
            best = max(best, -np.log2(chance).sum() - _choices(len(agree), len(chance)))
    return best


def coding_bits(levels: Ints, event: Flags) -> float:
    """How unlikely it is that no level holds both kinds of patient. Zero if one does."""
    sizes, events = np.bincount(levels), np.bincount(levels, weights=event)
    if ((events > 0) & (events < sizes)).any():
        return 0.0
    return _choices(len(event), int(event.sum())) - np.count_nonzero(sizes)


def marks_most_of_a_kind(marked: Flags, event: Flags) -> bool:
    """As a cause of death does: only patients of one kind have it, and at least half of them."""
    count = int(marked.sum())
    return any(
        not (marked & ~kind).any()
        and 2 * count >= kind.sum()
        and _choices(len(kind), count) - _choices(int(kind.sum()), count) >= CERTAIN_BITS
        for kind in (event, ~event)
    )


def separation(ranks: Floats, event: Flags) -> float:
    """The AUC in its better direction, or 0.5 where chance could explain it."""
    cases = int(event.sum())
    pairs = cases * (len(event) - cases)
    if not pairs:
        return 0.5
    gap = abs(ranks[event].mean() - ranks[~event].mean()) / len(event)
    return 0.5 + gap if gap >= LEAST_Z * math.sqrt((len(event) + 1) / (12 * pairs)) else 0.5


def correlation(first: Floats, second: Floats) -> float:
    """Pearson's, or 0 where chance could explain it."""
    if len(first) < 10:
        return 0.0
    first, second = first - first.mean(), second - second.mean()
    spread = math.sqrt((first * first).sum() * (second * second).sum())
    value = float((first * second).sum()) / spread if spread else 0.0
    # Few untied values can agree by chance however many rows there are.
    untied = (
        min(np.count_nonzero(values != np.median(values)) for values in (first, second))
        if abs(value) > 0.4
        else 0
    )
    return (
        value
        if math.atanh(min(abs(value), 0.9999)) * math.sqrt(max(0, min(len(first), 2 * untied) - 3))
        >= LEAST_Z + 1
        else 0.0
    )


def order_tells(outcomes: Outcomes) -> bool:
    """Whether neighbouring patients have like outcomes, as after sorting by outcome, even within cohorts."""
    if outcomes.patient is not None:
        first_rows = {patient: at for at, patient in reversed(list(enumerate(outcomes.patient)))}
        outcomes = outcomes.take(np.sort(list(first_rows.values())))
    series = [event.astype(float) for event in dichotomies(outcomes)]
    series += [] if outcomes.time is None else [midranks(outcomes.time)]
    place = np.arange(len(outcomes), dtype=float)
    return any(abs(correlation(values[:-1], values[1:])) >= TELLING_NEIGHBOURS for values in series) or any(
        separation(place, event) >= TELLING_AUC for event in dichotomies(outcomes)
    )


def telling_differences(values: Floats, time: Floats) -> list[tuple[int, int]]:
    """The pairs of columns whose difference follows the time, each over the rows where both have a value."""
    filled = (~np.isnan(values)).astype(float)
    x = np.nan_to_num(values - np.nanmean(values, axis=0))
    t = (time - time.mean())[:, None]
    count = np.maximum(filled.T @ filled, 1)
    sums, squares, products = x.T @ filled, (x * x).T @ filled, (x * t).T @ filled
    difference, total = sums - sums.T, (filled * t).T @ filled
    covariance = products - products.T - difference * total / count
    spread = squares + squares.T - 2 * x.T @ x - difference**2 / count
    time_spread = (filled * t * t).T @ filled - total**2 / count
    varies = (spread > 1e-9 * (squares + squares.T)) & (time_spread > 1e-9) & (count >= 15)
    telling = varies & (covariance > 0.95 * np.sqrt(np.abs(spread * time_spread)))
    return [(int(later), int(earlier)) for later, earlier in np.argwhere(telling)]
