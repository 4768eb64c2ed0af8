"""The first two principal components of the patients' features."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from scoring.cohorts.variables import Variable, read_variables
from scoring.data import Floats

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Components:
    scores: Floats
    """Rows × 2."""
    explained: tuple[float, float]
    """Each component's share of the variance."""
    variables: list[str]
    loadings: Floats
    """Variables × 2. The largest loading of each component is positive."""


def principal_components(features: "pd.DataFrame", *, binary_only: bool = False) -> Components | None:
    """Components of the standardised variables, with gaps at the mean; None unless two variables vary."""
    names, columns = [], []
    for variable in read_variables(features)[0]:
        if binary_only and len(variable.levels) != 2:
            continue
        for name, values in _columns(variable):
            known = values[~np.isnan(values)]
            if len(known) and known.min() < known.max():
                names.append(name)
                columns.append(np.nan_to_num((values - known.mean()) / known.std()))
    if len(columns) < 2:
        return None

    table = np.column_stack(columns)
    is_wide = len(columns) > len(table)
    variances, vectors = np.linalg.eigh(table @ table.T if is_wide else table.T @ table)
    loadings = vectors[:, :-3:-1]
    if is_wide:
        loadings = np.linalg.qr(table.T @ loadings).Q
    loadings = loadings * np.sign(loadings[np.abs(loadings).round(9).argmax(axis=0), [0, 1]])
    second, first = (np.maximum(variances[-2:], 0) / variances.sum()).tolist()
    return Components(table @ loadings, (first, second), names, loadings)


def _columns(variable: Variable) -> Iterator[tuple[str, Floats]]:
    """The variable itself, or an indicator for each level if it has several with no order."""
    if variable.is_ordered or len(variable.levels) == 2:
        yield variable.name, variable.values
        return
    for index, level in enumerate(variable.levels):
        yield (
            f"{variable.name}={level}",
            np.where(np.isnan(variable.values), np.nan, variable.values == index),
        )
