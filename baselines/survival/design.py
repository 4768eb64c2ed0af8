"""Standardised columns and their pairwise products, without ever holding all the products."""

import numpy as np

from scoring.data import Floats, Ints

CONSTANT_VARIANCE = 1e-12


def main_effects(columns: int) -> Ints:
    """Terms are 2 × terms: the two columns to multiply, where -1 stands for a column of ones."""
    return np.stack([np.arange(columns), np.full(columns, -1)])


def with_products(feature_of: Ints) -> Ints:
    """Main effects, then every pair of columns that belong to different features."""
    pairs = np.stack(np.triu_indices(len(feature_of), 1))
    return np.hstack([main_effects(len(feature_of)), pairs[:, feature_of[pairs[0]] != feature_of[pairs[1]]]])


class Design:
    """Every term is scaled to unit variance on these rows. A constant term is all zeros."""

    def __init__(self, values: Floats, terms: Ints) -> None:
        self.terms = terms
        self.centre = values.mean(axis=0)
        self._columns = self._centred(values)
        self._has_products = bool((terms[1] >= 0).any())
        share = np.full(len(values), 1 / len(values))
        self.mean = self._sums(self._columns, share)
        variance = self._sums(self._columns**2, share) - self.mean**2
        varies = variance > CONSTANT_VARIANCE
        self.scale = varies / np.sqrt(np.where(varies, variance, 1))

    def _centred(self, values: Floats) -> Floats:
        columns = np.ones((values.shape[1] + 1, len(values)))
        columns[:-1] = (values - self.centre).T
        return columns

    def _sums(self, columns: Floats, weights: Floats) -> Floats:
        if not self._has_products:
            return (columns @ weights)[self.terms[0]]
        # One small matrix product stands in for a pass over rows × pairs.
        return ((columns * weights) @ columns.T)[self.terms[0], self.terms[1]]

    def correlations(self, residual: Floats) -> Floats:
        """Each term's inner product with a residual that sums to zero."""
        return self._sums(self._columns, residual) * self.scale

    def rows_of(self, chosen: Ints) -> Floats:
        """The chosen terms × rows."""
        return self._standardised(self._columns, chosen)

    def predict(self, values: Floats, path: Floats) -> Floats:
        """Rows × penalties, from coefficients as penalties × terms."""
        used = np.flatnonzero(path.any(axis=0))
        return (path[:, used] @ self._standardised(self._centred(values), used)).T

    def _standardised(self, columns: Floats, chosen: Ints) -> Floats:
        products = columns[self.terms[0, chosen]] * columns[self.terms[1, chosen]]
        products -= self.mean[chosen, None]
        products *= self.scale[chosen, None]
        return products
