"""Results that are read in pieces give the same report as when they are read whole."""

import io
import zipfile
from collections.abc import Mapping, Sequence

import pytest

from reporting.blocks import Table
from reporting.export import figure_json, table_csv
from reporting.pieces import OUTLINE, in_pieces, open_pieces
from reporting.public import public_form
from reporting.report import Report
from reporting.results import build_results
from tests.reporting.reports import KINDS, URLS, full_results, inputs_from, survival_outcomes


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr("reporting.pieces.PIECE_BYTES", 60)


def reopened(results):
    return open_pieces(io.BytesIO(in_pieces(results)))


def plain(value):
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, Sequence) and not isinstance(value, str):
        return [plain(value[at]) for at in range(len(value))]
    return value


def everything_in(report):
    for page in [*report.pages(), report.page("compare-4-1")]:
        yield report.html(page, URLS)
        for block in page.exhibits():
            yield table_csv(block) if isinstance(block, Table) else figure_json(block)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("form", [dict, public_form])
def test_every_value_page_figure_and_table_is_the_same(kind, form):
    results = form(full_results(kind))
    assert plain(reopened(results)) == results
    assert list(everything_in(Report(reopened(results)))) == list(everything_in(Report(results)))


def test_results_without_pairs_or_a_heat_map():
    outcomes, risk = survival_outcomes(9)
    results = public_form(build_results(inputs_from(outcomes, {"only": risk}, months="6:7", bootstraps=0)))
    assert (results["pairs"], results["heat_map"]["percentiles"]) == (None, [])
    assert plain(reopened(results)) == results


@pytest.mark.parametrize("key", ["ranking", "model-3", "compare-3-4"])
def test_a_page_reads_no_curve_or_pair_of_models_that_it_does_not_show(key, monkeypatch):
    packed, seen, read = in_pieces(full_results("survival")), set(), zipfile.ZipFile.read
    monkeypatch.setattr(zipfile.ZipFile, "read", lambda self, name: seen.add(name) or read(self, name))
    report = Report(open_pieces(io.BytesIO(packed)))
    report.html(report.page(key), URLS)
    sizes = {each.filename: each.file_size for each in zipfile.ZipFile(io.BytesIO(packed)).infolist()}
    del sizes[OUTLINE]
    assert sum(sizes.get(name, 0) for name in seen) < sum(sizes.values()) / 3
