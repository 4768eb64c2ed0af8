"""Phases: deadlines, quotas and closing."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db import transaction
from django.http import HttpRequest
from django.shortcuts import redirect

from challenge import opening, phases
from challenge.errors import NotAllowedError
from challenge.models import Challenge, Phase
from riskboard.admin.display import Facts, link, list_address, tag
from riskboard.admin.operations import Answers, Operation
from riskboard.admin.scoped import ScopedAdmin, ScopedForm
from riskboard.admin.site import site
from scoring.errors import InputError
from submissions.models import Submission

AFTER_PUBLICATION = (Phase.Kind.FURTHER, Phase.Kind.LATE)


class PhaseForm(ScopedForm):
    class Meta:
        labels = {
            "slug": "Short name",
            "validation": "Validation set",
            "per_day": "Entries a day",
            "total": "Entries in all",
        }
        help_texts = {
            "slug": "For addresses and scripts: letters, digits and hyphens.",
            "kind": "A leaderboard round shows scores as they come. A final is sealed until you publish.",
            "feedback": "For leaderboard rounds only.",
        }

    def __init__(self, *parts: Any, **named: Any) -> None:
        super().__init__(*parts, **named)
        phase, fixed = self.instance, set()
        if phase.kind in AFTER_PUBLICATION:
            fixed |= {"kind", "validation", "feedback"}
        else:
            kind: Any = self.fields["kind"]
            kind.choices = [choice for choice in Phase.Kind.choices if choice[0] not in AFTER_PUBLICATION]
        if not self.is_new and not self.challenge.is_draft:
            fixed.add("slug")
        # Whether late entries may open again is for the publishing page to say.
        if phase.published_at or (phase.kind == Phase.Kind.LATE and phase.has_ended):
            fixed |= {"kind", "validation", "feedback", "opens", "closes"}
        for name in fixed:
            del self.fields[name]

    def _post_clean(self) -> None:
        if self.is_new:  # Two new phases must not both pass as the only final.
            Challenge.objects.select_for_update(no_key=True).get(pk=self.challenge.pk)
        super()._post_clean()  # type: ignore[misc]
        if not self.errors and not self.challenge.is_draft and {"kind", "validation"} & {*self.changed_data}:
            try:
                opening.check_phase(self.instance)
            except InputError as error:
                self.add_error(None, forms.ValidationError(list(error.problems)))


@admin.register(Phase, site=site)
class PhaseAdmin(ScopedAdmin):
    intro = "A phase is a period in which teams send predictions for one validation set."
    add_label = "Add a phase"
    list_display = ["name", "status", "kind", "opens", "closes", "quota"]
    fields = ["title", "slug", "kind", "validation", "opens", "closes", "per_day", "total", "feedback"]
    form = PhaseForm

    @admin.display(description="phase")
    def name(self, phase: Phase) -> str:
        return str(phase)

    @admin.display(description="state")
    def status(self, phase: Phase) -> str:
        return tag(phase.state)

    def quota(self, phase: Phase) -> str:
        return f"{phase.per_day:,} a day, {phase.total:,} in all"

    def facts(self, request: HttpRequest, obj: Any) -> Facts:
        entries = list_address(Submission, obj.challenge, phase=obj.pk)
        return [("State", self.status(obj)), ("Entries", link(entries, f"{obj.submissions.count():,}"))]

    @Operation(
        "Close now",
        "The deadline becomes this moment. Entries that were accepted are still scored.",
        when=lambda phase: not phase.has_ended,
    )
    def close(self, request: HttpRequest, phase: Phase, answers: Answers) -> Any:
        phases.close(phase, request.user)
        self.message_user(request, f"“{phase}” is closed.", "success")
        return redirect("manage", phase.challenge.slug)

    @Operation(
        "Delete",
        "Its validation set stays. This cannot be undone.",
        when=lambda phase: not (phase.published_at or phase.submissions.exists()),
        is_grave=True,
        removes=True,
    )
    def delete(self, request: HttpRequest, phase: Phase, answers: Answers) -> str:
        with transaction.atomic():
            if phase.locked().published_at or phase.submissions.exists():
                raise NotAllowedError("A phase with entries or published results cannot be deleted.")
            self.record(request, phase, "Deleted")
            phase.delete()
        return f"Deleted “{phase}”."
