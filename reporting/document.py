"""Pages as one HTML file that needs no network, with their figures and tables as files beside it."""

import base64
import hashlib
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from importlib.resources import files as package_files
from pathlib import Path

from reporting.blocks import Figure, Page, Table
from reporting.export import figure_json, figure_spec, spec_as_svg, svg_as_pdf, table_csv
from reporting.html import Urls, render_page, templates
from scoring.progress import Progress, silent


def render_document(
    title: str,
    pages: Sequence[Page],
    *,
    banner: str = "",
    subtitle: str = "",
    drawn: Mapping[str, bytes] | None = None,
) -> str:
    return _document(title, subtitle, pages, banner, drawn or draw_figures(pages, silent), lambda name: "")


def write_document(
    folder: Path,
    title: str,
    pages: Sequence[Page],
    *,
    banner: str = "",
    subtitle: str = "",
    files: bool = True,
    progress: Progress = silent,
) -> None:
    """Write index.html and, with `files`, tables/KEY.csv and figures/KEY.svg and .pdf."""
    drawn = draw_figures(pages, progress)
    contents: dict[str, bytes] = {}
    if files:
        for key, svg in drawn.items():
            contents |= {f"figures/{key}.svg": svg, f"figures/{key}.pdf": svg_as_pdf(svg)}
        tables = [block for page in pages for block in page.exhibits() if isinstance(block, Table)]
        contents |= {f"tables/{table.key}.csv": table_csv(table) for table in tables}
    paths = {Path(path).name: path for path in contents}
    contents["index.html"] = _document(
        title, subtitle, pages, banner, drawn, lambda name: paths.get(name, "")
    ).encode()
    for path, content in contents.items():
        target = Path(folder, path)
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(content)


def _figures(page: Page) -> list[Figure]:
    return [block for block in page.exhibits() if isinstance(block, Figure)]


def draw_figures(pages: Sequence[Page], progress: Progress) -> dict[str, bytes]:
    figures = [figure for page in pages if not page.on_request for figure in _figures(page)]
    drawn, draw_once = {}, cache(spec_as_svg)  # The leader's figures are on two pages.
    for done, figure in enumerate(figures, 1):
        drawn[figure.key] = draw_once(figure_json(figure))
        progress("Drawing figures", done / len(figures))
    return drawn


def _document(
    title: str,
    subtitle: str,
    pages: Sequence[Page],
    banner: str,
    drawn: Mapping[str, bytes],
    file_url: Callable[[str], str],
) -> str:
    urls = Urls(page=lambda key: f"#{key}", file=file_url)
    bodies = []
    for page in pages:
        embedded = {
            figure.key: figure_spec(figure) if page.on_request else _data_url(drawn[figure.key])
            for figure in _figures(page)
        }
        bodies.append(render_page(page, urls, level=3, embedded=embedded))
    script = _script() if any(page.on_request for page in pages) else ""
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return (
        templates()
        .get_template("document.html.jinja")
        .render(
            title=title,
            subtitle=subtitle,
            banner=banner,
            pages=pages,
            bodies=bodies,
            stylesheet=_asset("static/reporting/report.css"),
            script=script,
            script_source=f"'sha256-{digest}'",
        )
    )


def _data_url(svg: bytes) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"


def _asset(path: str) -> str:
    return package_files("reporting").joinpath(path).read_text(encoding="utf-8")


@cache
def _script() -> str:
    import vl_convert

    return vl_convert.javascript_bundle(_asset("templates/draw.js"))
