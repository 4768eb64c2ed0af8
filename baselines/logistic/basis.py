"""How one predictor becomes the columns of a regression."""

from itertools import pairwise
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from baselines.features import Feature
from baselines.saved import Saved
from scoring.data import Floats


class Basis(Saved):
    feature: int = Field(ge=0)
    kind: Literal["powers", "knots", "cuts", "levels"] = "powers"
    points: tuple[float, ...] = (1,)
    """The powers (0 is the log), the spline's knots, the cuts, or the levels after the reference."""
    fill: tuple[float, ...] | None = None
    """What each column holds for a gap."""
    flagged: bool = False
    """A last column says whether the value is missing."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.kind == "knots" and (len(self.points) < 3 or any(a >= b for a, b in pairwise(self.points))):
            raise ValueError("a spline needs three or more rising knots")
        if self.fill is not None and len(self.fill) + self.flagged != self.width:
            raise ValueError("fill needs a value for each column")
        return self

    @property
    def width(self) -> int:
        return len(self.points) - (self.kind == "knots") + self.flagged

    def columns(self, values: Floats) -> Floats:
        """Columns × rows, from the predictor's values."""
        points = np.array(self.points)[:, None]
        if self.kind == "powers":
            columns = _powers(values, self.points)
        elif self.kind == "knots":
            columns = _spline(values, points)
        elif self.kind == "cuts":
            columns = ((values >= points) & (values < np.vstack([points[1:], [np.inf]]))).astype(float)
        else:
            columns = 1.0 * (values == points)
        if self.fill is None:
            return columns
        gaps = np.isnan(values)
        columns = np.where(gaps, np.array(self.fill)[:, None], columns)
        return np.vstack([columns, gaps]) if self.flagged else columns

    def names(self, feature: Feature) -> list[str]:
        name, points = feature.name, self.points
        if self.kind == "powers":
            names = [_power_name(name, power) for power in points]
            if len(points) == 2 and points[0] == points[1]:
                names[1] += f" × log({name})"
        elif self.kind == "knots":
            names = [name + "′" * order for order in range(len(points) - 1)]
        elif self.kind == "cuts":
            names = [f"{low:g} ≤ {name} < {high:g}" for low, high in pairwise(points)]
            names.append(f"{name} ≥ {points[-1]:g}")
        else:
            names = [f"{name}={level}" for level in feature.levels[1:]]
        return names + [f"{name} missing"] * self.flagged


def _powers(values: Floats, powers: tuple[float, ...]) -> Floats:
    if powers == (1,):
        return values[None]
    columns = np.array([values**power if power else np.log(values) for power in powers])
    if len(powers) == 2 and powers[0] == powers[1]:
        columns[1] *= np.log(values)
    return columns


def _power_name(name: str, power: float) -> str:
    return {0.0: f"log({name})", 1.0: name}.get(power, f"{name}^{power:g}")


def _spline(values: Floats, knots: Floats) -> Floats:
    """Harrell's restricted cubic spline, scaled as in rms: linear beyond the outer knots."""
    beyond = np.maximum(values - knots, 0)
    cubes = beyond * beyond * beyond
    inner, before, last = knots[:-2], knots[-2], knots[-1]
    bends = cubes[:-2] - (cubes[-2] * (last - inner) - cubes[-1] * (before - inner)) / (last - before)
    return np.vstack([values, bends / (last - knots[0]) ** 2])
