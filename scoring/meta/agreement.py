"""How alike the models rank the patients."""

import numpy as np

from scoring.data import Floats
from scoring.threads import one_thread


def agreement(ranks: Floats) -> Floats:
    """Spearman correlations from models × patients midranks; NaN for a model that ties everyone."""
    centred = ranks - ranks.mean(axis=1, keepdims=True)
    with one_thread():
        products = centred @ centred.T
    lengths = np.sqrt(np.where(np.ptp(ranks, axis=1) > 0, products.diagonal(), np.nan))
    return np.clip(products / np.outer(lengths, lengths), -1, 1)


def median_agreement(correlations: Floats) -> float | None:
    """Over the pairs of different models that have a correlation."""
    between = correlations[np.triu(np.isfinite(correlations), 1)]
    return float(np.median(between)) if between.size else None
