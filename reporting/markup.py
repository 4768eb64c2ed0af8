"""Markdown that strangers wrote, made safe to show."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from markdown_it import MarkdownIt
from markdown_it.common.utils import escapeHtml
from markdown_it.token import Token


def is_safe_link(url: str, schemes: Sequence[str] = ("http", "https", "mailto", "")) -> bool:
    try:
        return urlsplit(url.strip()).scheme in schemes
    except ValueError:
        return False


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return is_safe_link(url)


def _link(renderer: Any, tokens: Sequence[Token], index: int, options: Any, env: Any) -> str:
    tokens[index].attrSet("rel", "nofollow noopener noreferrer")
    return renderer.renderToken(tokens, index, options, env)


def _image(renderer: Any, tokens: Sequence[Token], index: int, options: Any, env: Any) -> str:
    """Only the description: loading an image would tell its host who is reading."""
    return escapeHtml(renderer.renderInlineAsText(tokens[index].children, options, env))


def _cell(renderer: Any, tokens: Sequence[Token], index: int, options: Any, env: Any) -> str:
    """Alignment as a class, since the content security policy forbids style attributes."""
    if style := tokens[index].attrs.pop("style", None):
        tokens[index].attrSet("class", str(style).replace("text-align:", "align-"))
    return renderer.renderToken(tokens, index, options, env)


def _heading(renderer: Any, tokens: Sequence[Token], index: int, options: Any, env: Any) -> str:
    """The page keeps its own top headings."""
    tokens[index].tag = f"h{min(int(tokens[index].tag[1]) + env['below'], 6)}"
    return renderer.renderToken(tokens, index, options, env)


_MARKDOWN = _Markdown("commonmark", {"html": False}).enable(["table", "strikethrough"])
_MARKDOWN.add_render_rule("link_open", _link)
_MARKDOWN.add_render_rule("image", _image)
_MARKDOWN.add_render_rule("th_open", _cell)
_MARKDOWN.add_render_rule("td_open", _cell)
_MARKDOWN.add_render_rule("heading_open", _heading)
_MARKDOWN.add_render_rule("heading_close", _heading)


def render_markdown(text: str, *, below: int = 1) -> str:
    """HTML in which raw HTML stays text, and headings start under level `below`."""
    return _MARKDOWN.render(text, {"below": below})
