"""The results site: the report's pages inside the challenge's own."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.cache import add_never_cache_headers
from django.utils.html import format_html_join
from django.utils.safestring import mark_safe
from django.views.decorators.http import require_safe

from challenge.views.lookup import find_challenge
from leaderboard.publication import drawing, editions
from leaderboard.publication.editions import Reading
from reporting.blocks import Figure
from reporting.report import compare_key

DOWNLOADS = "downloads"


@require_safe
def page(request: HttpRequest, slug: str, edition: str = "", key: str = "ranking") -> HttpResponse:
    reading = editions.find(request.user, find_challenge(request, slug), edition)
    if key == DOWNLOADS:
        return _render(request, reading, key, "Downloads", "downloads", _downloads(reading))
    if key == "compare":
        return _compare(request, reading)
    try:
        title, body = drawing.page(reading, key)
    except KeyError:
        raise Http404 from None
    return _render(request, reading, key, title, "page", {"body": mark_safe(body)})


def _compare(request: HttpRequest, reading: Reading) -> HttpResponse:
    chosen = [request.GET.get(name, "") for name in ("first", "second")]
    if len(set(chosen) & dict(reading.report.models).keys()) == 2:
        return redirect(reading.page_url(compare_key(*chosen)))
    problem = "Choose two different models." if request.GET else ""
    return _render(request, reading, "compare", "Compare two models", "page", {"problem": problem})


def _downloads(reading: Reading) -> dict[str, Any]:
    pages = [reading.report.page(key) for key, _ in reading.report.menu]
    exhibits = {
        page.title: [
            (block.title, [(kind.upper(), reading.file_url(f"{block.key}.{kind}")) for kind in kinds])
            for block in page.exhibits()
            for kinds in [("svg", "pdf") if isinstance(block, Figure) else ("csv",)]
        ]
        for page in pages
    }
    publication = reading.publication
    return {
        "exhibits": {title: files for title, files in exhibits.items() if files}.items(),
        "has_predictions": publication and editions.predictions_are_out(publication),
    }


def _render(
    request: HttpRequest, reading: Reading, key: str, title: str, template: str, context: dict[str, Any]
) -> HttpResponse:
    report, publication = reading.report, reading.publication
    section = _section(key, dict(report.menu))
    versions = list(reading.challenge.publications.only("version", "published_at", "note", "challenge"))
    context |= {
        "challenge": reading.challenge,
        "reading": reading,
        "publication": publication,
        "key": key,
        "title": title,
        "menu": [
            (label, reading.page_url(each), each == section)
            for each, label in (*report.menu, (DOWNLOADS, "Downloads"))
        ],
        "versions": versions,
        "newer": versions[0] if publication and versions[0] != publication else None,
        "has_other_form": reading.by_organiser or (publication and editions.exact_is_out(publication)),
    }
    if section == "models" and len(report.models) > 1:
        context["options"] = [_options(report.models, chosen) for chosen in _chosen(key, reading)]
    response = render(request, f"leaderboard/results/{template}.html", context)
    if not reading.is_for_anyone:
        add_never_cache_headers(response)
    return response


def _section(key: str, menu: dict[str, str]) -> str:
    if key.startswith(("model-", "compare")):
        return "models"
    return next((each for each in menu if key.startswith(f"{each}-")), "ranking" if key == "pairs" else key)


def _options(models: list[tuple[str, str]], chosen: str) -> str:
    """A template's loop would take longer than the rest of the page, with thousands of models."""
    marked = ((key, " selected" * (key == chosen), label) for key, label in models)
    return format_html_join("", '<option value="{}"{}>{}</option>', marked)


def _chosen(key: str, reading: Reading) -> list[str]:
    """The two models that the form to compare starts with: the page's own, then the reference or leader."""
    keys = [each for each, _ in reading.report.models]
    own = [f"model-{place}" for place in key.split("-")[1:]] or keys[:1]
    models = zip(keys, reading.report.results["models"], strict=True)
    return list(dict.fromkeys([*own, *(each for each, model in models if model["is_reference"]), *keys]))[:2]
