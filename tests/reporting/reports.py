"""Small challenges for the report's tests, and ways to look into a report."""

import json
from functools import cache
from html import unescape

import numpy as np

from benchmarks.report_inputs import patient_ids, simulated_inputs, simulated_set, table
from reporting.blocks import Figure
from reporting.export import figure_json, spec_as_svg
from reporting.html import Urls
from reporting.inputs import Entry, Excluded, ReportInputs, ValidationSet
from reporting.report import Report
from reporting.results import build_results
from reporting.results_file import results_json
from scoring.settings import Settings

QUICK = {"bootstraps": 200, "permutations": 100}
URLS = Urls(page=lambda key: f"/results/{key}/", file=lambda name: f"/files/{name}")
KINDS = ("survival", "binary", "categories")


@cache
def full_inputs(kind):
    """Every optional part: cohorts, years, a late entry, further validation and an exclusion."""
    inputs = simulated_inputs(kind, 5, 400, cohorts=3, years=2, **QUICK)
    entries = list(inputs.validation.entries)
    entries[1] = entries[1].model_copy(update={"kind": "late"})
    entries[0] = entries[0].model_copy(
        update={"write_up": "# Ours\nA *Cox* model.", "code_url": "https://example.org/code"}
    )
    further = simulated_set(kind, 2, 266, months="6:24", **QUICK).model_copy(update={"name": "Fifth trial"})
    return inputs.model_copy(
        update={
            "validation": inputs.validation.model_copy(update={"entries": tuple(entries)}),
            "further": (further,),
            "excluded": (Excluded(name="Team X", reason="It broke the rules."),),
        }
    )


@cache
def full_results(kind):
    return json.loads(results_json(build_results(full_inputs(kind))))


def inputs_from(outcomes, scores, *, reference=None, **settings):
    ids = patient_ids(len(next(iter(outcomes.values()))))
    entries = [
        Entry(
            name=name,
            file=table(f"{name}.csv", {"id": ids, "score": score}),
            kind="reference" if name == reference else "team",
        )
        for name, score in scores.items()
    ]
    chosen = Settings(type="survival" if "time" in outcomes else "binary", **(QUICK | settings))
    validation = ValidationSet(
        settings=chosen, outcomes=table("outcomes.csv", {"id": ids} | outcomes), entries=entries
    )
    return ReportInputs(title="A challenge", validation=validation)


def survival_outcomes(patients=120):
    """Outcomes, and the true risk behind them."""
    random = np.random.default_rng(3)
    risk = random.normal(size=patients)
    death, leaving = random.exponential(600 * np.exp(-risk)), random.uniform(300, 1500, patients)
    return {"time": np.ceil(np.minimum(death, leaving)), "event": (death < leaving).astype(int)}, risk


def text_of(results, *keys):
    report = Report(results)
    pages = map(report.page, keys) if keys else report.pages()
    return unescape("\n".join(report.html(page, URLS) for page in pages))


def figure_svg(figure):
    return spec_as_svg(figure_json(figure))


def figures_of(report):
    return [block for page in report.pages() for block in page.exhibits() if isinstance(block, Figure)]


def walk(value, key=""):
    """Every (key, value) in JSON data, at any depth."""
    yield key, value
    if isinstance(value, dict):
        for inner, item in value.items():
            yield from walk(item, inner)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from walk(item, key)
