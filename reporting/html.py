"""A page as HTML with no script and no inline style, for the site and the self-contained report alike."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from reporting.blocks import Page, Table
from reporting.formatting import Shown
from reporting.markup import render_markdown


@dataclass(frozen=True)
class Urls:
    page: Callable[[str], str]
    """From a page's key."""
    file: Callable[[str], str]
    """From a name such as `ranking.svg`. An empty answer means that there is no such file."""


@cache
def templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("reporting"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    environment.filters["markdown"] = lambda text, below: Markup(render_markdown(text, below=below))
    environment.filters["numeric_columns"] = _numeric_columns
    return environment


def _numeric_columns(table: Table) -> set[int]:
    return {at for row in table.rows for at, cell in enumerate(row) if isinstance(cell, Shown)}


def render_page(page: Page, urls: Urls, *, level: int = 2, embedded: Mapping[str, Any] | None = None) -> str:
    """`embedded` holds figures that travel inside the page: for each key a data URL, or a specification."""
    template = templates().get_template("page.html.jinja")
    return template.render(page=page, urls=urls, level=level, embedded=embedded or {})
