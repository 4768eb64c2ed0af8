"""Every submission, with its exact score and what made it."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Prefetch, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from challenge.models import Phase, Team
from challenge.views.lookup import logged_in
from reporting.formatting import estimate
from riskboard.admin.display import Facts, code, lines, link, link_to, noted, shown, tag
from riskboard.admin.exports import ExportingAdmin, UtcText, UuidText
from riskboard.admin.figures import DIGITS, request_for
from riskboard.admin.operations import Answers, Operation, ReasonForm
from riskboard.admin.site import site
from submissions import failures, files
from submissions.models import Score, Submission
from submissions.uploads import received

STATES = {
    "waiting": Q(status__in=Submission.PENDING),
    "scored": Q(status=Submission.Status.DONE, excluded_because=""),
    "failed": Q(status=Submission.Status.FAILED, excluded_because=""),
    "excluded": ~Q(excluded_because=""),
}


class RestoringForm(forms.Form):
    file = forms.FileField(help_text="The very file that was sent: ask the team, or take it from a backup.")


class StateFilter(admin.SimpleListFilter):
    title = parameter_name = "state"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(name, name.capitalize()) for name in STATES]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(STATES.get(self.value() or "", Q()))


class KeyFilter(admin.SimpleListFilter):
    parameter_name: str

    def key(self) -> int:
        value = self.value() or ""
        return int(value) if value.isdecimal() and len(value) < 18 else 0

    def has_output(self) -> bool:
        return bool(self.value() or self.lookup_choices)

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(**{self.parameter_name: self.key()}) if self.value() else queryset


class PhaseFilter(KeyFilter):
    title = parameter_name = "phase"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        phases = Phase.objects.filter(challenge=model_admin.chosen_challenge(request))
        return [(str(phase.pk), str(phase)) for phase in phases]


class TeamFilter(KeyFilter):
    """Reached from a team's page: it never lists all teams."""

    title = parameter_name = "team"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        teams = Team.objects.filter(challenge=model_admin.chosen_challenge(request), pk=self.key())
        return [(str(team.pk), team.name) for team in teams]


@admin.register(Submission, site=site)
class SubmissionAdmin(ExportingAdmin):
    intro = (
        "Every entry, with its exact score. Teams see less: keep these figures to yourself until you publish."
    )
    challenge_path = "validation__challenge"
    list_display = ["entry", "in_phase", "sent", "state", "exact_score"]
    numbers = ("exact_score",)
    list_filter = [PhaseFilter, StateFilter, TeamFilter]
    search_fields = ["team__name"]
    search_help_text = "Team's name"
    exported = {
        "id": UuidText("id"),
        "team": "team__name",
        "kind": "team__kind",
        "simulated": "team__is_simulated",
        "validation_set": "validation__name",
        "phase": "phase__slug",
        "number": "number",
        "sent": UtcText("created_at"),
        "status": "status",
        "stood": "stood",
        "excluded_because": "excluded_because",
        "disqualified_because": "team__disqualified_because",
        "score": "score__value",
        "ci_low": "score__low",
        "ci_high": "score__high",
        "file_hash": "file_hash",
        "outcomes_hash": "score__outcomes_hash",
        "settings_hash": "score__settings_hash",
        "scorer_version": "score__scorer_version",
    }

    def get_queryset(self, request: HttpRequest) -> QuerySet[Submission]:
        """No joins: the database then sorts narrow rows, and only a page's relations are fetched."""
        scores = Prefetch("score", Score.objects.defer("resampled"))
        return super().get_queryset(request).prefetch_related("team", "phase", scores)

    def entry(self, entry: Submission) -> str:
        return f"{entry.team}, entry {entry.number}"

    @admin.display(description="phase")
    def in_phase(self, entry: Submission) -> str:
        return str(entry.phase or f"Your model, on {entry.validation}")

    @admin.display(ordering="created_at")
    def sent(self, entry: Submission) -> Any:
        return entry.created_at

    def state(self, entry: Submission) -> str:
        if entry.excluded_because or entry.team.disqualified_because:
            return tag("excluded" if entry.excluded_because else "disqualified")
        return tag({"done": "scored", "running": "scoring"}.get(entry.status, entry.status))

    @admin.display(description="score (95% interval)", ordering="score__value")
    def exact_score(self, entry: Submission) -> str | None:
        score = entry.score
        return estimate(score.value, (score.low, score.high), DIGITS) if score else None

    def facts(self, request: HttpRequest, obj: Any) -> Facts:
        facts: Facts = [("State", self.state(obj))]
        optional = {"Excluded because": obj.excluded_because, "What went wrong": obj.error}
        facts += [(label, text) for label, text in optional.items() if text]
        if score := obj.score:
            metric = obj.validation.challenge.metric
            facts.append(
                (metric.label, noted(self.exact_score(obj), f"With its 95% interval. {metric.meaning}"))
            )
        facts += [
            ("Team", link_to(obj.team)),
            ("Phase", self.in_phase(obj)),
            ("Sent", obj.created_at),
            ("Sent by", obj.user),
            ("Became the standing entry", obj.stood),
            ("File", link(reverse("submission-file", args=[obj.pk]), obj.file_name)),
            ("Notes on the file", lines(obj.notices)),
            ("File's SHA-256", code(obj.file_hash)),
        ]
        if score:
            earlier = obj.scores.exclude(pk=score.pk).order_by("-pk").values_list("value", "created_at")
            facts += [
                ("Outcomes' SHA-256", code(score.outcomes_hash)),
                ("Settings' SHA-256", code(score.settings_hash)),
                ("Seed", noted(code(score.seed), "Keep it secret until you publish.")),
                ("Scorer's version", score.scorer_version),
                (
                    "Earlier scores",
                    lines(noted(estimate(value, None, DIGITS), shown(at)) for value, at in earlier),
                ),
            ]
        return facts

    @Operation(
        "Compute all figures",
        "The secondary statistics, and the exact comparison with the reference model. They tell of the "
        "hidden outcomes, so the audit log records that you saw them.",
        when=lambda entry: entry.score_id,
    )
    def figures(self, request: HttpRequest, entry: Submission, answers: Answers) -> HttpResponse:
        return redirect("entry-figures", request_for(entry, logged_in(request)).pk)

    @Operation(
        "Retry",
        "The entry goes back into the queue.",
        when=lambda entry: entry.status == Submission.Status.FAILED and not entry.excluded_because,
    )
    def retry(self, request: HttpRequest, entry: Submission, answers: Answers) -> str:
        failures.retry(entry, logged_in(request))
        return "The entry is queued again."

    @Operation(
        "Restore the lost file",
        "The stored copy is missing or damaged. Only the very same bytes are accepted.",
        RestoringForm,
        when=files.is_lost,
    )
    def restore(self, request: HttpRequest, entry: Submission, answers: Answers) -> str:
        files.restore(entry, received(answers["file"]).data, logged_in(request))
        return "The file is restored. You can now retry what failed for want of it."

    @Operation(
        "Exclude",
        "The entry leaves every ranking, for good. The team gets no quota back.",
        ReasonForm,
        when=lambda entry: not entry.excluded_because,
        is_grave=True,
    )
    def exclude_entry(self, request: HttpRequest, entry: Submission, answers: Answers) -> str:
        failures.exclude(entry, answers["reason"], logged_in(request))
        return "The entry is excluded."
