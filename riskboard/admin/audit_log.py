"""The audit log, which nobody can change."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from challenge.models import AuditEvent
from riskboard.admin.display import Facts, lines
from riskboard.admin.exports import ExportingAdmin
from riskboard.admin.site import site

EXCERPT = 160


@admin.register(AuditEvent, site=site)
class AuditAdmin(ExportingAdmin):
    intro = "Who changed a rule, saw or replaced hidden data, re-scored or published. It cannot be edited."
    list_display = ["action", "who", "when", "excerpt"]
    search_fields = ["actor", "action", "detail"]
    search_help_text = "Person, action or detail"
    exported = {name: name for name in ("at", "actor", "action", "detail")}

    def who(self, event: AuditEvent) -> str:
        return event.actor

    @admin.display(ordering="at")
    def when(self, event: AuditEvent) -> Any:
        return event.at

    @admin.display(description="detail")
    def excerpt(self, event: AuditEvent) -> str:
        return lines((event.detail[:EXCERPT] + "…" * (len(event.detail) > EXCERPT)).splitlines())

    def facts(self, request: HttpRequest, obj: Any) -> Facts:
        return [("Who", obj.actor), ("When", obj.at), ("Detail", lines(obj.detail.splitlines()))]
