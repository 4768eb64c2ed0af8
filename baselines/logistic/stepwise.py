"""Stepwise selection by BIC, over main effects and their two-way interactions."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.special import expit

from baselines.logistic.basis import Basis
from baselines.logistic.equation import Pair, Sample, products
from baselines.logistic.shapes import SEARCH_TOLERANCE
from baselines.standardised import Standardised
from scoring.data import Floats, Ints
from scoring.errors import TooLargeError
from scoring.logistic import LogisticFit, fit_logistic

MAX_CANDIDATES = 2000

Effect = tuple[int, ...]
"""The position of one basis, or of two for their interaction."""


@dataclass(frozen=True, eq=False)
class _Model:
    effects: frozenset[Effect]
    columns: Ints
    fit: LogisticFit
    bic: float


def select(sample: Sample, bases: Sequence[Basis]) -> tuple[list[int], list[Pair]]:
    """From all main effects, add or drop one effect at a time while the BIC falls.

    An interaction keeps both its main effects in the model. Returns the kept bases and their pairs.
    """
    search = _Search(sample, bases)
    model = search.fit(frozenset((at,) for at in range(len(bases))), None)
    while (better := search.best_move(model)) is not model:
        model = better
    effects = sorted(model.effects)
    kept = [effect[0] for effect in effects if len(effect) == 1]
    return kept, [(effect[0], effect[1]) for effect in effects if len(effect) == 2]


class _Search:
    def __init__(self, sample: Sample, bases: Sequence[Basis]) -> None:
        widths = [basis.width for basis in bases]
        columns = sum(widths) + (sum(widths) ** 2 - sum(width**2 for width in widths)) // 2
        if columns > MAX_CANDIDATES:
            raise TooLargeError(
                f"With their interactions these predictors make {columns:,} columns, and iterative BIC takes "
                f"{MAX_CANDIDATES:,}. Name fewer features, or choose another strategy."
            )
        mains = [Standardised(basis.columns(sample.values[basis.feature])).columns for basis in bases]
        blocks: dict[Effect, Floats] = {(at,): block for at, block in enumerate(mains)}
        blocks |= {(a, b): products(mains[a], mains[b]) for a, b in combinations(range(len(bases)), 2)}
        ends = 1 + np.cumsum([len(block) for block in blocks.values()])
        self.places = {
            effect: np.arange(end - len(block), end)
            for (effect, block), end in zip(blocks.items(), ends, strict=True)
        }
        self.pool = np.vstack([np.ones(len(sample.y)), *blocks.values()])
        self.y = sample.y
        self.penalty = float(np.log(len(sample.y)))

    def fit(self, effects: frozenset[Effect], near: _Model | None) -> _Model:
        columns = np.sort(np.concatenate([[0], *(self.places[effect] for effect in effects)]))
        start = np.zeros(len(self.pool))
        if near and near.fit.converged:
            start[near.columns] = near.fit.coefficients
        fit = fit_logistic(self.pool[columns].T, self.y, start=start[columns], tolerance=SEARCH_TOLERANCE)
        if not fit.converged and len(columns) > 1:
            columns = columns[np.r_[True, Standardised(self.pool[columns[1:]]).independent()]]
            fit = fit_logistic(self.pool[columns].T, self.y, tolerance=SEARCH_TOLERANCE)
        return _Model(effects, columns, fit, fit.deviance + self.penalty * len(columns))

    def best_move(self, model: _Model) -> _Model:
        """Fit the moves in order of promise, until none that is left could win."""
        best = model
        for hope, effect in sorted((hope, effect) for effect, hope in self._hopes(model).items()):
            if hope >= best.bic:
                break
            moved = self.fit(model.effects ^ {effect}, model)
            # An effect without a column of its own leaves the BIC as it is; it should go all the same.
            if moved.bic + 1e-3 * len(moved.effects) < best.bic + 1e-3 * len(best.effects) - 5e-4:
                best = moved
        return best

    def _hopes(self, model: _Model) -> dict[Effect, float]:
        """For each move, the BIC if its Wald or score statistic were off by a factor of two in its favour."""
        crossed = {at for effect in model.effects if len(effect) == 2 for at in effect}
        drops = [effect for effect in model.effects if len(effect) == 2 or effect[0] not in crossed]
        adds = [
            effect
            for effect in self.places.keys() - model.effects
            if len(effect) == 1 or all((at,) in model.effects for at in effect)
        ]
        if not model.fit.converged:
            return dict.fromkeys(drops + adds, -np.inf)

        design, covariance = self.pool[model.columns], model.fit.covariance
        risk = expit(model.fit.coefficients @ design)
        weights = risk * (1 - risk)
        overlap, scores = self.pool @ (design * weights).T, self.pool @ (self.y - risk)
        hopes: dict[Effect, float] = {}
        for effect in drops:
            at = np.flatnonzero(np.isin(model.columns, self.places[effect]))
            estimates = model.fit.coefficients[at]
            wald = estimates @ np.linalg.solve(covariance[np.ix_(at, at)], estimates)
            hopes[effect] = model.bic + float(wald) / 2 - self.penalty * len(at) - 1e-3
        for effect in adds:
            at = self.places[effect]
            own = (self.pool[at] * weights) @ self.pool[at].T
            sizes, directions = np.linalg.eigh(own - overlap[at] @ covariance @ overlap[at].T)
            new = sizes > 1e-9 * own.trace()
            score = ((scores[at] @ directions[:, new]) ** 2 / sizes[new]).sum()
            hopes[effect] = model.bic - 2 * score + self.penalty * new.sum()
        return hopes
