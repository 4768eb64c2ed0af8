"""The steps that decide who trains and who is hidden, and what else participants get."""

import re
import secrets
from collections import Counter
from collections.abc import Iterator
from typing import Any

from django import forms

from challenge.models import SetUpFile
from riskboard.wizard.columns import ColumnsForm, OutcomeForm
from riskboard.wizard.step import MAX_UPLOADS, StepForm, UploadsField, choices, one_line
from scoring.errors import InputError
from scoring.inputs.cells import to_numbers
from scoring.inputs.header import name_key
from scoring.inputs.outcomes import id_order
from scoring.inputs.table import Table, read_table
from scoring.preparation.release import EventTable, Release, prepare, prepare_separate
from scoring.preparation.splitting import FINAL, LEADERBOARD, TRAINING, Split, assign_sets

BOTH = "both"
USES = [
    ("", "Choose its use"),
    (TRAINING, "Training: released with its outcomes"),
    (BOTH, "Hidden: split between leaderboard and final"),
    (LEADERBOARD, "Hidden: the leaderboard set"),
    (FINAL, "Hidden: the final set"),
]
USES_BY_NAME = {
    TRAINING: "train|develop",
    LEADERBOARD: "leader|public",
    FINAL: "final|private",
    BOTH: "valid|test|hidden",
}


class SplitForm(StepForm):
    name, title = "split", "Split"

    leaderboard = forms.IntegerField(
        label="Share of hidden patients for the leaderboard, in per cent",
        help_text="The rest are the sealed final set. "
        "With 0 there is only a final; with 100, only a leaderboard.",
        min_value=0,
        max_value=100,
        initial=33,
    )
    seed = forms.IntegerField(
        label="Seed",
        help_text="The same seed gives the same split. Keep it from participants.",
        min_value=0,
        max_value=2**53,
        initial=lambda: secrets.randbelow(10**12),
    )

    def adapt(self) -> None:
        self.fields["seed"].show_hidden_initial = False
        self.tables = self.plan.answer(ColumnsForm).tables
        self.outcome = self.plan.answer(OutcomeForm)
        if len(self.tables) == 1:
            self._ask_how()
            return
        for place, table in enumerate(self.tables):
            uses = (
                use for use, words in USES_BY_NAME.items() if re.search(words, table.source, re.IGNORECASE)
            )
            self.fields[f"use_{place}"] = forms.ChoiceField(
                label=f"{table.source} ({len(table):,} rows)", choices=USES, initial=next(uses, None)
            )

    def _ask_how(self) -> None:
        outcomes = self.outcome.outcomes[0]
        ways = [("random", "At random")]
        self.fields["hidden_share"] = forms.IntegerField(
            label="Share of patients to hide, in per cent",
            min_value=1,
            max_value=99,
            initial=40,
            required=False,
        )
        if outcomes.year is not None and len(years := sorted(set(outcomes.year.tolist()))) > 1:
            ways.insert(0, ("year", "By year: train on the past, and hide the latest years"))
            self.fields["first_year"] = forms.TypedChoiceField(
                label="First hidden year",
                choices=[("", "Choose a year")]
                + [(str(y), f"{y} ({(outcomes.year >= y).sum():,} rows hidden)") for y in years[1:]],
                coerce=int,
                empty_value=None,
                required=False,
            )
        if outcomes.cohort is not None and len(rows := Counter(outcomes.cohort)) > 1:
            ways.insert(0, ("cohort", "By cohort: hide whole trials or centres"))
            events = Counter(outcomes.cohort[outcomes.event])
            self.fields["cohorts"] = forms.MultipleChoiceField(
                label="Hidden cohorts",
                choices=[
                    (name, f"{name} ({rows[name]:,} rows, {events[name]:,} events)") for name in sorted(rows)
                ],
                widget=forms.CheckboxSelectMultiple,
                required=False,
            )
        self.fields["by"] = forms.ChoiceField(
            label="Which patients are hidden?", choices=ways, initial=ways[0][0], widget=forms.RadioSelect
        )

    def file_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field.name.startswith("use_")]

    def check(self, values: dict[str, Any]) -> None:
        share = values["leaderboard"] / 100
        if len(self.tables) > 1:
            self.parts = self._parts(
                [values[field.name] for field in self.file_fields()], share, values["seed"]
            )
            self.set_names = set(self.parts)
            return
        asked = {"random": "hidden_share", "year": "first_year", "cohort": "cohorts"}[values["by"]]
        if not values[asked]:
            self.add_error(asked, "Say which patients to hide.")
            return
        self.split = Split(
            by=values["by"],
            hidden_cohorts=values.get("cohorts", ()),
            first_hidden_year=values.get("first_year"),
            hidden_share=(values["hidden_share"] or 40) / 100,
            leaderboard_share=share,
            seed=values["seed"],
        )
        self.set_names = set(assign_sets(self.outcome.outcomes[0], self.split))

    def _parts(self, uses: list[str], share: float, seed: int) -> dict[str, Table]:
        parts: list[tuple[str, Table]] = []
        for use, table, outcomes in zip(uses, self.tables, self.outcome.outcomes, strict=True):
            if use == BOTH and 0 < share < 1:
                # The draw that would hide patients picks the leaderboard's here.
                drawn = assign_sets(outcomes, Split(hidden_share=share, leaderboard_share=1, seed=seed))
                table = table.take(id_order(table.column(self.outcome.columns.id).cells))
                parts += [
                    (LEADERBOARD, table.take(drawn != TRAINING)),
                    (FINAL, table.take(drawn == TRAINING)),
                ]
            else:
                parts.append((use if use != BOTH else LEADERBOARD if share else FINAL, table))
        if repeated := [name for name, count in Counter(name for name, _ in parts).items() if count > 1]:
            raise InputError(f"Two files would make the {repeated[0]} set. Give each its own use.")
        return {name: dict(parts)[name] for name in (TRAINING, LEADERBOARD, FINAL) if name in dict(parts)}

    def release(self, **options: Any) -> Release:
        rules = self.outcome.columns, self.outcome.settings
        if len(self.tables) > 1:
            return prepare_separate(self.parts, *rules, **options)
        return prepare(self.tables[0], *rules, self.split, **options)

    def account(self) -> str:
        """The answers, for the audit log: with the table, they make the same split again."""
        return "; ".join(f"{self[name].label}: {value}" for name, value in self.cleaned_data.items() if value)


