"""Filling gaps by penalised Gaussian regression on whatever else is known of the patient."""

from collections.abc import Iterator
from functools import cached_property
from typing import Self

import numpy as np
from pydantic import model_validator

from baselines.saved import Saved
from scoring.data import Flags, Floats, Ints

PENALTIES = np.geomspace(1e-3, 10, 9)
FOLDS = 5
MAX_ROUNDS = 30
TOLERANCE = 1e-3


class Imputer(Saved):
    """A Gaussian with a ridge on its covariance, for standardised columns.

    Its conditional mean is the ridge regression of the gaps on the known columns, so one matrix serves
    every pattern of gaps, including those that training never saw. The outcome plays no part.
    """

    mean: tuple[float, ...]
    precision: tuple[tuple[float, ...], ...]

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self._matrix.shape != (len(self.mean),) * 2 or np.linalg.eigvalsh(self._matrix).min() <= 0:
            raise ValueError("the imputation matrix is damaged")
        return self

    @cached_property
    def _matrix(self) -> Floats:
        return np.array(self.precision)

    @classmethod
    def learn(cls, values: Floats, feature_of: Ints, patient: Ints) -> Self:
        """Choose the penalty by cross-validation, then fit by expectation and maximisation."""
        gaps = np.isnan(values)
        filled = np.where(gaps, 0, values)
        ridge = np.diag(_best_penalty(filled, gaps, feature_of, patient) * (~gaps).mean(axis=0))
        uncertainty = np.diag(gaps.mean(axis=0))
        patterns = list(_patterns(gaps))
        for _ in range(MAX_ROUNDS):
            mean = filled.mean(axis=0)
            centred = filled - mean
            precision = np.linalg.inv(centred.T @ centred / len(values) + ridge + uncertainty)
            pull = np.where(gaps, 0, centred) @ precision
            before, uncertainty = filled.copy(), np.zeros_like(precision)
            for rows, unknown in patterns:
                block, cells = np.ix_(unknown, unknown), np.ix_(rows, unknown)
                spread = np.linalg.inv(precision[block])
                filled[cells] = mean[unknown] - pull[cells] @ spread
                uncertainty[block] += spread * len(rows) / len(values)
            if np.sum((filled - before) ** 2) <= TOLERANCE**2 * gaps.sum():
                break
        return cls(mean=mean.tolist(), precision=precision.tolist())

    def fill(self, values: Floats) -> Floats:
        mean, filled = np.array(self.mean), values.copy()
        for rows, unknown in _patterns(np.isnan(values)):
            slopes = np.linalg.solve(self._matrix[np.ix_(unknown, unknown)], self._matrix[unknown])
            known = np.nan_to_num(values[rows] - mean)
            for column, slope in zip(unknown, slopes, strict=True):
                # Not a matrix product, whose last digit can depend on the other rows.
                filled[rows, column] = mean[column] - (known * slope).sum(axis=1)
        return filled


def _patterns(gaps: Flags) -> Iterator[tuple[Ints, Ints]]:
    """The rows and columns of each pattern of gaps."""
    rows_of: dict[bytes, list[int]] = {}
    for row in np.flatnonzero(gaps.any(axis=1)).tolist():
        rows_of.setdefault(gaps[row].tobytes(), []).append(row)
    for rows in rows_of.values():
        yield np.array(rows), np.flatnonzero(gaps[rows[0]])


def _best_penalty(filled: Floats, gaps: Flags, feature_of: Ints, patient: Ints) -> float:
    """The penalty that best predicts held-out cells of incomplete features from the other features."""
    scored = ~gaps & (gaps.any(axis=0) if gaps.any() else True)
    same_feature = feature_of[:, None] == feature_of
    errors = np.zeros(len(PENALTIES))
    for fold in range(FOLDS):
        out = patient % FOLDS == fold
        sizes, axes = np.linalg.eigh(filled[~out].T @ filled[~out] / max((~out).sum(), 1))
        for index, penalty in enumerate(PENALTIES):
            precision = (axes / (sizes + penalty)) @ axes.T
            residuals = filled[out] @ (precision @ np.linalg.inv(precision * same_feature))
            errors[index] += (residuals[scored[out]] ** 2).sum()
    return float(PENALTIES[errors.argmin()])
