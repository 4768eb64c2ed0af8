"""Participants, and their approval."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from challenge import moderation
from challenge.models import Registration
from reporting.formatting import counted
from riskboard.admin.display import Facts, lines, link_to, noted, shown
from riskboard.admin.exports import ExportingAdmin
from riskboard.admin.operations import Answers, Operation
from riskboard.admin.site import site

Status = Registration.Status


@admin.register(Registration, site=site)
class ParticipantAdmin(ExportingAdmin):
    intro = "Only approved participants can download data and send entries."
    list_display = ["name", "email", "status", "in_team", "joined"]
    list_filter = ["status"]
    list_select_related = ["user", "team"]
    search_fields = ["user__username", "user__email", "team__name"]
    search_help_text = "Name, e-mail address or team"
    ordering = ["-pk"]
    actions = ["approve_chosen", "decline_chosen"]
    exported = {
        "name": "user__username",
        "email": "user__email",
        "status": "status",
        "team": "team__name",
        "joined": "created_at",
    }

    @admin.display(ordering="user__username")
    def name(self, registration: Registration) -> str:
        return str(registration)

    @admin.display(description="e-mail")
    def email(self, registration: Registration) -> str:
        return registration.user.email

    @admin.display(description="team")
    def in_team(self, registration: Registration) -> Any:
        return registration.team and link_to(registration.team)

    @admin.display(ordering="created_at")
    def joined(self, registration: Registration) -> Any:
        return registration.created_at

    def facts(self, request: HttpRequest, obj: Any) -> Facts:
        accepted = obj.acceptances.values_list("terms__version", "at")
        return [
            ("Status", obj.get_status_display()),
            ("E-mail", obj.user.email),
            ("Team", self.in_team(obj)),
            ("Joined", obj.created_at),
            ("Terms accepted", lines(noted(f"Version {version}", shown(at)) for version, at in accepted)),
        ]

    @admin.action(description="Approve the ticked")
    def approve_chosen(self, request: HttpRequest, chosen: QuerySet[Registration]) -> None:
        self.message_user(request, _decide(request, chosen, Status.APPROVED), "success")

    @admin.action(description="Decline the ticked")
    def decline_chosen(self, request: HttpRequest, chosen: QuerySet[Registration]) -> None:
        self.message_user(request, _decide(request, chosen, Status.DECLINED), "success")

    @Operation("Approve", "They can then download the data.", when=lambda one: one.status != Status.APPROVED)
    def approve(self, request: HttpRequest, one: Registration, answers: Answers) -> str:
        return _decide(request, Registration.objects.filter(pk=one.pk), Status.APPROVED)

    @Operation(
        "Decline",
        "They can no longer download data or send entries. Their team and its entries stay.",
        when=lambda one: one.status != Status.DECLINED,
        is_grave=True,
    )
    def decline(self, request: HttpRequest, one: Registration, answers: Answers) -> str:
        return _decide(request, Registration.objects.filter(pk=one.pk), Status.DECLINED)


def _decide(request: HttpRequest, chosen: QuerySet[Registration], status: Status) -> str:
    return f"{status.label} {counted(moderation.decide(chosen, status, request.user), 'participant')}."
