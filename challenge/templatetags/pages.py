"""Pieces that many pages share."""

from datetime import UTC, datetime
from typing import Any

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

from reporting.markup import render_markdown

register = template.Library()


@register.filter
def markdown(text: str, below: int = 1) -> SafeString:
    return format_html('<div class="prose">{}</div>', mark_safe(render_markdown(text, below=below)))


@register.filter
def instant(moment: datetime) -> SafeString:
    """In UTC; site.js rewrites it in the reader's zone."""
    moment = moment.astimezone(UTC)
    return format_html(
        '<time datetime="{}">{}</time>',
        moment.isoformat(timespec="seconds"),
        f"{moment.day} {moment:%b %Y, %H:%M} UTC",
    )


@register.simple_tag
def copyable(text: str, label: str) -> SafeString:
    return format_html(
        '<div class="copyable"><pre><code>{}</code></pre><button type="button" class="secondary" data-copy '
        'hidden><span aria-live="polite">Copy</span><span class="visually-hidden"> {}</span></button></div>',
        text,
        label,
    )


@register.simple_tag(takes_context=True)
def tab(context: Any, label: str, path: str, exact: bool = False) -> SafeString:
    """A page outside its tab's addresses names one that is inside as `tab_path`."""
    here = context.get("tab_path") or context["request"].path
    is_current = here == path if exact else here.startswith(path)
    link = '<a href="{}" aria-current="page">{}</a>' if is_current else '<a href="{}">{}</a>'
    return format_html(link, path, label)
