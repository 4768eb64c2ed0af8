"""The five numbers of a box plot."""

from collections.abc import Iterable

import numpy as np

from scoring.undefined import Result


def spread(values: Iterable[float | None]) -> Result | None:
    """Count, extremes and type-7 quartiles of the values that are not None."""
    known = [value for value in values if value is not None]
    if not known:
        return None
    quartiles = np.quantile(known, [0, 0.25, 0.5, 0.75, 1]).tolist()
    return {"n": len(known), **dict(zip(("min", "q1", "median", "q3", "max"), quartiles, strict=True))}
