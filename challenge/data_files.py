"""Files for participants, before they are stored: what each one is, and the templates that go with them."""

from dataclasses import dataclass
from typing import Self

from challenge import storage
from challenge.models import Challenge, DataFile
from scoring.data import Outcomes
from scoring.errors import InputError, TooLargeError
from scoring.inputs.outcomes import outcome_columns
from scoring.inputs.table import Opened, Table
from scoring.inputs.writing import template_csv
from scoring.settings import Columns, Settings

Role = DataFile.Role


@dataclass(frozen=True, eq=False)
class Download:
    name: str
    data: bytes
    role: str = ""
    description: str = ""
    id_column: str = ""
    day_column: str = ""

    @classmethod
    def of(cls, file: DataFile) -> Self:
        data = storage.load(file.file_hash)
        return cls(file.name, data, file.role, file.description, file.id_column, file.day_column)

    def save(self, challenge: Challenge) -> DataFile:
        """Add it, or replace the file of the same name."""
        fields = {key: getattr(self, key) for key in ("role", "description", "id_column", "day_column")}
        fields |= {"file_hash": storage.store(self.data), "size": len(self.data)}
        return challenge.files.update_or_create(name=self.name, defaults=fields)[0]

    def opened(self, columns: Columns) -> Opened:
        return Opened(self.data, self.name, [columns.id])

    def table(self, columns: Columns) -> Table | None:
        return patient_table(self.opened(columns), columns)


def patient_table(file: Opened, columns: Columns) -> Table | None:
    """None if this is not a table of patients."""
    try:
        table = file.table()
        return table if table.find(columns.id) is not None else None
    except TooLargeError:
        raise
    except InputError:
        return None


def role_of(table: Table | None, columns: Columns, settings: Settings, hidden_ids: set[str]) -> str:
    """The role that a download's content suggests."""
    if table is None:
        return Role.OTHER
    ids = set(table.column(columns.id).cells)
    if len(ids) < len(table):
        return Role.OTHER
    if not hidden_ids.isdisjoint(ids):
        return Role.FEATURES if (table.cells != "").sum() > len(ids) else Role.TEMPLATE
    return Role.TRAINING if all(name in table for name in outcome_columns(columns, settings)) else Role.OTHER


def template(set_name: str, outcomes: Outcomes, columns: Columns, settings: Settings) -> Download:
    return Download(
        f"{set_name}-template.csv",
        template_csv(outcomes.ids, settings, columns.id),
        Role.TEMPLATE,
        f"The ids of the set {set_name}. Fill in your predictions, and upload it.",
    )


def variables_in(training: Table, columns: Columns, settings: Settings) -> list[str]:
    """The predictors, for write-ups to name."""
    others = [columns.id, columns.patient or columns.id, *outcome_columns(columns, settings)]
    taken = {training.find(name) for name in others}
    return [name for place, name in enumerate(training.header) if place not in taken]
