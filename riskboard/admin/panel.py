"""Django's ModelAdmin in the site's own templates, with operations in place of deletion and history."""

from collections.abc import Iterator
from functools import partial
from inspect import getmembers_static
from typing import TYPE_CHECKING, Any, ClassVar

from django import forms
from django.contrib import admin
from django.contrib.admin.templatetags.admin_list import result_headers
from django.contrib.admin.utils import lookup_field
from django.contrib.admin.views.main import PAGE_VAR, SEARCH_VAR, ChangeList
from django.db import models, transaction
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.urls import URLPattern, path
from django.views.decorators.http import require_http_methods

from challenge.deadlines import DeadlineField
from challenge.models import Challenge
from riskboard.admin.display import Facts, address, link, list_address, shown
from riskboard.admin.operations import Operation

if TYPE_CHECKING:
    ModelAdmin = admin.ModelAdmin[Any]
    ModelForm = forms.ModelForm[Any]
else:
    ModelAdmin = admin.ModelAdmin
    ModelForm = forms.ModelForm


class Listing(ChangeList):
    """What the list's template needs, as plain values."""

    model_admin: "Panel"

    def columns(self) -> list[dict[str, Any]]:
        return [
            {**header, "is_number": name in self.model_admin.numbers}
            for name, header in zip(self.list_display, result_headers(self), strict=True)
            if name != "action_checkbox"
        ]

    def rows(self) -> Iterator[tuple[Any, list[tuple[dict[str, Any], Any]]]]:
        columns = self.columns()
        names = [name for name in self.list_display if name != "action_checkbox"]
        for obj in self.result_list:
            cells = [self._cell(obj, name) for name in names]
            if self.list_display_links:
                cells[0] = link(address(obj), cells[0])
            yield obj, list(zip(columns, cells, strict=True))

    def _cell(self, obj: models.Model, name: Any) -> Any:
        field, _, value = lookup_field(name, obj, self.model_admin)
        return shown(dict(getattr(field, "flatchoices", ())).get(value, value) if field else value)

    def filters(self) -> list[tuple[Any, list[Any]]]:
        offered = [(spec.title, list(spec.choices(self))) for spec in self.filter_specs]
        return [
            (title, choices) for title, choices in offered if len(choices) > 2 or not choices[0]["selected"]
        ]

    def kept_in_search(self) -> dict[str, Any]:
        return {key: value for key, value in self.params.items() if key != SEARCH_VAR}

    def neighbours(self) -> dict[str, str]:
        pages = {"previous": self.page_num - 1, "next": self.page_num + 1}
        return {
            name: self.get_query_string({PAGE_VAR: page})
            for name, page in pages.items()
            if page in self.paginator.page_range
        }


