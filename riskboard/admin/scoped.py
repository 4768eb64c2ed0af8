"""The base for all that belongs to a challenge: organisers reach only their own; edits are audited."""

from functools import partial
from operator import attrgetter
from typing import Any

from django import forms
from django.contrib import admin
from django.db import transaction
from django.db.models import QuerySet, RestrictedError
from django.http import HttpRequest
from django.shortcuts import get_object_or_404, render

from challenge import access, audit, storage
from challenge.errors import ConflictError
from challenge.models import Challenge
from reporting.formatting import listed
from riskboard.admin.display import list_address
from riskboard.admin.operations import Answers, Operation, Outcome
from riskboard.admin.panel import ModelForm, Panel


class ChallengeFilter(admin.SimpleListFilter):
    title = parameter_name = "challenge"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return list(access.organised_by(request.user).values_list("slug", "title"))

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset  # The panel's own queryset has applied it.


class ScopedForm(ModelForm):
    """Offers only its challenge's objects, and refuses to overwrite a change made since it was shown."""

    challenge: Challenge
    seen = forms.CharField(widget=forms.HiddenInput, required=False)

    def __init__(self, *parts: Any, **named: Any) -> None:
        super().__init__(*parts, **named)
        self.is_new = self.instance.pk is None
        if self.is_new:
            self.instance.challenge = self.challenge
        for field in self.fields.values():
            if isinstance(field, forms.ModelChoiceField) and field.queryset is not None:
                field.queryset = field.queryset.filter(challenge=self.challenge)
        self.before = self.values()
        self.fields["seen"].initial = "" if self.is_new else storage.digest(repr(self.before).encode())

    def values(self) -> dict[str, str]:
        return {name: str(getattr(self.instance, name, "")) for name in self._meta.fields or ()}

    def changes(self) -> str:
        return "\n".join(
            f"{self[name].label}: {value}"
            if self.is_new
            else f"{self[name].label}: “{self.before[name]}” → “{value}”"
            for name, value in self.values().items()
            if self.is_new or value != self.before[name]
        )

    def clean(self) -> dict[str, Any] | None:
        if self.cleaned_data.get("seen", "") not in ("", self.fields["seen"].initial):
            raise forms.ValidationError(
                "This has changed since you opened the page. Copy what you typed, and open it again."
            )
        return super().clean()

    def _get_validation_exclusions(self) -> set[str]:
        """Names are unique within a challenge, which is no field of the form."""
        return super()._get_validation_exclusions() - {"challenge"}  # type: ignore[misc]


class ScopedAdmin(Panel):
    challenge_path = "challenge"
    """The lookup that leads from the model to its challenge."""
    add_label = ""
    """The button that adds one through the model's form."""
    addition: Operation | None = None
    """Or the page that adds one through `create`."""
    form = ScopedForm

    def create(self, request: HttpRequest, challenge: Challenge, answers: Answers) -> Outcome:
        raise NotImplementedError

    def addition_for(self, challenge: Challenge) -> Operation | None:
        return self.addition

    def challenge_of(self, obj: Any) -> Challenge:
        return attrgetter(self.challenge_path.replace("__", "."))(obj)

    def chosen_challenge(self, request: HttpRequest) -> Challenge | None:
        """The one that the address names, or else the organiser's only one."""
        own = access.organised_by(request.user)
        if "challenge" in request.GET:
            return get_object_or_404(own, slug=request.GET["challenge"].replace("\0", ""))
        found = list(own[:2])
        return found[0] if len(found) == 1 else None

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        own = access.organised_by(request.user)
        if "challenge" in request.GET:
            own = own.filter(slug=request.GET["challenge"].replace("\0", ""))
        return super().get_queryset(request).filter(**{f"{self.challenge_path}__in": own.values("pk")})

    def get_list_filter(self, request: HttpRequest) -> list[Any]:
        return [ChallengeFilter, *self.list_filter]

    def get_list_display(self, request: HttpRequest) -> list[Any]:
        return [*self.list_display, *([] if self.chosen_challenge(request) else ["in_challenge"])]

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        listing = super().get_changelist_instance(request)
        listing.result_list = listing.result_list.prefetch_related(self.challenge_path)
        return listing

    @admin.display(description="challenge")
    def in_challenge(self, obj: Any) -> str:
        return self.challenge_of(obj).slug

    def list_tools(self, request: HttpRequest, challenge: Challenge | None) -> list[tuple[str, str]]:
        label = self.addition.label if self.addition else self.add_label
        return [(label, list_address(self.model, challenge, "add"))] if label else []

    def has_add_permission(self, request: HttpRequest) -> bool:
        return bool(self.add_label) and "_saveasnew" not in request.POST

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> Any:
        challenge = self.chosen_challenge(request)
        if challenge is None:
            context = {"challenges": access.organised_by(request.user), **self.place(None)}
            return render(request, "organise/choose.html", context)
        if (addition := self.addition_for(challenge)) is None:
            return super().add_view(request, form_url, extra_context)
        back = self.list_url(challenge)
        act = partial(self.create, request, challenge)
        return addition.page(request, act, {**self.place(challenge), "back": back}, back)

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        return {}

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **options: Any) -> Any:
        form: Any = super().get_form(request, obj, change, **options)
        form.challenge = self.challenge_of(obj) if obj else self.chosen_challenge(request)
        return form

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        obj.save()
        if changes := form.changes():
            self.record(request, obj, "Changed" if change else "Added", changes)

    def record(self, request: HttpRequest, obj: Any, verb: str, detail: str = "") -> None:
        noun = str(self.opts.verbose_name)
        action = f"{verb} {'an' if noun[0] in 'aeiou' else 'a'} {noun}"
        audit.record(self.challenge_of(obj), request.user, action, f"{obj}\n{detail}".strip())


class DeletableAdmin(ScopedAdmin):
    @Operation(
        "Delete", "Participants will no longer see it. This cannot be undone.", is_grave=True, removes=True
    )
    def delete(self, request: HttpRequest, obj: Any, answers: Answers) -> str:
        try:
            with transaction.atomic():
                self.record(request, obj, "Deleted")
                obj.delete()
        except RestrictedError as error:
            users = listed(sorted(map(str, error.restricted_objects)))
            raise ConflictError(f"It cannot be deleted while it is in use by {users}.") from error
        return f"Deleted “{obj}”."
