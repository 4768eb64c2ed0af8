"""The files that ship with the demo, and its simulated patients as tables."""

from importlib.resources import files
from typing import TYPE_CHECKING

from scoring.inputs.table import Table, read_table

if TYPE_CHECKING:
    import pandas as pd


def shipped(path: str) -> bytes:
    return files("riskboard.demo").joinpath(path).read_bytes()


def as_table(frame: "pd.DataFrame", name: str) -> Table:
    return read_table(frame.to_csv(index=False, float_format="%.10g").encode(), name)