class FilesForm(StepForm):
    name, title = "files", "More files"

    events = UploadsField(
        SetUpFile.Purpose.EVENTS,
        "Add event-level tables",
        "Laboratory values, lesions or visits, with any number of rows for each patient. They are split like "
        "the main table, and hidden patients' rows after baseline are left out.",
    )
    attachments = UploadsField(
        SetUpFile.Purpose.ATTACHMENT,
        "Add other files",
        "A data dictionary, a protocol or starter code. Participants get these as they are.",
    )

    def adapt(self) -> None:
        self.tables: dict[int, Table] = {}
        for upload in self.kept():
            asked: dict[str, forms.Field] = {}
            if upload.purpose == SetUpFile.Purpose.EVENTS:
                self.tables[upload.pk] = table = read_table(bytes(upload.data), upload.name)
                columns = choices(map(one_line, table.header), "Choose a column")
                asked["id"] = forms.ChoiceField(label="Id column", choices=columns, required=False)
                asked["day"] = forms.ChoiceField(label="Day column", choices=columns, required=False)
                asked["baseline"] = forms.FloatField(label="Baseline day", required=False, initial=0)
            else:
                asked["about"] = forms.CharField(label="Description", max_length=400, required=False)
            asked["remove"] = forms.BooleanField(label="Remove this file", required=False)
            self.fields.update({f"{key}_{upload.pk}": field for key, field in asked.items()})

    def kept(self) -> list[SetUpFile]:
        return self.plan.uploads(SetUpFile.Purpose.EVENTS, SetUpFile.Purpose.ATTACHMENT)

    def cards(self) -> Iterator[tuple[SetUpFile, list[forms.BoundField]]]:
        for upload in self.kept():
            yield upload, [field for field in self if field.name.endswith(f"_{upload.pk}")]

    def check(self, values: dict[str, Any]) -> None:
        self.added = values["events"] + values["attachments"]
        self.removed = [upload for upload in self.kept() if values[f"remove_{upload.pk}"]]
        staying = [upload for upload in self.kept() if upload not in self.removed]
        names = Counter(upload.name.casefold() for upload in staying + self.added)
        if repeated := [name for name, count in names.items() if count > 1]:
            raise InputError(f"Two files are called {repeated[0]}. Remove or rename one.")
        if len(names) > MAX_UPLOADS:
            raise InputError(f"Add at most {MAX_UPLOADS} files. A zip can hold more.")
        self.new_tables = [read_table(upload.data, upload.name) for upload in values["events"]]
        self.attached = [(u, values[f"about_{u.pk}"]) for u in staying if u.pk not in self.tables]
        self.event_tables = []
        for upload in staying:
            if (table := self.tables.get(upload.pk)) is not None:
                id_, day, baseline = (values[f"{key}_{upload.pk}"] for key in ("id", "day", "baseline"))
                if not id_ or not day or id_ == day:
                    raise InputError("Choose its id column and its day column.", source=upload.name)
                to_numbers(table.column(day), allow_missing=True)
                self.event_tables.append(EventTable(table, id_, day, baseline or 0))

    def save(self) -> bool:
        self.plan.remove(self.removed)
        self.plan.add(self.added)
        sent, columns = self.sent(), self.plan.answer(ColumnsForm).columns
        for upload, table in zip(self.cleaned_data["events"], self.new_tables, strict=True):
            ids = [name_key(name) for name in (columns.id, columns.patient) if name]
            sent[f"id_{upload.pk}"] = [one_line(name) for name in table.header if name_key(name) in ids][:1]
            sent[f"day_{upload.pk}"] = [
                one_line(n) for n in table.header if re.search("day|dy$|dtpc$", name_key(n))
            ][:1]
            sent[f"baseline_{upload.pk}"] = ["0"]
        self.plan.remember(self.name, {key: sent[key] for key in sent if not key.startswith("remove_")})
        return not self.added and not self.removed
