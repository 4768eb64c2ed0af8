"""A results object as pages and files."""

import json
import re
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

from reporting.blocks import Block, Figure, Link, Notice, Page, Paragraph, Section, Table
from reporting.document import draw_figures, render_document, write_document
from reporting.export import figure_pdf, figure_png, figure_spec, figure_svg, table_csv
from reporting.html import Urls, render_page
from reporting.pages.cohorts import cohorts_page
from reporting.pages.meta import meta_page
from reporting.pages.methods import ORGANISER, methods_page
from reporting.pages.model import compare_page, model_page, performance, with_reference
from reporting.pages.ranking import pairs_page, ranking_sections
from reporting.pages.strata import has_strata, strata_page
from reporting.pages.view import View
from scoring.errors import InputError
from scoring.progress import Progress, silent
from scoring.undefined import Result

FORMAT = 1
"""Of results.json. Published results must open in later releases, so a new shape needs an upgrade step."""

FIGURE_FILES: dict[str, tuple[Callable[[Figure], bytes], str]] = {
    "svg": (figure_svg, "image/svg+xml"),
    "pdf": (figure_pdf, "application/pdf"),
    "png": (figure_png, "image/png"),
    "json": (lambda figure: json.dumps(figure_spec(figure), allow_nan=False).encode(), "application/json"),
}
_COMPARISON = re.compile(r"compare-([1-9][0-9]{0,5})-([1-9][0-9]{0,5})")
_OWN_PAGE = re.compile(rf"{_COMPARISON.pattern}|(further-[0-9]+-)?(model-[0-9]+|pairs)")


def results_json(results: Result) -> bytes:
    return json.dumps(results, allow_nan=False, separators=(",", ":")).encode()


def read_results(data: bytes, name: str = "results.json") -> Result:
    try:
        results = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise InputError(f"This is not readable JSON ({error}).", source=name) from error
    if not isinstance(results, dict) or not results.keys() >= {"format", "form"}:
        raise InputError("These are not the results of a riskboard report.", source=name)
    if results["format"] != FORMAT:
        raise InputError(
            f"These results have format {results['format']}, and this release reads {FORMAT}.", source=name
        )
    return results


def compare_key(first: str, second: str) -> str:
    """The page that compares two models, from the keys of their own pages."""
    return f"compare-{first.removeprefix('model-')}-{second.removeprefix('model-')}"


