"""The arrays that every statistic works on."""

from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]
Texts = NDArray[np.object_]
"""Python strings: one long id would make a fixed-width array huge."""

DAYS_PER_MONTH = 30.5
DAYS_PER_YEAR = 12 * DAYS_PER_MONTH


def number_groups(names: Texts) -> Ints:
    """Number the names in order of first appearance."""
    numbers: dict[str, int] = {}
    return np.fromiter((numbers.setdefault(name, len(numbers)) for name in names), np.int64, len(names))


def rows_of_groups(names: Texts) -> list[Ints]:
    """The rows that have each name, in order of first appearance."""
    numbers = number_groups(names)
    return np.split(np.argsort(numbers, kind="stable"), np.cumsum(np.bincount(numbers))[:-1])


def repeated_patients(names: Texts) -> Ints | None:
    """Each row's patient as a number; None where nobody has several rows."""
    numbers = number_groups(names)
    return numbers if numbers.max(initial=-1) + 1 < len(numbers) else None


class _Rows:
    def take(self, rows: NDArray[Any]) -> Self:
        """The same data for some rows, given as indices or a mask."""

        def pick(value: Any) -> Any:
            if isinstance(value, dict):
                return {key: pick(column) for key, column in value.items()}
            return value[rows] if isinstance(value, np.ndarray) else value

        this: Any = self
        return type(self)(**{part.name: pick(getattr(self, part.name)) for part in fields(this)})


@dataclass(frozen=True, eq=False)
class Outcomes(_Rows):
    """What happened to each row of a validation set, sorted by id."""

    ids: Texts
    event: Flags
    """Survival: the event was observed. Binary: the outcome. Categories: the class is in the endpoint."""
    time: Floats | None = None
    """Survival only, in days."""
    label: Ints | None = None
    """Categories only: an index into `Settings.classes`."""
    cohort: Texts | None = None
    patient: Texts | None = None
    """Given where a patient can have several rows."""
    year: Ints | None = None

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def row_of(self) -> dict[str, int]:
        """By id."""
        return dict(zip(self.ids.tolist(), range(len(self)), strict=True))

    @cached_property
    def patient_numbers(self) -> Ints | None:
        """Each row's patient, numbered from 0. None where nobody has several rows."""
        return None if self.patient is None else repeated_patients(self.patient)

    @property
    def patients(self) -> int:
        return len(self) if self.patient_numbers is None else int(self.patient_numbers.max()) + 1

    def patients_among(self, rows: Flags) -> int:
        who = self.patient_numbers
        return int(np.count_nonzero(rows if who is None else np.bincount(who[rows])))


@dataclass(frozen=True, eq=False)
class Predictions(_Rows):
    """One model's predictions, in the row order of the outcomes."""

    score: Floats
    """Higher means higher risk. Categories: the summed probability of the endpoint's classes."""
    landmarks: dict[int, Floats] = field(default_factory=dict)
    """The file's own risk score for a month."""
    survival: dict[int, Floats] = field(default_factory=dict)
    """Predicted probability of being event-free at a month."""
    time_to_event: Floats | None = None
    """In days."""
    probabilities: Floats | None = None
    """Categories only: rows × `Settings.classes`."""
    notices: tuple[str, ...] = ()
    """What the reader passed over or assumed. Never depends on an outcome."""
