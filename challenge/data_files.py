"""Files for participants, before they are stored: what each one is, and the templates that go with them."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import Self

from challenge import storage
from challenge.models import Challenge, DataFile
from scoring.data import Outcomes
from scoring.errors import InputError, TooLargeError
from scoring.inputs.outcomes import outcome_columns
from scoring.inputs.table import Table, read_table
from scoring.inputs.writing import template_csv
from scoring.settings import Columns, Settings

Role = DataFile.Role


@dataclass(frozen=True)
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

    def table(self, columns: Columns) -> Table | None:
        """None if this is not a table of patients."""
        try:
            table = read_table(self.data, self.name, expect=[columns.id])
            return table if table.find(columns.id) is not None else None
        except TooLargeError:
            raise
        except InputError:
            return None


def with_role(download: Download, columns: Columns, settings: Settings, hidden_ids: set[str]) -> Download:
    """The download, with the role that its content suggests if it has none."""
    if download.role:
        return download
    role = Role.EVENTS if download.day_column else Role.OTHER
    if role == Role.OTHER and (table := download.table(columns)):
        ids = table.column(columns.id).cells
        if len(set(ids)) < len(ids):
            role = Role.OTHER
        elif not hidden_ids.isdisjoint(ids):
            role = Role.FEATURES if (table.cells != "").sum() > len(ids) else Role.TEMPLATE
        elif all(name in table for name in outcome_columns(columns, settings)):
            role = Role.TRAINING
    return replace(download, role=role)


def template(set_name: str, outcomes: Outcomes, columns: Columns, settings: Settings) -> Download:
    return Download(
        f"{set_name}-template.csv",
        template_csv(outcomes.ids, settings, columns.id),
        Role.TEMPLATE,
        f"The ids of the set {set_name}. Fill in your predictions, and upload it.",
    )


def variables_in(downloads: Iterable[Download], columns: Columns, settings: Settings) -> list[str]:
    """The training data's predictors, for write-ups to name."""
    names: dict[str, None] = {}
    others: Collection[str] = [columns.id, columns.patient or columns.id, *outcome_columns(columns, settings)]
    for download in downloads:
        if download.role == Role.TRAINING and (table := download.table(columns)):
            taken = {table.find(name) for name in others}
            names |= {name: None for place, name in enumerate(table.header) if place not in taken}
    return list(names)
