"""Hidden validation sets: their outcomes, corrections and the organisers' own models."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from challenge import audit, storage
from challenge.downloads import attachment
from challenge.errors import NotAllowedError
from challenge.models import Challenge, Team, ValidationSet
from challenge.views.lookup import logged_in
from riskboard.admin.display import Facts, code, lines, link_to, list_address
from riskboard.admin.operations import Answers, Operation, Outcome, ReviewedForm
from riskboard.admin.scoped import ScopedAdmin
from riskboard.admin.site import site
from scoring.inputs.outcomes import read_outcomes_table
from scoring.settings import Settings, checked
from submissions import house, rescoring
from submissions.models import Job
from submissions.uploads import received

SHOWN_ROWS, SHOWN_COLUMNS = 1000, 20
ON_RECORD = "The audit log records that you saw them."
SWAP = "It uses no quota, and the new scores replace the old all at once."


class ReferenceForm(forms.Form):
    file = forms.FileField(label="File of predictions", help_text="In the same form as a team's entry.")
    score_column = forms.CharField(
        max_length=200, required=False, help_text="Only if several columns could be the score."
    )


class BaselineForm(ReferenceForm):
    name = forms.CharField(max_length=80, help_text="Its label on the leaderboard. Use it for every set.")
    field_order = ["name"]


class CorrectionForm(ReviewedForm):
    file = forms.FileField(label="Corrected outcomes", help_text="The whole table, with the same columns.")


class WindowForm(forms.Form):
    months = forms.CharField(max_length=9, help_text="The first and last month, such as 6:24.")


@admin.register(ValidationSet, site=site)
class ValidationSetAdmin(ScopedAdmin):
    title = "Validation sets and reference model"
    intro = "Open a set to give it reference or baseline predictions, or to see or correct its outcomes."
    list_display = ["name", "rows", "outcomes_file"]
    numbers = ("rows",)

    def outcomes_file(self, validation: ValidationSet) -> str:
        return validation.outcomes_name

    def facts(self, request: HttpRequest, obj: Any) -> Facts:
        entries = obj.submissions.filter(phase=None, excluded_because="").select_related("team", "validation")
        latest = {entry.team_id: entry for entry in entries.order_by("number")}.values()
        references = [link_to(entry) for entry in latest if entry.team.kind == Team.Kind.REFERENCE]
        baselines = [link_to(entry) for entry in latest if entry.team.kind == Team.Kind.BASELINE]
        return [
            ("Rows", obj.rows),
            *([("Window", f"Months {obj.settings.months}")] if obj.settings.type == "survival" else []),
            ("Phases", lines(map(link_to, obj.phases.all()))),
            ("Reference model", lines(references) or "None, so teams get no verdict against one."),
            ("Baselines", lines(baselines)),
            ("Outcomes file", obj.outcomes_name),
            ("Its SHA-256", code(obj.outcomes_hash)),
        ]

    @Operation(
        "Set the reference model",
        "Every team is compared with the reference. Once scored, these predictions replace its earlier ones.",
        ReferenceForm,
    )
    def reference(self, request: HttpRequest, validation: ValidationSet, answers: Answers) -> str:
        upload, name = received(answers["file"], answers["score_column"]), answers.get("name")
        upload.read(validation)  # Before a row is made for it.
        challenge = validation.challenge
        team = house.baseline_team(challenge, name) if name else house.reference_team(challenge)
        entry = house.enter(team, validation, upload, logged_in(request))
        return " ".join([f"The predictions of “{team}” are being scored.", *entry.notices])

    @Operation(
        "Add a baseline",
        "A baseline is a labelled row of the leaderboard, for orientation. One of the same name is replaced.",
        BaselineForm,
    )
    def baseline(self, request: HttpRequest, validation: ValidationSet, answers: Answers) -> str:
        return self.reference(request, validation, answers)

    @Operation("View the outcomes", f"These are the hidden outcomes. {ON_RECORD}")
    def outcomes(self, request: HttpRequest, validation: ValidationSet, answers: Answers) -> HttpResponse:
        _record_sight(request, validation)
        data, columns = storage.load(validation.outcomes_hash), validation.challenge.outcome_columns
        table = read_outcomes_table(data, validation.outcomes_name, columns)
        is_cut = len(table) > SHOWN_ROWS or len(table.header) > SHOWN_COLUMNS
        cut = f"At most {SHOWN_ROWS:,} rows and {SHOWN_COLUMNS} columns show. The download has all."
        context = {
            **self.place(validation.challenge, validation),
            "title": f"Hidden outcomes of {validation}",
            "intro": f"{validation.outcomes_name} has {len(table):,} rows. Keep them from participants.",
            "notices": [*table.notices, *[cut] * is_cut],
            "header": table.header[:SHOWN_COLUMNS],
            "rows": table.cells[:SHOWN_ROWS, :SHOWN_COLUMNS].tolist(),
        }
        return render(request, "organise/report.html", context)

    @Operation("Download the outcomes", f"You get the file of hidden outcomes, as it was stored. {ON_RECORD}")
    def download(self, request: HttpRequest, validation: ValidationSet, answers: Answers) -> Outcome:
        _record_sight(request, validation)
        return attachment(validation.outcomes_hash, validation.outcomes_name)

    @Operation(
        "Correct the outcomes",
        "A correction can change outcomes or remove patients, but not add any. It passes the same checks as "
        f"at the opening. Then every entry on this set is scored again. {SWAP}",
        CorrectionForm,
    )
    def correct(self, request: HttpRequest, validation: ValidationSet, answers: Answers) -> HttpResponse:
        upload = received(answers["file"])
        corrected = upload.data, upload.name
        rescoring.request(validation, logged_in(request), corrected, acknowledge=answers["acknowledge"])
        for notice in read_outcomes_table(*corrected, validation.challenge.outcome_columns).notices:
            self.message_user(request, f"{upload.name}: {notice}", "warning")
        return self._to_queue(request, validation.challenge)

    @Operation("Score again", f"Every entry on this set is scored again, as after an upgrade. {SWAP}")
    def rescore(self, request: HttpRequest, validation: ValidationSet, answers: Answers) -> HttpResponse:
        rescoring.request(validation, logged_in(request))
        return self._to_queue(request, validation.challenge)

    @Operation(
        "Change the window",
        "The months over which this set is scored. Your own models are scored again.",
        WindowForm,
        when=lambda validation: validation.challenge.is_draft and validation.settings.type == "survival",
    )
    def window(self, request: HttpRequest, validation: ValidationSet, answers: Answers) -> HttpResponse:
        with transaction.atomic():
            validation = validation.locked()
            if not validation.challenge.is_draft:
                raise NotAllowedError("The window is fixed once the challenge has opened.")
            before, validation.months = validation.settings.months, checked(Settings, answers).months
            validation.save(update_fields=["months"])
            self.record(request, validation, "Changed", f"Window: “{before}” → “{validation.months}”")
            rescoring.request(validation, logged_in(request))
        return self._to_queue(request, validation.challenge)

    def _to_queue(self, request: HttpRequest, challenge: Challenge) -> HttpResponse:
        self.message_user(
            request, "The re-score is queued. The old scores stand until it is done.", "success"
        )
        return redirect(list_address(Job, challenge))


def _record_sight(request: HttpRequest, validation: ValidationSet) -> None:
    detail = f"{validation.name}, outcomes {validation.outcomes_hash}"
    audit.record(validation.challenge, request.user, "Viewed hidden data", detail)