class Panel(ModelAdmin):
    title = ""
    """The list's heading, if not the model's plural."""
    intro = ""
    """What these things are, for someone who is new to the site."""
    fields: ClassVar[Any] = ()
    """Those that an object's page lets one edit. With none, it only shows `facts`."""
    numbers: tuple[str, ...] = ()
    """The columns to align on the right."""

    change_list_template = "organise/list.html"
    change_form_template = "organise/object.html"
    list_per_page = list_max_show_all = 50
    list_select_related: ClassVar[Any] = ()
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER
    preserve_filters = view_on_site = False

    def facts(self, request: HttpRequest, obj: Any) -> Facts:
        return []

    def list_tools(self, request: HttpRequest, challenge: Challenge | None) -> list[tuple[str, str]]:
        """Labels and addresses of the buttons above the list."""
        return []

    def challenge_of(self, obj: Any) -> Challenge | None:
        return None

    def chosen_challenge(self, request: HttpRequest) -> Challenge | None:
        return None

    def list_url(self, challenge: Challenge | None) -> str:
        return list_address(self.model, challenge)

    def place(self, challenge: Challenge | None, obj: Any = None) -> dict[str, Any]:
        """Context for the trail at the top of a page."""
        trail = [(self.heading, self.list_url(challenge))]
        return {"challenge": challenge, "trail": [*trail, (str(obj), address(obj))] if obj else trail}

    @property
    def heading(self) -> str:
        return self.title or str(self.opts.verbose_name_plural).capitalize()

    @property
    def operations(self) -> dict[str, Operation]:
        found = [(name, m) for name, m in getmembers_static(type(self)) if hasattr(m, "operation")]
        found.sort(key=lambda pair: (pair[1].operation.is_grave, pair[1].__code__.co_firstlineno))
        return {name: method.operation for name, method in found}

    def get_urls(self) -> list[URLPattern]:
        views: dict[str, tuple[str, Any]] = {
            "changelist": ("", self.changelist_view),
            "add": ("add/", self.add_view),
            "change": ("<str:object_id>/change/", self.change_view),
        }
        for name in self.operations:
            views[name] = (f"<str:object_id>/{name.replace('_', '-')}/", partial(self._operate, name))
        allow = require_http_methods(["GET", "HEAD", "POST"])
        prefix = f"{self.opts.app_label}_{self.opts.model_name}"
        return [
            path(route, self.admin_site.admin_view(allow(view)), name=f"{prefix}_{name}")
            for name, (route, view) in views.items()
        ]

    def _operate(self, name: str, request: HttpRequest, object_id: str) -> HttpResponseBase:
        obj, operation = self.get_object(request, object_id), self.operations[name]
        challenge = self.challenge_of(obj)
        then = self.list_url(challenge) if operation.removes else address(obj)
        context = {**self.place(challenge, obj), "back": address(obj)}
        return operation.page(request, partial(getattr(self, name), request, obj), context, then)

    def get_object(self, request: HttpRequest, object_id: str, from_field: str | None = None) -> Any:
        """A form is checked and saved under its row's lock, so that it undoes nobody else's change."""
        obj = super().get_object(request, object_id)
        if obj is None:
            raise Http404
        if request.method == "POST" and not transaction.get_autocommit():
            obj.refresh_from_db(from_queryset=self.model._default_manager.select_for_update(no_key=True))
        return obj

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ChangeList]:
        return Listing

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        challenge = self.chosen_challenge(request)
        context = {
            "challenge": challenge,
            "panel": self,
            "tools": self.list_tools(request, challenge),
            "bulk_actions": self.get_action_choices(request, []),
            **(extra_context or {}),
        }
        return super().changelist_view(request, context)

    def render_change_form(  # type: ignore[override]
        self, request: HttpRequest, context: dict[str, Any], **options: Any
    ) -> HttpResponse:
        obj = options["obj"]
        challenge = self.challenge_of(obj) if obj else self.chosen_challenge(request)
        context |= {**self.place(challenge), "panel": self, "back": self.list_url(challenge)}
        if obj:
            # A refused form has written its values on the object.
            context["original"] = obj = self.get_object(request, str(obj.pk))
            context["facts"] = [(label, shown(value)) for label, value in self.facts(request, obj)]
            context["offered"] = [
                (each, address(obj, name)) for name, each in self.operations.items() if each.when(obj)
            ]
        return super().render_change_form(request, context, **options)

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return self.fields

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **options: Any) -> Any:
        """Plain widgets: the admin's own need its scripts."""
        if isinstance(db_field, models.DateTimeField):
            options["form_class"] = DeadlineField
        field = db_field.formfield(**options)
        if field:
            field.label_suffix = ""
        return field

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        filters = self.get_list_filter(request) if request else ()
        return lookup in [getattr(each, "parameter_name", f"{each}__exact") for each in filters]

    def response_add(self, request: HttpRequest, obj: Any, post_url_continue: Any = None) -> HttpResponse:
        return self.response_change(request, obj)

    def response_change(self, request: HttpRequest, obj: Any) -> HttpResponse:
        self.message_user(request, f"Saved “{obj}”.", "success")
        return HttpResponseRedirect(self.list_url(self.challenge_of(obj)))

    def log_addition(self, request: HttpRequest, obj: Any, message: Any) -> Any:
        """The audit log takes the place of Django's history."""

    def log_change(self, request: HttpRequest, obj: Any, message: Any) -> Any:
        """The audit log takes the place of Django's history."""

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return True

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return bool(self.fields) and "_saveasnew" not in request.POST

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
