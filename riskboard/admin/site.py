"""The admin site. It has no log-in, password or history pages of its own."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import admin
from django.contrib.auth.decorators import login_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import include, path

from challenge import access


class OrganisersSite(admin.AdminSite):
    def admin_view(self, view: Any, cacheable: bool = False) -> Callable[..., Any]:  # type: ignore[override]
        """Visitors log in through allauth, with its limits and second factor. Outsiders get 404."""
        guarded = super().admin_view(view, cacheable)

        @wraps(guarded)
        def for_organisers(request: HttpRequest, *parts: Any, **named: Any) -> HttpResponse:
            if not self.has_permission(request):
                raise Http404
            return guarded(request, *parts, **named)

        return login_required(for_organisers)

    def get_urls(self) -> list[Any]:
        panels = [
            path(f"{model._meta.app_label}/{model._meta.model_name}/", include(panel.urls))
            for model, panel in self._registry.items()
        ]
        return [
            path("", self.admin_view(self.index), name="index"),
            path("login/", self.admin_view(lambda request: redirect("admin:index")), name="login"),
            *panels,
        ]

    def each_context(self, request: HttpRequest) -> dict[str, Any]:
        return {}

    def index(self, request: HttpRequest, extra_context: Any = None) -> TemplateResponse:
        return TemplateResponse(
            request, "organise/index.html", {"challenges": access.organised_by(request.user)}
        )


site = OrganisersSite(name="admin")
