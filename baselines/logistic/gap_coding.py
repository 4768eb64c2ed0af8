"""One model for every patient, in which "missing" is a value: categorisation and the missing indicator."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from baselines.logistic.basis import Basis
from baselines.logistic.equation import Equation, Pattern, Sample, fit_equation
from baselines.logistic.shapes import choose_powers, plain_basis


def fit_with_gaps(
    sample: Sample, pattern: Pattern, required: Collection[int], cuts: Mapping[str, Sequence[float]] | None
) -> Equation:
    """With `cuts`, optional numbers become categories; with None they keep their values and shapes."""
    bases = []
    flagged: dict[bytes, str] = {}
    for feature in pattern:
        name, gaps = sample.features[feature].name, np.isnan(sample.values[feature])
        basis = None if cuts is None else _cut(sample, feature, cuts.get(name), feature not in required)
        basis = basis or plain_basis(sample, feature)
        if feature not in required:
            first = flagged.setdefault(gaps.tobytes(), name) if gaps.any() else None
            if first not in (None, name):
                sample.notify(
                    f"{first} and {name} are always missing together, so they share a missing level."
                )
            basis = basis.model_copy(update={"fill": (0.0,) * basis.width, "flagged": first == name})
        bases.append(basis)
    return fit_equation(sample, [_centred(basis, sample) for basis in choose_powers(sample, bases)])


def _cut(sample: Sample, feature: int, points: Sequence[float] | None, optional: bool) -> Basis | None:
    name, values = sample.features[feature].name, sample.values[feature]
    known = values[~np.isnan(values)]
    if points is None:
        distinct = np.unique(known)
        if not optional or sample.features[feature].levels or len(distinct) <= 2:
            return None
        thirds = np.quantile(known, [1 / 3, 2 / 3], method="higher")
        points = np.unique(np.maximum(thirds, distinct[1])).tolist()
        sample.notify(
            f"{name} has no cuts, so it is cut in thirds, at {' and '.join(f'{p:g}' for p in points)}."
        )
    return Basis(feature=feature, kind="cuts", points=tuple(points))


def _centred(basis: Basis, sample: Sample) -> Basis:
    """Fill gaps with the columns' means rather than zeros.

    Beside an indicator this changes no prediction. But where no training row had this gap, or had it alone,
    the patient then counts as average instead of as someone aged zero.
    """
    if basis.fill is None:
        return basis
    values = sample.values[basis.feature]
    means = basis.columns(values[~np.isnan(values)]).mean(axis=1)[: len(basis.fill)]
    return basis.model_copy(update={"fill": tuple(means.tolist())})
