"""The first steps: the patients' table, which column is which, and what counts as the outcome."""

from collections import Counter
from dataclasses import asdict, replace
from typing import Any

import numpy as np
from django import forms

from challenge.models import SetUpFile
from riskboard.wizard.step import StepForm, UploadsField, choices, one_line
from scoring.errors import InputError
from scoring.inputs.cells import EVENT_WORDS, code_key, is_missing
from scoring.inputs.outcomes import (
    GROUP_ROLES,
    MAX_CLASSES,
    find_classes,
    outcomes_from,
    resolve_columns,
)
from scoring.inputs.problems import quoted
from scoring.inputs.table import Table, read_table
from scoring.metrics import METRICS
from scoring.outcome_types import OUTCOME_TYPES
from scoring.preparation.guessing import guess_columns
from scoring.settings import Columns, Settings, checked

MADE_ID = "riskboard_id"
MAX_EVENT_CODES = 12


class DataForm(StepForm):
    name, title, undoes = "data", "Data", ("columns", "outcome", "split", "check")

    tables = UploadsField(
        SetUpFile.Purpose.PATIENTS,
        "Table of patients",
        "A CSV, text or Excel file of up to 100 MB, with a row for each patient, their predictors and their "
        "outcome. If your training and hidden patients are in separate files, choose them all at once.",
    )

    def check(self, values: dict[str, Any]) -> None:
        if not values["tables"] and not self.plan.uploads(SetUpFile.Purpose.PATIENTS):
            self.add_error("tables", "Choose a file.")
            return
        if len(values["tables"]) > 3:
            self.add_error("tables", "Choose at most three files: training, leaderboard and final.")
            return
        for upload in values["tables"]:
            read_table(upload.data, upload.name)

    def save(self) -> bool:
        if uploads := self.cleaned_data["tables"]:
            self.plan.remove(self.plan.uploads(SetUpFile.Purpose.PATIENTS))
            self.plan.remember(self.name, {"names": [upload.name for upload in uploads]})
            self.plan.forget(self.undoes)
            self.plan.add(uploads)
        return True


def _column(label: str, help_text: str = "") -> forms.ChoiceField:
    return forms.ChoiceField(label=label, help_text=help_text, required=False)


class ColumnsForm(StepForm):
    name, title, undoes = "columns", "Columns", ("outcome",)

    type = forms.ChoiceField(
        label="What do teams predict?",
        choices=[(kind.name, kind.label) for kind in OUTCOME_TYPES.values()],
        widget=forms.RadioSelect,
    )
    id = _column("Id", "Different in every row.")
    time = _column("Follow-up time", "From baseline to the event or last contact.")
    time_unit = forms.ChoiceField(
        label="Unit of time", help_text="As in your table.", choices=choices(["days", "months", "years"])
    )
    event = _column("Event", "Whether follow-up ended in the event.")
    outcome = _column("Outcome", "The diagnosis or class to predict.")
    cohort = _column("Cohort", "The trial, centre or study.")
    year = _column("Year", "A year or a date.")
    patient = _column("Patient", "Where a patient has several rows.")

    def adapt(self) -> None:
        first, *others = self.plan.tables
        shared = [one_line(name) for name in first.header if all(name in table for table in others)]
        for role in ("id", "time", "event", "outcome", *GROUP_ROLES):
            field: Any = self.fields[role]
            field.choices = choices(shared, "None" if role in GROUP_ROLES else "Choose a column")
            if role == "id":
                field.choices = [*field.choices, (MADE_ID, "There is none: make ids")]
        if not self.is_bound:
            guess = guess_columns(first)
            names = {role: one_line(name or "") for role, name in asdict(guess).items()}
            self.initial = {role: name for role, name in names.items() if name in shared}
            self.initial |= {"type": guess.type, "time_unit": guess.time_unit}

    def check(self, values: dict[str, Any]) -> None:
        self.kind = OUTCOME_TYPES[values["type"]]
        needed = ("id", *self.kind.columns)
        chosen = {role: values[role] for role in (*needed, *GROUP_ROLES) if values[role]}
        for role in needed:
            if role not in chosen:
                self.add_error(role, "Choose a column.")
        for role, name in chosen.items():
            if name in [chosen.get(other) for other in needed if other != role]:
                self.add_error(role, f"{quoted(name)} is chosen twice.")
        if self.errors:
            return
        self.columns = Columns(**chosen, time_unit=values["time_unit"])
        self.tables = self.plan.tables
        if values["id"] == MADE_ID:
            self.tables = [_with_ids(table, number) for number, table in enumerate(self.tables, 1)]
        for role in GROUP_ROLES:
            implied = [getattr(resolve_columns(table, self.columns), role) for table in self.tables]
            if role not in chosen and any(implied):
                self.add_error(role, f"A column called {role} always has this role. Choose it, or rename it.")
        self.outcome_name = chosen[self.kind.columns[-1]]
        self.codes = _codes(self.tables, self.outcome_name)
        most = MAX_CLASSES if self.kind.name == "categories" else MAX_EVENT_CODES
        if not 0 < len(self.codes) <= most:
            found = f"{quoted(self.outcome_name)} holds {len(self.codes):,} different values."
            self.add_error(self.kind.columns[-1], f"{found} This needs a column of a few codes.")
        if not self.errors:
            self._try_reading()

    def _try_reading(self) -> None:
        """Faults in the table show here, before the next step has said what its codes mean."""
        for table in self.tables:
            own = list(_codes([table], self.outcome_name))
            if self.kind.name == "categories" and len(own) > 1:
                outcomes_from(table, self.columns, Settings(type="categories", classes=tuple(own)))
            else:
                columns = self.columns.model_copy(update={"event_value": own[0] if own else None})
                kind = self.kind.name.replace("categories", "binary")
                outcomes_from(table, columns, checked(Settings, {"type": kind}))


