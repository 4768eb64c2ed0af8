"""Small pieces of the admin panel's pages. Each escapes what it is given."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any
from urllib.parse import urlencode

from django.db.models import Model
from django.urls import reverse
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from challenge.models import Challenge
from challenge.templatetags.pages import instant
from reporting.formatting import MISSING

Facts = list[tuple[str, Any]]


def address(obj: Model, view: str = "change") -> str:
    return reverse(f"admin:{obj._meta.app_label}_{obj._meta.model_name}_{view}", args=[obj.pk])


def list_address(
    model: type[Model], challenge: Challenge | None, view: str = "changelist", **filters: Any
) -> str:
    query = urlencode({"challenge": challenge.slug, **filters} if challenge else filters)
    return f"{reverse(f'admin:{model._meta.app_label}_{model._meta.model_name}_{view}')}?{query}".rstrip("?")


def link(url: str, text: object) -> SafeString:
    return format_html('<a href="{}">{}</a>', url, text)


def link_to(obj: Model) -> SafeString:
    return link(address(obj), obj)


def tag(text: str, kind: str = "") -> SafeString:
    return format_html('<span class="tag {}">{}</span>', kind or text, text)


def code(text: object) -> SafeString:
    return format_html("<code>{}</code>", text)


def noted(value: object, note: str) -> SafeString:
    return format_html('{}<br><span class="note">{}</span>', value, note)


def lines(items: Iterable[object]) -> SafeString:
    return format_html_join("", "<div>{}</div>", ((item,) for item in items))


def shown(value: Any) -> Any:
    if isinstance(value, datetime):
        return instant(value)
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if isinstance(value, int):
        return f"{value:,}"
    return MISSING if value in (None, "") else value
