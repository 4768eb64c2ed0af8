"""The table of every pair of models."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import combinations, islice

from reporting.blocks import Page, Section, Table
from reporting.formatting import bayes_factor
from reporting.pages.view import BAYES_FACTOR, View

MOST_MODELS = 55
"""Whose pairs are on the page."""
TITLE = "Every pair of models"


def pairs_page(view: View) -> Page:
    key = f"{view.prefix}pairs"
    header = ["First model", "Second model", f"Difference in {view.metric}", "Bayes factor of the first"]
    caption = f"Each difference is first minus second, with its own 95% interval. {BAYES_FACTOR}"
    if len(view.models) > MOST_MODELS:
        caption = f"These are the pairs among the first {MOST_MODELS} models; the CSV file has all. {caption}"
    rows = list(_rows(view, min(len(view.models), MOST_MODELS)))
    table = Table(key, TITLE, header, rows, caption, partial(_rows, view, len(view.models)))
    return Page(key, TITLE, [Section("", [table])], in_menu=False)


def _rows(view: View, models: int) -> Iterator[list[str]]:
    # Fetched once, since an interval reads down a column and the matrix may be stored in pieces.
    pairs = view.data["pairs"]
    view = replace(view, data=view.data | {"pairs": pairs | {"lower": list(islice(pairs["lower"], models))}})
    for first, second in combinations(range(models), 2):
        factor, difference = view.pair(first, second)
        yield [view.labels[first], view.labels[second], difference, bayes_factor(factor)]
