"""Pages, announcements and terms."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Count, QuerySet
from django.http import HttpRequest

from challenge import moderation
from challenge.models import Announcement, Challenge, Page, Terms
from challenge.models.challenge import MAX_TEXT
from challenge.templatetags.pages import markdown
from riskboard.admin.display import Facts
from riskboard.admin.operations import Answers, Operation
from riskboard.admin.scoped import DeletableAdmin, ScopedAdmin, ScopedForm
from riskboard.admin.site import site

MARKDOWN = "Markdown: # Heading, **bold**, - lists, [links](https://example.org) and tables."


class TextForm(ScopedForm):
    class Meta:
        labels = {"slug": "Short name"}
        help_texts = {"text": MARKDOWN, "slug": "For its address: letters, digits and hyphens."}


@admin.register(Page, site=site)
class PageAdmin(DeletableAdmin):
    intro = "Each page is a tab of the challenge: its background, the rules, a list of questions."
    add_label = "Add a page"
    list_display = ["title", "position"]
    numbers = ("position",)
    fields = ["title", "slug", "text", "position"]
    form = TextForm


@admin.register(Announcement, site=site)
class AnnouncementAdmin(DeletableAdmin):
    intro = "News for participants. It shows on the challenge's front page, newest first."
    add_label = "Add an announcement"
    list_display = ["title", "posted"]
    fields = ["title", "text"]
    form = TextForm

    @admin.display(ordering="created_at")
    def posted(self, announcement: Announcement) -> Any:
        return announcement.created_at


@admin.register(Terms, site=site)
class TermsAdmin(ScopedAdmin):
    intro = "Participants accept the terms before any download. A version is never edited: write a new one."
    add_label = "Write a new version"
    list_display = ["name", "written", "accepted_by"]
    numbers = ("accepted_by",)
    ordering = ["-pk"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Terms]:
        return super().get_queryset(request).annotate(accepted=Count("acceptances"))

    @admin.display(description="version")
    def name(self, terms: Terms) -> str:
        return f"Version {terms.version}"

    def written(self, terms: Terms) -> Any:
        return terms.created_at

    def accepted_by(self, terms: Any) -> int:
        return terms.accepted

    def facts(self, request: HttpRequest, obj: Any) -> Facts:
        return [("Written", obj.created_at), ("Accepted by", obj.accepted), ("Text", markdown(obj.text))]

    def addition_for(self, challenge: Challenge) -> Operation:
        current = challenge.current_terms()

        class TermsForm(forms.Form):
            text = forms.CharField(
                widget=forms.Textarea,
                max_length=MAX_TEXT,
                help_text=MARKDOWN,
                initial=current and current.text,
            )

        explanation = "Everybody must accept the new version before their next download or entry."
        return Operation("Issue new terms", explanation, TermsForm)

    def create(self, request: HttpRequest, challenge: Challenge, answers: Answers) -> str:
        terms = moderation.add_terms(challenge, answers["text"], request.user)
        return f"Version {terms.version} of the terms now applies."
