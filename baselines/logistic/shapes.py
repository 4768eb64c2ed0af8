"""Learning each predictor's shape from the training rows: knots, and fractional polynomials as in mfp."""

from collections.abc import Sequence
from itertools import combinations_with_replacement

import numpy as np

from baselines.logistic.basis import Basis
from baselines.logistic.equation import Pattern, Sample, design
from baselines.standardised import Standardised
from scoring.data import Floats
from scoring.logistic import fit_logistic

POWERS = (-2.0, -1.0, -0.5, 0.0, 0.5, 1.0, 2.0, 3.0)
KNOT_PERCENTILES = {"rcs3": (10, 50, 90), "rcs5": (5, 27.5, 50, 72.5, 95)}
NEED_POSITIVE = ("log", "fp1", "fp2")
CHI2_AT_5_PERCENT = {1: 3.841458820694124, 2: 5.991464547107979, 3: 7.814727903251179}
MAX_CYCLES = 20
SEARCH_TOLERANCE = 0.05
"""Where only a deviance is wanted: one more step of this size would change it by less than 0.001."""


def plain_basis(sample: Sample, feature: int) -> Basis:
    """The basis that needs no outcome; a fractional polynomial starts as a line."""
    name, levels = sample.features[feature].name, sample.features[feature].levels
    shape = sample.shapes.get(name, "linear")
    if levels:
        return Basis(feature=feature, kind="levels", points=tuple(range(1, len(levels))))
    if shape in KNOT_PERCENTILES:
        knots = np.unique(np.nanpercentile(sample.values[feature], KNOT_PERCENTILES[shape]))
        if len(knots) < len(KNOT_PERCENTILES[shape]):
            sample.notify(f"{name} has too many tied values for all the knots of {shape}, so it has fewer.")
        if len(knots) >= 3:
            return Basis(feature=feature, kind="knots", points=knots.tolist())
    return Basis(feature=feature, points=(0,) if shape == "log" else (1,))


def learn_bases(sample: Sample, pattern: Pattern) -> list[Basis]:
    return choose_powers(sample, [plain_basis(sample, feature) for feature in pattern])


def choose_powers(sample: Sample, bases: Sequence[Basis]) -> list[Basis]:
    """Take the fractional polynomials in turn, the strongest predictor first, until none changes."""
    chosen = list(bases)
    shapes = [sample.shapes.get(sample.features[basis.feature].name) for basis in bases]
    searched = [
        at for at, basis in enumerate(bases) if shapes[at] in ("fp1", "fp2") and basis.kind == "powers"
    ]

    def others(at: int) -> Floats:
        columns = design(sample.values, chosen[:at] + chosen[at + 1 :])
        if chosen[at].flagged:
            columns = np.vstack([columns, np.isnan(sample.values[chosen[at].feature])])
        standard = Standardised(columns)
        return standard.design[np.append(True, standard.independent())]

    if len(searched) > 1:
        searched.sort(key=lambda at: -fit_logistic(others(at).T, sample.y).deviance)
    settled = 0
    for at in searched * MAX_CYCLES:
        best = _closed_test(sample, chosen[at], others(at), shapes[at] == "fp2")
        settled = settled + 1 if best.points == chosen[at].points else 1
        chosen[at] = best
        if settled == len(searched):
            return chosen
    if searched:
        names = ", ".join(sample.features[bases[at].feature].name for at in searched)
        sample.notify(f"The powers of {names} did not settle in {MAX_CYCLES} cycles; the last are used.")
    return chosen


def _closed_test(sample: Sample, basis: Basis, others: Floats, second_degree: bool) -> Basis:
    """The simplest of line, one power and two powers that the best curve does not beat at the 5% level."""
    values = sample.values[basis.feature]
    gaps = np.isnan(values)
    if len(np.unique(values[~gaps])) < 3:
        return basis
    log = np.log(values)
    single = np.array([values**power if power else log for power in POWERS])
    curves = np.where(gaps, 0, np.vstack([single, single * log]))
    pool = np.vstack([others, Standardised(curves).columns])
    first = len(others)
    fixed = list(range(first))

    def best_of(
        candidates: dict[tuple[float, ...], list[int]], near: Floats
    ) -> tuple[tuple[float, ...], float]:
        # Every candidate starts from its least-squares match to a good fit, which saves most steps.
        risk = 1 / (1 + np.exp(-np.clip(near, -15, 15)))
        weights = risk * (1 - risk)
        gram, target = (pool * weights) @ pool.T, pool @ (weights * near + sample.y - risk)
        columns = np.array([fixed + [first + index for index in added] for added in candidates.values()])
        grams = gram[columns[:, :, None], columns[:, None, :]] + 1e-9 * np.eye(columns.shape[1])
        starts = np.linalg.solve(grams, target[columns][:, :, None])[:, :, 0]
        deviances = [
            fit_logistic(pool[used].T, sample.y, start=start, tolerance=SEARCH_TOLERANCE).deviance
            for used, start in zip(columns, starts, strict=True)
        ]
        return list(candidates)[int(np.argmin(deviances))], min(deviances)

    straight = pool[[*fixed, first + POWERS.index(1)]]
    line = fit_logistic(straight.T, sample.y)
    logged = pool[[*fixed, first + POWERS.index(0)]]
    pilot = fit_logistic(logged.T, sample.y, tolerance=SEARCH_TOLERANCE)
    near = pilot.coefficients @ logged if pilot.converged else np.zeros(len(values))
    powers, deviance = best_of({(power,): [index] for index, power in enumerate(POWERS)}, near)
    lowest = deviance
    if second_degree:
        pairs: dict[tuple[float, ...], list[int]] = {
            (POWERS[a], POWERS[b]): [a, b + len(POWERS) * (a == b)]
            for a, b in combinations_with_replacement(range(len(POWERS)), 2)
        }
        both, lowest = best_of(pairs, near)
        powers = both if deviance - lowest >= CHI2_AT_5_PERCENT[2] else powers
    if line.deviance - lowest < CHI2_AT_5_PERCENT[3 if second_degree else 1]:
        powers = (1.0,)
    return basis.model_copy(update={"points": powers, "fill": basis.fill and (0.0,) * len(powers)})
