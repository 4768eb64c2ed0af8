"""A challenge's own settings, its organisers and its invitations."""

import re
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin
from django.core.validators import validate_email
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from challenge import access, moderation, organisers
from challenge.downloads import attachment_of
from challenge.errors import NotAllowedError
from challenge.models import Challenge
from challenge.templatetags.pages import copyable
from challenge.views.lookup import logged_in
from riskboard.accounts import people
from riskboard.admin.display import Facts, code, noted
from riskboard.admin.operations import Answers, Operation
from riskboard.admin.scoped import ScopedAdmin, ScopedForm
from riskboard.admin.site import site
from riskboard.admin.texts import MARKDOWN
from scoring.metrics import METRICS
from submissions import discarding
from submissions.models import Submission

MOST_INVITATIONS = 100


class ChallengeForm(ScopedForm):
    class Meta:
        labels = {"needs_approval": "Participants need approval"}
        help_texts = {"description": MARKDOWN}


class PersonForm(forms.Form):
    name = forms.CharField(label="User name", max_length=150)


class InvitationForm(forms.Form):
    addresses = forms.CharField(
        label="E-mail addresses",
        widget=forms.Textarea,
        help_text=f"Up to {MOST_INVITATIONS}, on separate lines or between commas.",
    )

    def clean_addresses(self) -> list[str]:
        addresses = list(dict.fromkeys(re.findall(r"[^\s,;]+", self.cleaned_data["addresses"].lower())))
        if not 0 < len(addresses) <= MOST_INVITATIONS:
            raise forms.ValidationError(f"Give between 1 and {MOST_INVITATIONS} addresses.")
        for address in addresses:
            try:
                validate_email(address)
            except forms.ValidationError as error:
                raise forms.ValidationError(f"{address} is not an e-mail address.") from error
        return addresses


@admin.register(Challenge, site=site)
class ChallengeAdmin(ScopedAdmin):
    fields = ["title", "summary", "description", "credit", "invitation_only", "needs_approval"]
    form = ChallengeForm

    def get_queryset(self, request: HttpRequest) -> QuerySet[Challenge]:
        return access.organised_by(request.user)

    def challenge_of(self, obj: Any) -> Challenge:
        return obj

    def list_url(self, challenge: Challenge | None) -> str:
        return reverse("manage", args=[challenge.slug]) if challenge else reverse("admin:index")

    def place(self, challenge: Challenge | None, obj: Any = None) -> dict[str, Any]:
        return {"challenge": challenge}

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return redirect("admin:index")

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        return redirect("setup")

    def facts(self, request: HttpRequest, obj: Any) -> Facts:
        rules = obj.settings
        scoring = (
            f"{METRICS[rules.metric_name].label} for {rules.type} outcomes, {rules.bootstraps:,} resamples"
        )
        return [
            ("Short name", code(obj.slug)),
            ("Scoring", noted(scoring, "Fixed at set-up, so that all scores stay comparable.")),
            ("Organisers", ", ".join(obj.organisers.values_list("username", flat=True))),
            ("Invitation link", copyable(settings.SITE_URL + moderation.invitation_path(obj), "the link")),
        ]

    @Operation(
        "Invite by e-mail",
        "Each address gets its own message, with the invitation link.",
        InvitationForm,
        when=lambda challenge: settings.HAS_MAIL_SERVER and not challenge.is_draft,
    )
    def invite(self, request: HttpRequest, challenge: Challenge, answers: Answers) -> str:
        moderation.invite(challenge, answers["addresses"], request.user)
        return "The invitations are on their way."

    @Operation("Renew the link", "The present invitation link stops working. Those who have joined stay.")
    def renew(self, request: HttpRequest, challenge: Challenge, answers: Answers) -> str:
        moderation.renew_link(challenge, request.user)
        return "The invitation link is new."

    @Operation(
        "Add an organiser",
        "They need an account. They can do all that you can, and see the hidden outcomes, so they can never "
        "enter this challenge.",
        PersonForm,
    )
    def appoint(self, request: HttpRequest, challenge: Challenge, answers: Answers) -> str:
        user = people.named(answers["name"])
        organisers.appoint(user, challenge, request.user)
        return f"{user} is now an organiser."

    @Operation(
        "Remove an organiser",
        "They could see the hidden outcomes, so they still cannot enter this challenge.",
        PersonForm,
        when=lambda challenge: challenge.organisers.count() > 1,
    )
    def dismiss(self, request: HttpRequest, challenge: Challenge, answers: Answers) -> HttpResponse:
        user = people.named(answers["name"])
        organisers.dismiss(user, challenge, request.user)
        self.message_user(request, f"{user} is no longer an organiser.", "success")
        return redirect(self.list_url(challenge if access.organises(request.user, challenge) else None))

    @Operation(
        "Export the bundle",
        "One zip file from which any riskboard site can set this challenge up again. It holds the hidden "
        "outcomes and the seeds, so the audit log records the export.",
    )
    def export(self, request: HttpRequest, challenge: Challenge, answers: Answers) -> HttpResponse:
        from riskboard.bundles.exporting import export_bundle

        data = export_bundle(challenge, logged_in(request))
        return attachment_of(data, f"{challenge.slug}.zip", "application/zip")

    @Operation(
        "Delete this draft",
        "Its pages, phases, downloads, validation sets and audit log go with it. This cannot be undone.",
        when=lambda challenge: challenge.is_draft,
        is_grave=True,
    )
    def delete(self, request: HttpRequest, challenge: Challenge, answers: Answers) -> HttpResponse:
        with transaction.atomic():
            if not Challenge.objects.select_for_update().get(pk=challenge.pk).is_draft:
                raise NotAllowedError("Only a draft can be deleted.")
            entries = Submission.objects.filter(validation__challenge=challenge)
            discarding.release(entries, Challenge.objects.filter(pk=challenge.pk))
            entries.delete()
            challenge.delete()
        self.message_user(request, f"Deleted the draft “{challenge}”.", "success")
        return redirect("admin:index")
