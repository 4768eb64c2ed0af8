"""A results object as pages and files."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TypeVar

from reporting.blocks import Block, Figure, Notice, Page, Section, Table
from reporting.document import draw_figures, render_document, write_document
from reporting.html import Urls, render_page
from reporting.pages.cohorts import cohort_sections
from reporting.pages.meta import meta_sections
from reporting.pages.methods import ORGANISER, methods_sections
from reporting.pages.model import compare_page, model_page
from reporting.pages.overview import final_sections, further_sections, models_sections
from reporting.pages.pairs import pairs_page
from reporting.pages.strata import strata_of, strata_sections
from reporting.pages.view import View
from reporting.results_file import read_results, results_json
from scoring.errors import InputError
from scoring.progress import Progress, silent
from scoring.undefined import Result

Exhibit = TypeVar("Exhibit", Figure, Table)

_COMPARISON = re.compile(r"compare-([1-9][0-9]{0,5})-([1-9][0-9]{0,5})")
_OWN_PAGE = re.compile(rf"{_COMPARISON.pattern}|(further-[0-9]+-)?(model-[0-9]+|pairs)")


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
    def _main_pages(self) -> dict[str, tuple[str, Callable[[], list[Section]]]]:
        """Each one's title, and how to make the rest."""
        view = self._view
        pages: dict[str, tuple[str, Callable[[], list[Section]]]] = {
            "ranking": ("Ranking", partial(final_sections, view)),
            "models": ("Models", partial(models_sections, view)),
            "meta-analysis": ("Meta-analysis", partial(meta_sections, view)),
        }
        if strata := strata_of(view):
            pages["strata"] = f"By {' and '.join(strata)}", partial(strata_sections, view)
        if self.results["cohort_data"]:
            pages["cohorts"] = "Cohorts", partial(cohort_sections, view)
        for other in self._further:
            title = ": ".join(filter(None, ["Further validation", other.data["name"]]))
            pages[other.prefix.rstrip("-")] = title, partial(further_sections, other)
        return pages | {"methods": ("Methods", partial(methods_sections, view, self._further))}

    @cached_property
    def _other_pages(self) -> dict[str, Callable[[], Page]]:
        pages: dict[str, Callable[[], Page]] = {}
        for view in (self._view, *self._further):
            pages |= {view.key(model): partial(model_page, view, model) for model in view.models}
            if view.data["pairs"]:
                pages[f"{view.prefix}pairs"] = partial(pairs_page, view)
        return pages

    @property
    def menu(self) -> list[tuple[str, str]]:
        return [(key, title) for key, (title, _) in self._main_pages.items()]

    @cached_property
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
        elif key in self._main_pages:
            title, sections = self._main_pages[key]
            page = Page(key, title, sections())
        else:
            page = self._other_pages[key]()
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

    def html(self, page: Page, urls: Urls) -> str:
        banner = Section("", [Notice(self.banner)] if self.banner else [])
        return render_page(replace(page, sections=[banner, *page.sections]), urls)

    def document(self, progress: Progress = silent) -> tuple[bytes, dict[str, bytes]]:
        """The self-contained HTML, and by their keys the SVG figures that were drawn for it."""
        pages = self.pages()
        drawn = draw_figures(pages, progress)
        html = render_document(self.title, pages, banner=self.banner, subtitle=self.subtitle, drawn=drawn)
        return html.encode(), drawn

    def exhibit(self, kind: type[Exhibit], key: str) -> Exhibit:
        """A figure and a table may share a key."""
        own = _OWN_PAGE.match(key)
        for page in map(self.page, [own[0]] if own else self._main_pages):
            for block in page.exhibits():
                if isinstance(block, kind) and block.key == key:
                    return block
        raise KeyError(key)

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
