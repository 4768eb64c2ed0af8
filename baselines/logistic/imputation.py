"""Multiple imputation by chained equations, with the outcome among the covariates."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from baselines.logistic.basis import Basis
from baselines.logistic.equation import Equation, Pattern, Sample, design, fit_equation
from baselines.logistic.shapes import SEARCH_TOLERANCE, choose_powers, plain_basis
from baselines.regression import PRIOR_SD, fit_classes
from baselines.standardised import Standardised
from scoring.data import Flags, Floats
from scoring.logistic import class_probabilities
from scoring.progress import Progress

FIRST_SWEEPS = 10
SWEEPS_BETWEEN = 3
DONORS = 5


def fit_imputed(
    sample: Sample, pattern: Pattern, imputations: int, seed: int, progress: Progress
) -> Equation:
    """Average the coefficients over the completed sets, with standard errors by Rubin's rules."""
    bases = [plain_basis(sample, feature) for feature in pattern]
    fits: list[Equation] = []
    for completed in _completed_sets(sample, bases, imputations, np.random.default_rng(seed)):
        # Coefficients can be averaged only over the same columns, so the first set decides the powers.
        fits.append(fit_equation(completed, fits[0].bases if fits else choose_powers(completed, bases)))
        progress("Imputing", len(fits) / imputations)
    estimates = np.array([fit.coefficients for fit in fits])
    variance = np.mean(np.square([fit.standard_errors for fit in fits]), axis=0)
    if len(fits) > 1:
        variance += (1 + 1 / len(fits)) * estimates.var(axis=0, ddof=1)
    return Equation(
        bases=tuple(_at_mean(basis, sample.values[basis.feature]) for basis in fits[0].bases),
        coefficients=estimates.mean(axis=0).tolist(),
        standard_errors=np.sqrt(variance).tolist(),
        rows=len(sample.y),
    )


def _at_mean(basis: Basis, values: Floats) -> Basis:
    """A new patient's gap takes the mean of the known training values; a category, its levels' shares."""
    known = values[~np.isnan(values)]
    fill = basis.columns(known if basis.kind == "levels" else known.mean(keepdims=True)).mean(axis=1)
    return basis.model_copy(update={"fill": tuple(fill.tolist())})


def _completed_sets(
    sample: Sample, bases: Sequence[Basis], count: int, rng: np.random.Generator
) -> Iterator[Sample]:
    values = sample.values.copy()
    gaps = np.isnan(values)
    incomplete = [basis for basis in bases if gaps[basis.feature].any()]
    for basis in incomplete:
        column, missing = values[basis.feature], gaps[basis.feature]
        column[missing] = rng.choice(column[~missing], missing.sum())
    drawers = [_Drawer(sample, basis, rng) for basis in incomplete]
    for number in range(count if incomplete else 1):
        for _ in range(SWEEPS_BETWEEN if number else FIRST_SWEEPS):
            for drawer in drawers:
                others = design(values, [basis for basis in bases if basis.feature != drawer.feature])
                values[drawer.feature, drawer.gaps] = drawer.draw(
                    Standardised(others, sample.y[None].astype(float)).design
                )
        yield replace(sample, values=values)


class _Drawer:
    """Draws one predictor's gaps: by (multinomial) logistic regression, or predictive mean matching."""

    def __init__(self, sample: Sample, basis: Basis, rng: np.random.Generator) -> None:
        self.feature, self.rng = basis.feature, rng
        self.gaps: Flags = np.isnan(sample.values[basis.feature])
        self.known = sample.values[basis.feature, ~self.gaps]
        self.levels, self.labels = np.unique(self.known, return_inverse=True)
        self.target = (
            None if basis.kind == "levels" or len(self.levels) <= 2 else basis.columns(self.known)[0]
        )
        self.start: Floats | None = None

    def draw(self, covariates: Floats) -> Floats:
        known, missing = covariates.compress(~self.gaps, axis=1), covariates.compress(self.gaps, axis=1)
        if len(self.levels) == 1:
            return self.levels
        return (
            self._classify(known, missing)
            if self.target is None
            else self._match(self.target, known, missing)
        )

    def _classify(self, known: Floats, missing: Floats) -> Floats:
        # The prior keeps rare levels, and covariates that are constant where this one is known, in bounds.
        precision = np.full(len(known), PRIOR_SD**-2)
        fit = fit_classes(
            known,
            self.labels,
            len(self.levels),
            start=self.start,
            precision=precision,
            tolerance=SEARCH_TOLERANCE,
        )
        self.start = fit.coefficients
        drawn = fit.coefficients + self._noise(fit.information).reshape(fit.coefficients.shape)
        below = class_probabilities(missing.T, drawn).cumsum(axis=1)[:, :-1]
        return self.levels[(self.rng.random((len(below), 1)) > below).sum(axis=1)]

    def _match(self, target: Floats, known: Floats, missing: Floats) -> Floats:
        gram = known @ known.T + PRIOR_SD**-2 * np.eye(len(known))
        target = target - target.mean()
        coefficients = np.linalg.solve(gram, known @ target)
        fitted = coefficients @ known
        sigma = np.sqrt(((target - fitted) ** 2).sum() / self.rng.chisquare(max(len(target) - len(known), 1)))
        wanted = (coefficients + sigma * self._noise(gram)) @ missing
        # A little noise breaks ties, so that patients who look alike do not all share the same few donors.
        fitted += self.rng.normal(0, sigma / 20, len(fitted))
        wanted += self.rng.normal(0, sigma / 20, len(wanted))
        order = np.argsort(fitted)
        nearest = np.searchsorted(fitted[order], wanted) + self.rng.integers(DONORS, size=len(wanted))
        return self.known[order[np.clip(nearest - DONORS // 2, 0, len(order) - 1)]]

    def _noise(self, information: Floats) -> Floats:
        """A draw from the normal distribution whose covariance is the inverse of `information`."""
        return np.linalg.solve(np.linalg.cholesky(information).T, self.rng.standard_normal(len(information)))
