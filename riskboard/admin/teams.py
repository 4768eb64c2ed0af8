"""Teams: their members, write-ups and disqualification."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Count, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.http import HttpRequest

from challenge import membership, moderation
from challenge.models import Team
from challenge.templatetags.pages import markdown
from reporting.formatting import listed
from riskboard.admin.display import Facts, lines, link, link_to, list_address, noted, tag
from riskboard.admin.exports import ExportingAdmin
from riskboard.admin.operations import Answers, Operation, ReasonForm
from riskboard.admin.scoped import ScopedForm
from riskboard.admin.site import site
from scoring.errors import InputError
from submissions.models import Submission, WriteUp


class TeamForm(ScopedForm):
    def clean_name(self) -> str:
        try:
            return membership.checked_name(self.cleaned_data["name"], self.instance.kind)
        except InputError as error:
            raise forms.ValidationError(str(error)) from error


class StandingFilter(admin.SimpleListFilter):
    title = parameter_name = "show"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("disqualified", "Disqualified"), ("house", "Reference and baselines")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Team]) -> QuerySet[Team]:
        if self.value() == "disqualified":
            return queryset.exclude(disqualified_because="")
        return queryset.exclude(kind=Team.Kind.TEAM) if self.value() == "house" else queryset


@admin.register(Team, site=site)
class TeamAdmin(ExportingAdmin):
    intro = "Participants form their own teams. You can rename a team, or disqualify it."
    list_display = ["name", "labels", "people", "entries"]
    numbers = ("entries",)
    list_filter = [StandingFilter]
    search_fields = ["name"]
    search_help_text = "Team's name"
    fields = ["name"]
    form = TeamForm
    exported = {
        "team": "name",
        "kind": "kind",
        "simulated": "is_simulated",
        "entries": "entry_count",
        "disqualified_because": "disqualified_because",
        "link_to_code": "write_up__code_url",
        "write_up": "write_up__text",
    }

    def get_queryset(self, request: HttpRequest) -> QuerySet[Team]:
        own = Submission.objects.filter(team=OuterRef("pk")).order_by().values("team")
        count = Coalesce(Subquery(own.annotate(count=Count("*")).values("count")), 0)
        return super().get_queryset(request).annotate(entry_count=count).prefetch_related("members__user")

    @admin.display(description="status")
    def labels(self, team: Team) -> Any:
        if team.disqualified_because:
            return noted(tag("disqualified", "failed"), team.disqualified_because)
        if team.kind != Team.Kind.TEAM:
            return tag(team.kind)
        return tag("simulated") if team.is_simulated else "Taking part"

    @admin.display(description="members")
    def people(self, team: Team) -> str:
        return listed([str(member) for member in team.members.all()], most=4)

    @admin.display(ordering="entry_count")
    def entries(self, team: Any) -> str:
        return link(list_address(Submission, team.challenge, team=team.pk), f"{team.entry_count:,}")

    def facts(self, request: HttpRequest, obj: Any) -> Facts:
        facts = [
            ("Status", self.labels(obj)),
            ("Members", lines(map(link_to, obj.members.select_related("user")))),
            ("Entries", self.entries(obj)),
        ]
        if write_up := WriteUp.objects.filter(team=obj).first():
            facts += [
                ("Write-up", markdown(write_up.text)),
                ("Link to code", write_up.code_url),
                ("Variables that mattered", ", ".join(write_up.variables)),
            ]
        return facts

    @Operation(
        "Disqualify",
        "The team leaves every ranking and can send no more entries. Its entries are kept, so you can "
        "reinstate it. Published results change only when you publish a new version.",
        ReasonForm,
        when=lambda team: team.kind == Team.Kind.TEAM and not team.disqualified_because,
        is_grave=True,
    )
    def disqualify(self, request: HttpRequest, team: Team, answers: Answers) -> str:
        moderation.disqualify(team, answers["reason"], request.user)
        return f"“{team}” is disqualified."

    @Operation("Reinstate", "The team returns to the rankings.", when=lambda team: team.disqualified_because)
    def reinstate(self, request: HttpRequest, team: Team, answers: Answers) -> str:
        moderation.reinstate(team, request.user)
        return f"“{team}” is reinstated."
