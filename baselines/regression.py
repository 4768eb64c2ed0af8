"""A logistic or multinomial fit that stays sound on awkward columns, and says which they were."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from baselines.standardised import COLLINEAR, Standardised
from scoring.data import Floats, Ints
from scoring.errors import InputError
from scoring.logistic import LogisticFit, class_probabilities, fit_logistic, fit_multinomial
from scoring.repeats import score_covariance

PRIOR_SD = 2.5
"""Of a coefficient without a finite estimate: for yes against no, or for two SDs of a number."""

Notify = Callable[[str], None]


@dataclass(frozen=True, eq=False)
class Regression:
    """Each array has a row for every class but the first; in it the intercept, then the columns."""

    coefficients: Floats
    standard_errors: Floats
    """Zero for a column that was left out."""


def regress(
    standard: Standardised,
    names: Sequence[str],
    y: Ints,
    notify: Notify,
    classes: int = 2,
    patient: Ints | None = None,
) -> Regression:
    """Regress `y` on the columns, for coefficients in their own units. Those that add nothing get zero.

    `patient` numbers the rows' patients where some have several, for sandwich standard errors.
    """
    kept = np.flatnonzero(standard.independent())
    for index in sorted(set(range(len(names))) - set(kept)):
        notify(f"{names[index]} is constant or collinear in a model's rows, so that model leaves it out.")
    design = standard.design if len(kept) == len(names) else standard.design[np.append(0, kept + 1)]
    centre, scale = standard.centre[kept], standard.scale[kept]

    fit, precision = None, np.zeros(len(design))
    if classes == 2 and 0 < y.sum() < len(y):
        fit = fit_logistic(
            design.T, y, start=_discriminant(design[1:], standard.correlations[kept][:, kept], y)
        )
    if fit is None or not fit.converged:
        fit = fit_classes(design, y, classes)
    if not fit.converged:
        span = np.ptp(design, axis=1)
        two_valued = np.array([len(np.unique(column)) == 2 for column in design])
        precision = np.r_[0, (np.where(two_valued, span, 2)[1:] / PRIOR_SD) ** 2]
        held = fit_classes(design, y, classes, precision=precision)
        runaway = np.atleast_2d(np.abs(fit.coefficients - held.coefficients) * span).max(axis=0)[1:]
        culprits = [names[index] for index in kept[runaway >= runaway.max(initial=0) / 2]]
        if not held.converged:
            raise InputError(f"The fit does not converge. Check the values of {', '.join(culprits)}.")
        for name in culprits:
            notify(f"{name} separates the outcomes in a model's rows, so a weak prior keeps that fit finite.")
        fit = held

    block = np.zeros((len(names) + 1, len(design)))
    block[0] = np.append(1, -centre / scale)
    block[kept + 1, np.arange(1, len(design))] = 1 / scale
    unscale = np.kron(np.eye(classes - 1), block) if classes > 2 else block
    covariance = fit.covariance
    if patient is not None:
        residuals = (y == np.arange(classes)[:, None]) - class_probabilities(design.T, fit.coefficients).T
        errors = (residuals[1:, None] * design).reshape(len(covariance), -1)
        # The prior's share of the information stays, or a separating column would seem to be known exactly.
        filling = score_covariance(errors, patient) + np.diag(np.tile(precision, classes - 1))
        covariance = covariance @ filling @ covariance
    variances = np.maximum(((unscale @ covariance) * unscale).sum(axis=1), 0)
    shape = (classes - 1, -1)
    return Regression((unscale @ fit.coefficients.ravel()).reshape(shape), np.sqrt(variances).reshape(shape))


def fit_classes(design: Floats, y: Ints, classes: int, **options: Any) -> LogisticFit:
    """`design` is columns × rows."""
    if classes == 2:
        return fit_logistic(design.T, y, **options)
    return fit_multinomial(design.T, y, classes, **options)


def _discriminant(columns: Floats, correlations: Floats, y: Ints) -> Floats:
    """Fisher's linear discriminant, which is usually within two or three Newton steps of the logistic fit."""
    rate = y.mean()
    covariances = columns @ (y - rate) / len(y)
    least_squares = np.linalg.solve(correlations + COLLINEAR * np.eye(len(covariances)), covariances)
    slopes = least_squares / max(rate * (1 - rate) - least_squares @ covariances, COLLINEAR)
    midpoint = covariances * (1 / rate - 1 / (1 - rate)) / 2
    return np.append(np.log(rate / (1 - rate)) - slopes @ midpoint, slopes)


def class_indices(y: Any, rows: int, classes: Sequence[str]) -> Ints:
    """Check that `y` gives each row a position in `classes`, and that every class occurs."""
    given = np.asarray(y)
    counts = np.array([np.count_nonzero(given == label) for label in range(len(classes))])
    if given.shape != (rows,) or counts.sum() != rows:
        raise InputError(f"Give one outcome for each row, as a whole number from 0 to {len(classes) - 1}.")
    if not counts.all():
        raise InputError(f"No training row has the outcome {classes[int(counts.argmin())]}.")
    return given.astype(np.int64)


def notifier(notices: list[str]) -> Notify:
    """Adds to `notices`, once each: a thousand models may meet the same awkward column."""
    return partial(_add_once, notices)


def _add_once(notices: list[str], notice: str) -> None:
    if notice not in notices:
        notices.append(notice)
