"""The axis that the intervals of a leaderboard share."""

import math
from dataclasses import dataclass
from typing import Self

MOST_STEPS = 5
LEAST_SPAN = 0.01


@dataclass(frozen=True)
class Axis:
    ticks: tuple[float, ...]
    decimals: int

    @classmethod
    def covering(cls, low: float, high: float) -> Self:
        """Round ticks, with the first and last outside the values."""
        span = max(high - low, LEAST_SPAN)
        power = math.floor(math.log10(span / MOST_STEPS))
        for digit, exponent in ((1, power), (2, power), (5, power), (1, power + 1), (2, power + 1)):
            step = digit * 10.0**exponent
            first, last = math.floor(round(low / step, 9)), math.ceil(round(high / step, 9))
            if last - first <= MOST_STEPS and step * MOST_STEPS >= span:
                break
        return cls(tuple(i * step for i in range(first, max(last, first + 1) + 1)), max(0, -exponent))

    def place(self, value: float) -> str:
        """As an SVG length: a share of the plot's width, so that it fits any screen."""
        return f"{100 * (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]):z.2f}%"
