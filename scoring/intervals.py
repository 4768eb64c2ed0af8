"""Closed-form 95% intervals."""

import math
from statistics import NormalDist

Z_95 = NormalDist().inv_cdf(0.975)


def wilson_interval(events: float, n: float, design_effect: float = 1) -> list[float]:
    """The score interval of a proportion, which keeps its coverage near 0 and 1.

    `design_effect` is how many of the rows are worth one independent patient.
    """
    events, n = events / design_effect, n / design_effect
    centre = events + Z_95**2 / 2
    reach = Z_95 * math.sqrt(events * (n - events) / n + Z_95**2 / 4)
    return [
        (centre - reach) / (n + Z_95**2) if events else 0.0,
        (centre + reach) / (n + Z_95**2) if events < n else 1.0,
    ]