def _with_ids(table: Table, file_number: int) -> Table:
    ids = np.array([f"file {file_number} row {row}" for row in table.rows], dtype=object)
    return replace(table, header=(MADE_ID, *table.header), cells=np.column_stack([ids, table.cells]))


def _codes(tables: list[Table], name: str) -> dict[str, int]:
    """How often each value occurs, under its commonest spelling."""
    cells: Counter[str] = Counter()
    for table in tables:
        column = table.column(name)
        cells.update(column.cells[~is_missing(column)])
    spelling: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for cell, count in cells.most_common():
        counts[spelling.setdefault(code_key(cell), cell)] += count
    return dict(sorted(counts.items()))


class OutcomeForm(StepForm):
    name, title = "outcome", "Score"

    def adapt(self) -> None:
        self.earlier = earlier = self.plan.answer(ColumnsForm)
        counted = [(code, f"{code} ({count:,} rows)") for code, count in earlier.codes.items()]
        if earlier.kind.name == "categories":
            self._ask_classes(counted)
        else:
            self.fields["event_value"] = forms.ChoiceField(
                label=f"Which value of {quoted(earlier.outcome_name)} marks the event?",
                help_text="Every other value means "
                + ("that follow-up was censored." if earlier.kind.name == "survival" else "no event."),
                choices=counted,
                widget=forms.RadioSelect,
                initial=next(iter(self._usual_events()), None),
                error_messages={"required": "Choose the value that marks the event."},
            )
        if earlier.kind.name == "survival":
            self.fields["months"] = forms.CharField(
                label="Window, in months",
                help_text="Entries are ranked by the iAUC: the mean of the time-dependent AUC over "
                "this window. Write it as 6:30, or leave it empty to get one that your hidden sets support.",
                required=False,
            )
        else:
            self.fields["metric"] = forms.ChoiceField(
                label="Primary score",
                help_text="It decides the ranking. The report shows the others too.",
                choices=[
                    (key, f"{METRICS[key].label}. {METRICS[key].meaning}") for key in earlier.kind.metrics
                ],
                initial=earlier.kind.metrics[0],
                widget=forms.RadioSelect,
            )

    def _usual_events(self) -> list[str]:
        """The values that mean an event, if the whole column is coded in the usual words."""
        meanings = {code: EVENT_WORDS.get(code_key(code)) for code in self.earlier.codes}
        return [] if None in meanings.values() else [code for code, means in meanings.items() if means]

    def _ask_classes(self, counted: list[tuple[str, str]]) -> None:
        spelling = {code_key(code): code for code in self.earlier.codes}
        try:
            found = find_classes(self.earlier.tables[0], self.earlier.columns)
            order = [spelling[code_key(name)] for name in found] if len(found) == len(spelling) else []
        except InputError:
            order = []  # Not evident, so it is left to the organiser.
        for place in range(len(counted)):
            end = {0: ", the mildest", len(counted) - 1: ", the gravest"}.get(place, "")
            self.fields[f"class_{place}"] = forms.ChoiceField(
                label=f"Class {place + 1}{end}",
                choices=[("", "Choose a class"), *counted],
                initial=order[place] if order else None,
            )
        self.fields["endpoint"] = forms.MultipleChoiceField(
            label="Endpoint",
            help_text="The classes that count as the event for the AUC and the calibration figures.",
            choices=choices(order or self.earlier.codes),
            initial=order[-1:],
            widget=forms.CheckboxSelectMultiple,
        )

    def check(self, values: dict[str, Any]) -> None:
        event = values.get("event_value")
        value = None if event in self._usual_events() else event
        self.columns = self.earlier.columns.model_copy(update={"event_value": value})
        rules = {key: values[key] for key in ("months", "metric", "endpoint") if values.get(key)}
        classes = [name for key, name in values.items() if key.startswith("class_")]
        self.settings = checked(Settings, {"type": self.earlier.kind.name, "classes": classes, **rules})
        self.outcomes = [outcomes_from(table, self.columns, self.settings) for table in self.earlier.tables]
