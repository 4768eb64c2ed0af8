"""Accounts, for the site's administrators only."""

from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from challenge.errors import NotAllowedError
from challenge.models import Challenge
from challenge.templatetags.pages import copyable
from riskboard.accounts import people
from riskboard.admin.display import Facts, lines
from riskboard.admin.operations import Answers, Operation
from riskboard.admin.panel import ModelForm, Panel
from riskboard.admin.site import site


class UserForm(ModelForm):
    class Meta:
        labels = {"is_active": "Can log in", "is_staff": "Organiser", "is_superuser": "Administrator"}
        help_texts = {
            "is_active": "Untick to suspend the account.",
            "is_staff": "Can set up challenges, and run their own.",
            "is_superuser": "Manages all users and all challenges, and can see every hidden outcome.",
        }

    def clean(self) -> dict[str, Any]:
        answers, user = self.cleaned_data, self.instance
        answers["is_staff"] = answers["is_staff"] or answers["is_superuser"]
        if not (answers["is_superuser"] and answers["is_active"]) and people.is_only_administrator(user):
            raise forms.ValidationError("This is the site's only administrator. Appoint another one first.")
        if answers["is_superuser"] and not user.is_superuser:
            for entered in Challenge.objects.filter(teams__members__user=user):
                is_over = all(phase.has_ended for phase in entered.phases.all())
                if not (is_over and entered.publications.exists()):
                    raise forms.ValidationError(
                        f"{user} is in a team of “{entered}”, so cannot see its hidden outcomes."
                    )
        return answers


class ResetForm(forms.Form):
    without_second_factor = forms.BooleanField(label="Also remove their second factor", required=False)


@admin.register(User, site=site)
class UserAdmin(Panel):
    intro = "Everybody with an account. People sign up by themselves."
    list_display = ["username", "email", "role", "last_login"]
    search_fields = ["username", "email"]
    search_help_text = "Name or e-mail address"
    ordering = ["username"]
    fields = ["is_active", "is_staff", "is_superuser"]
    form = UserForm

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        if not request.user.is_superuser:
            raise Http404
        return super().get_queryset(request)

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        raise Http404

    def role(self, user: User) -> str:
        if not user.is_active:
            return "Suspended"
        return "Administrator" if user.is_superuser else "Organiser" if user.is_staff else "Participant"

    def facts(self, request: HttpRequest, obj: Any) -> Facts:
        return [
            ("E-mail", obj.email),
            ("Signed up", obj.date_joined),
            ("Last log-in", obj.last_login),
            ("Organises", lines(obj.organised.all())),
            ("Takes part in", lines(obj.registrations.values_list("challenge__title", flat=True))),
        ]

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        obj.save()
        if "is_superuser" in form.changed_data and not obj.is_superuser:
            obj.formerly_organised.add(*Challenge.objects.all())

    @Operation(
        "Make a password reset link",
        "Whoever has the link can set this person's password, so be sure who is asking.",
        ResetForm,
    )
    def reset(self, request: HttpRequest, user: User, answers: Answers) -> HttpResponse:
        context = {
            **self.place(None, user),
            "title": "Password reset link",
            "intro": f"Pass this on to {user}. It works once, for three days.",
            "facts": [("Link", copyable(people.reset_link(user, **answers), "the link"))],
        }
        return render(request, "organise/report.html", context)

    @Operation(
        "Delete the account",
        "Their teams' entries and published results stay. This cannot be undone.",
        is_grave=True,
        removes=True,
    )
    def delete(self, request: HttpRequest, user: User, answers: Answers) -> str:
        if user == request.user:
            raise NotAllowedError("Delete your own account from your account's page.")
        try:
            people.delete(user)
        except NotAllowedError as error:  # Its text addresses the account's owner.
            raise NotAllowedError(str(error).replace("You are", f"{user} is", 1)) from error
        return f"Deleted the account of {user}."
