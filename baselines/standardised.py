"""A regression's columns on one scale, and which of them add nothing."""

from functools import cached_property

import numpy as np

from scoring.data import Flags, Floats

COLLINEAR = 1e-7


class Standardised:
    """Columns × rows, at mean 0 and variance 1. `design` has a row of ones above them."""

    def __init__(self, *blocks: Floats) -> None:
        """The columns may come in several blocks, which saves a copy."""
        self.design = np.empty((1 + sum(map(len, blocks)), blocks[0].shape[1]))
        self.design[0] = 1
        self.columns = np.concatenate(blocks, out=self.design[1:])
        self.centre = self.columns.mean(axis=1)
        self.columns -= self.centre[:, None]
        spread = np.sqrt(np.vecdot(self.columns, self.columns) / self.columns.shape[1])
        self._varies = spread > 1e-10 * np.hypot(spread, self.centre)
        self.scale = np.where(spread > 0, spread, 1)
        self.columns *= 1 / self.scale[:, None]

    @cached_property
    def correlations(self) -> Floats:
        return self.columns @ self.columns.T / self.columns.shape[1]

    def independent(self) -> Flags:
        """False for each column that is constant, or follows from a constant and the columns before it."""
        keep = self._varies.copy()
        # Products round too coarsely to tell which column is collinear, but can show at once that none is.
        if keep.all() and (np.linalg.eigvalsh(self.correlations) > COLLINEAR).all():
            return keep
        # R has the columns' geometry in far fewer rows.
        reduced = np.asarray(np.linalg.qr(self.columns.T * keep / self.columns.shape[1] ** 0.5, mode="r"))
        for index in np.flatnonzero(keep):
            length = np.linalg.norm(reduced[:, index])
            keep[index] = length > COLLINEAR
            if keep[index]:
                axis = reduced[:, index] / length
                reduced[:, index + 1 :] -= np.outer(axis, axis @ reduced[:, index + 1 :])
        return keep
