import io
import json
import zipfile
from functools import cache

import pytest
from click.testing import CliRunner

from reporting.archive import make_archive, verify_archive
from reporting.public import public_form
from reporting.results import build_results
from reporting.results_file import results_json
from riskboard.cli import main
from scoring.errors import InputError
from tests.reporting.reports import KINDS, full_inputs, full_results, inputs_from, survival_outcomes


def archive_of(inputs, results):
    return make_archive(inputs, results_json(results), results_json(public_form(results)))


@cache
def members(kind="survival"):
    with zipfile.ZipFile(io.BytesIO(archive_of(full_inputs(kind), full_results(kind)))) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def packed(contents):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
    return data


def verify(contents, tmp_path):
    (tmp_path / "archive.zip").write_bytes(packed(contents).getvalue())
    return CliRunner().invoke(main, ["verify", str(tmp_path / "archive.zip")])


@pytest.mark.parametrize("kind", KINDS)
def test_an_untouched_archive_passes(kind, tmp_path):
    run = verify(members(kind), tmp_path)
    assert run.exit_code == 0, run.output
    assert "values agree with the inputs" in run.stdout


@pytest.mark.parametrize("member", ["results.json", "public-results.json"])
def test_one_changed_result_fails(member, tmp_path):
    results = json.loads(members()[member])
    results["models"][1]["score"] += 1e-6
    run = verify(members() | {member: json.dumps(results)}, tmp_path)
    assert run.exit_code == 1
    assert run.stdout.startswith(f"{member}: models > {results['models'][1]['name']} > score is ")
    assert "Different: 1 of " in run.stdout


def test_one_changed_prediction_fails():
    name = "inputs/0004-Team-3.csv"
    header, first, *rest = members()[name].split(b"\n")
    changed = b"\n".join([header, first.split(b",")[0] + b",99", *rest])
    differences = "\n".join(verify_archive(packed(members() | {name: changed})).differences)
    assert "models > Team 3 > score is" in differences
    assert "sha256 is" in differences


def test_a_removed_result_fails():
    results = json.loads(members()["results.json"])
    del results["clusters"]["logrank_p"]
    found = verify_archive(packed(members() | {"results.json": json.dumps(results)}))
    assert [text.split(", but")[0] for text in found.differences] == [
        "results.json: clusters > logrank_p is absent"
    ]


def without_median(format_, **changes):
    """Both forms as if in this format, and without a value that format 2 brought."""
    forms = {name: json.loads(members()[name]) for name in ("results.json", "public-results.json")}
    for results in forms.values():
        del results["median_agreement"]
    return members() | {
        name: json.dumps(results | {"format": format_} | changes) for name, results in forms.items()
    }


def test_a_value_newer_than_the_archive_is_named_but_passes(tmp_path):
    run = verify(without_median(1), tmp_path)
    assert run.exit_code == 0
    assert run.stdout.startswith("results.json: median_agreement is newer than the archive")


@pytest.mark.parametrize(
    ("format_", "changes", "message"),
    [
        (2, {}, "median_agreement is absent, but"),
        (1, {"median_agreement": 2.0}, "median_agreement is 2.0, but"),
        (1, {"variables": {}}, "variables > teams is absent, but"),
    ],
)
def test_age_excuses_nothing_else(format_, changes, message, tmp_path):
    run = verify(without_median(format_, **changes), tmp_path)
    assert run.exit_code == 1
    assert message in run.stdout


def test_inputs_are_kept_as_sent_under_safe_names():
    outcomes, risk = survival_outcomes()
    inputs = inputs_from(outcomes, {"../../=é <b>": risk})
    with zipfile.ZipFile(io.BytesIO(archive_of(inputs, build_results(inputs)))) as archive:
        assert archive.read("inputs/0002--b-.csv") == inputs.validation.entries[0].file.data


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"manifest.json": None}, "lacks manifest.json"),
        ({"inputs/0001-outcomes.csv": None}, "lacks inputs/0001-outcomes.csv"),
        ({"manifest.json": b"{"}, "manifest.json is not readable JSON"),
        ({"manifest.json": b"[" * 100_000}, "not a readable report archive"),
        ({"manifest.json": b"{}"}, "title: Field required"),
        ({"results.json": b'{"format": 9, "form": "public"}'}, "format 9"),
    ],
)
def test_a_bad_archive_is_bad_input(change, message, tmp_path):
    run = verify({name: content for name, content in (members() | change).items() if content}, tmp_path)
    assert run.exit_code == 2
    assert message in run.stderr


def test_another_file_is_refused():
    with pytest.raises(InputError, match="not a readable report archive"):
        verify_archive(io.BytesIO(b"id,score"))


@pytest.mark.parametrize(
    ("limit", "message"),
    [("MAX_UNPACKED", "may hold"), ("MAX_MEMBERS", "may hold"), ("MAX_JSON", "manifest.json is over")],
)
def test_size_limits(limit, message, monkeypatch):
    monkeypatch.setattr(f"reporting.archive.{limit}", 3)
    with pytest.raises(InputError, match=message):
        verify_archive(packed(members()))
