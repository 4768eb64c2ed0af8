"""The pages that sum up a validation set: its ranking, its leader and the list of its models."""

from reporting.blocks import Block, Link, Paragraph, Section, Table
from reporting.pages.model import performance, with_reference
from reporting.pages.ranking import ranking_sections
from reporting.pages.strata import strata_sections
from reporting.pages.view import View


def final_sections(view: View) -> list[Section]:
    excluded = [[entry["name"], entry["reason"]] for entry in view.data["excluded"]]
    table = Table("excluded", "Entries left out of the ranking", ["Entry", "Reason"], excluded)
    return [*ranking_sections(view), Section("Excluded entries", [table] if excluded else [])]


def further_sections(view: View) -> list[Section]:
    return [*ranking_sections(view), Section("Performance", _leader(view)), *strata_sections(view)]


def models_sections(view: View) -> list[Section]:
    rows: list[list[str | Link]] = [
        [
            view.link(model),
            model["kind"],
            *("yes" if model[key] else "no" for key in ("write_up", "code_url")),
        ]
        for model in view.models
    ]
    table = Table(
        "models", "Models, in the order of the ranking", ["Model", "Kind", "Write-up", "Code"], rows
    )
    return [Section("", _leader(view)), Section("Every model", [table])]


def _leader(view: View) -> list[Block]:
    models = with_reference(view, view.leader)
    opening = f"The leader, {view.leader['name']}" + (", beside the reference model." if models[1:] else ".")
    return [Paragraph(opening), *performance(view, f"{view.prefix}leader", models)]