class Report:
    """Builds each page, figure and table only when it is asked for. An unknown key is a KeyError."""

    def __init__(self, results: Result) -> None:
        self.results = results
        self.title: str = results["title"]
        self._view = View(results, public=results["form"] == "public")
        self._further = [
            View(found, self._view.public, f"further-{at}-") for at, found in enumerate(results["further"], 1)
        ]

    @cached_property
    def _main_pages(self) -> dict[str, Page]:
        view = self._view
        excluded = [[entry["name"], entry["reason"]] for entry in self.results["excluded"]]
        table = Table("excluded", "Entries left out of the ranking", ["Entry", "Reason"], excluded)
        ranking = [*ranking_sections(view), Section("Excluded entries", [table] if excluded else [])]
        pages = [
            Page("ranking", "Ranking", ranking),
            Page(
                "models",
                "Models",
                [Section("", list(self._leader(view, "leader"))), Section("Every model", [self._index()])],
            ),
            meta_page(view),
            *([strata_page(view)] if has_strata(view) else []),
            *([cohorts_page(view)] if self.results["cohort_data"] else []),
            *map(self._further_page, self._further),
            methods_page(view, self._further),
        ]
        return {page.key: page for page in pages}

    @cached_property
    def _other_pages(self) -> dict[str, Callable[[], Page]]:
        pages: dict[str, Callable[[], Page]] = {}
        for view in (self._view, *self._further):
            pages |= {view.key(model): partial(model_page, view, model) for model in view.models}
            if view.data["pairs"]:
                pages[f"{view.prefix}pairs"] = partial(pairs_page, view)
        return pages

    def _leader(self, view: View, key: str) -> list[Block]:
        models = with_reference(view, view.leader)
        opening = f"The leader, {view.leader['name']}" + (
            ", beside the reference model." if models[1:] else "."
        )
        return [Paragraph(opening), *performance(view, view.prefix + key, models)]

    def _index(self) -> Table:
        view = self._view
        rows: list[list[str | Link]] = [
            [
                view.link(model),
                model["kind"],
                *("yes" if model[key] else "no" for key in ("write_up", "code_url")),
            ]
            for model in view.models
        ]
        return Table(
            "models", "Models, in the order of the ranking", ["Model", "Kind", "Write-up", "Code"], rows
        )

    def _further_page(self, view: View) -> Page:
        sections = [*ranking_sections(view), Section("Performance", self._leader(view, "leader"))]
        if has_strata(view):
            sections += strata_page(view).sections
        return Page(
            view.prefix.rstrip("-"),
            ": ".join(filter(None, ["Further validation", view.data["name"]])),
            sections,
        )

    @property
    def menu(self) -> list[tuple[str, str]]:
        return [(page.key, page.title) for page in self._main_pages.values()]

    @property
    def models(self) -> list[tuple[str, str]]:
        return [(self._view.key(model), self._view.label(model)) for model in self._view.models]

    @cached_property
    def _simulated(self) -> str:
        if self.results["simulated"]:
            return "Simulated data"
        return "Simulated entries" * all(model["simulated"] for model in self._view.models)

    @property
    def banner(self) -> str:
        """What a reader of any page must know."""
        results = self.results
        parts = [f"{self._simulated}: these are not real results."] if self._simulated else []
        if results["correction"] or results["version"] > 1:
            parts += [
                f"Version {results['version']}{' of ' * bool(results['date'])}{results['date']}.",
                results["correction"],
            ]
        return " ".join(
            filter(None, [*parts, results.get("caution"), "" if self._view.public else ORGANISER])
        )

    def page(self, key: str) -> Page:
        if match := _COMPARISON.fullmatch(key):
            first, second = (int(place) - 1 for place in match.groups())
            models = self._view.models
            if first == second or max(first, second) >= len(models):
                raise KeyError(key)
            page = compare_page(self._view, key, models[first], models[second])
        else:
            page = self._other_pages[key]() if key in self._other_pages else self._main_pages[key]
        return self._marked(page) if self._simulated else page

    def _marked(self, page: Page) -> Page:
        """A figure's file travels without the page, so it says itself that it is simulated."""

        def mark(block: Block) -> Block:
            return replace(block, stamp=self._simulated) if isinstance(block, Figure) else block

        return replace(
            page, sections=[Section(part.title, list(map(mark, part.blocks))) for part in page.sections]
        )

    def pages(self) -> list[Page]:
        """Every page but those that compare two models."""
        return [self.page(key) for key in (*self._main_pages, *self._other_pages)]

    def html(self, key: str, urls: Urls) -> str:
        page = self.page(key)
        banner = Section("", [Notice(self.banner)] if self.banner else [])
        return render_page(replace(page, sections=[banner, *page.sections]), urls)

    def document(self, progress: Progress = silent) -> tuple[bytes, dict[str, bytes]]:
        """The self-contained HTML, and by their keys the SVG figures that were drawn for it."""
        pages = self.pages()
        drawn = draw_figures(pages, progress)
        html = render_document(self.title, pages, banner=self.banner, subtitle=self.subtitle, drawn=drawn)
        return html.encode(), drawn

    def file(self, name: str) -> tuple[bytes, str]:
        """A download and its content type."""
        if name == "results.json":
            return results_json(self.results), "application/json"
        if name == "index.html":
            return self.document()[0], "text/html; charset=utf-8"
        key, _, suffix = name.rpartition(".")
        own = _OWN_PAGE.match(key)
        for page in map(self.page, [own[0]] if own else self._main_pages):
            for block in page.exhibits():
                if block.key == key and isinstance(block, Table) and suffix == "csv":
                    return table_csv(block), "text/csv; charset=utf-8"
                if block.key == key and isinstance(block, Figure) and suffix in FIGURE_FILES:
                    render, content_type = FIGURE_FILES[suffix]
                    return render(block), content_type
        raise KeyError(name)

    @property
    def subtitle(self) -> str:
        results = self.results
        form = "Public report" if self._view.public else "Organiser's report"
        return " · ".join(
            filter(None, [form, results["name"], f"version {results['version']}", results["date"]])
        )


def write_report(
    results: Result, folder: Path, progress: Progress = silent, *, every_figure: bool = False
) -> None:
    """Without `every_figure`, most models' figures are drawn by index.html as they come into view."""
    report = Report(results)
    pages = [replace(page, on_request=False) if every_figure else page for page in report.pages()]
    _remove_earlier_files(Path(folder))
    write_document(
        folder, report.title, pages, banner=report.banner, subtitle=report.subtitle, progress=progress
    )
    Path(folder, "results.json").write_bytes(results_json(results))


def _remove_earlier_files(folder: Path) -> None:
    """Or an organiser's exact figures could be left among those of a public report. Other files stay."""
    try:
        earlier = Report(read_results((folder / "results.json").read_bytes()))
    except (FileNotFoundError, InputError):
        return
    keys = {block.key for page in earlier.pages() for block in page.exhibits()}
    for pattern in ("figures/*.svg", "figures/*.pdf", "tables/*.csv"):
        for path in folder.glob(pattern):
            if path.stem in keys:
                path.unlink()
