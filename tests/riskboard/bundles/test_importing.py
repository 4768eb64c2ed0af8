import re
from datetime import UTC, datetime

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from challenge import storage
from challenge.bundle.reading import read_zip
from challenge.models import Challenge
from leaderboard import standings
from riskboard import waiting
from riskboard.bundles.exporting import bundle_of, export_bundle
from riskboard.bundles.importing import import_bundle
from scoring.errors import InputError
from submissions.models import Submission
from tests import site
from tests.bundles import blurred, bundle_files, edited, features_with, zipped

pytestmark = pytest.mark.usefixtures("db", "sent_tasks")
FILES = bundle_files(bootstraps=200)
MINIMAL = b"""format = 1
slug = "mcrpc"
title = "Overall survival in mCRPC"
type = "survival"
description = "description.md"
terms = "terms.md"
files = ["training.csv", "open-features.csv", "final-features.csv"]
columns = { id = "RPT", time = "LKADT_P", event = "DEATH" }
scoring = { months = "6:30" }

[[validation]]
name = "open"
outcomes = "hidden/open.csv"
reference = "reference/open.csv"

[[phase]]
slug = "open"
kind = "leaderboard"
validation = "open"
opens = 2027-01-01T00:00:00Z
closes = 2027-03-01T23:59:59-08:00
per_day = 5
total = 15
feedback = "ladder"
"""


def load(files):
    return import_bundle(read_zip(zipped(files), "bundle.zip"), None)


def test_the_minimal_bundle():
    files = {p: d.replace(b"id,", b"RPT,").replace(b"time,event", b"LKADT_P,DEATH") for p, d in FILES.items()}
    challenge = load(files | {"challenge.toml": MINIMAL})
    assert not challenge.is_draft
    assert challenge.variables == ["age", "psa"]
    assert challenge.phases.get().closes == datetime(2027, 3, 2, 7, 59, 59, tzinfo=UTC)
    roles = dict(challenge.files.values_list("name", "role"))
    assert [roles[f] for f in ("training.csv", "open-features.csv", "open-template.csv")] == [
        "training", "features", "template",
    ]  # fmt: skip
    template = storage.load(challenge.files.get(role="template").file_hash)
    assert template.startswith(b"RPT,score\nOPEN-00000,\n")


@pytest.mark.parametrize("kind", ["survival", "binary", "categories"])
def test_the_reference_is_scored_without_a_worker(kind):
    challenge = load(bundle_files(kind, bootstraps=200))
    waiting.score_pending(challenge)
    [row] = standings.public_rows(challenge.phases.get(slug="open"))
    assert row["is_reference"]
    assert 0.55 < row["score"] < 0.85
    assert len({validation.seed for validation in challenge.validation_sets.all()}) == 2


REFUSED = {
    "outcomes in a download": (FILES | {"open-features.csv": FILES["hidden/open.csv"]}, "holds the outcome"),
    "a hidden patient in training": (
        FILES | {"training.csv": FILES["training.csv"].replace(b"TRAIN-00003", b"FINAL-00003")},
        'training.csv: Column "event" holds the outcome',
    ),
    "shared patients": (
        {path: data.replace(b"FINAL-00003", b"OPEN-00003") for path, data in FILES.items()},
        "A sealed set needs patients",
    ),
    "one set for both": (
        edited(FILES, 'validation = "final"', 'validation = "open"'),
        "phase.2 (final): A sealed",
    ),
    "past follow-up": (edited(FILES, "scoring = {", 'scoring = { months = "6:90",'), "open cannot be scored"),
    "few events": (edited(FILES, "scoring = {", 'scoring = { months = "6:42",'), "allow_few_events = true"),
    "reference": (FILES | {"reference/final.csv": b"id,score\nFINAL-00001,1\n"}, "reference/final.csv: "),
    "no phase": (FILES | {"challenge.toml": FILES["challenge.toml"].split(b"[[phase]]")[0]}, "needs a phase"),
}


@pytest.mark.parametrize(("files", "message"), REFUSED.values(), ids=REFUSED)
def test_a_refused_bundle_leaves_nothing(files, message):
    with pytest.raises(InputError, match=re.escape(message)):
        load(files)
    assert not Challenge.objects.exists()
    assert not Submission.objects.exists()


def test_a_question_is_answered_by_the_line_that_the_refusal_gives():
    files = FILES | {"open-features.csv": features_with(blurred)}
    with pytest.raises(InputError, match='Column "extra" follows the follow-up time') as refusal:
        load(files)
    line = refusal.value.problems[-1].split("challenge.toml: ")[1]
    assert len(load(edited(files, "format", f"{line}\nformat")).acknowledged) == 1


def test_late_rows_of_an_event_level_table_are_asked_about():
    files = edited(FILES, '"training.csv"', '{ path = "labs.csv", id = "who", day = "day" }')
    with pytest.raises(InputError, match=r"1 row after day 0 \(up to day 40\)"):
        load(files | {"labs.csv": b"who,day,alp\nOPEN-00001,-3,80\nOPEN-00001,40,90\n"})
    challenge = load(files | {"labs.csv": b"who,day,alp\nOPEN-00001,-3,80\nTRAIN-00001,40,90\n"})
    assert challenge.files.get(name="labs.csv").role == "events"


def with_cohorts(*sets, encoding="utf-8"):
    files = dict(FILES)
    for name in sets:
        head, *rows = FILES[f"hidden/{name}.csv"].decode().splitlines()
        lines = [f"{head},Cohort", *(f"{row},{('Plzeň', 'Brno')[at % 2]}" for at, row in enumerate(rows))]
        files[f"hidden/{name}.csv"] = "\n".join(lines).encode(encoding)
    return files


def test_a_cohort_column_that_is_not_declared_still_explains_the_score():
    assert "It is computed within each cohort" in load(with_cohorts("open", "final")).metric.meaning


def test_a_cohort_column_in_one_set_is_not_asked_of_the_other():
    challenge = load(with_cohorts("open"))
    assert challenge.validation_sets.get(name="final").outcomes().cohort is None


def test_the_import_page_shows_how_it_read_a_code_page(client):
    client.force_login(site.make_user("organiser", is_staff=True))
    bundle = SimpleUploadedFile("b.zip", zipped(with_cohorts("open", encoding="cp1250")))
    page = client.post("/organise/import/", {"bundle": bundle}, follow=True).text
    assert "Read as Western European, it holds &quot;Plzeò&quot;" in page


def test_the_import_says_how_it_read_a_training_table():
    files, notices = FILES | {"training.csv": FILES["training.csv"].replace(b"age", b"\xe2ge")}, []
    import_bundle(read_zip(zipped(files), "bundle.zip"), None, notify=notices.append)
    assert [notice.startswith("training.csv: ") and '"âge"' in notice for notice in notices] == [True]


def test_a_slug_is_used_once():
    load(FILES)
    with pytest.raises(InputError, match="already has a challenge called TRIAL"):
        load(edited(FILES, '"trial"', '"TRIAL"'))


def test_export_and_import_round_trip():
    extra = """summary = "S"\ncredit = "C"\ninvitation_only = true\nneeds_approval = true\nid_key = "key.csv"
page = [{ slug = "faq", title = "Questions", text = "terms.md" }]"""
    own = 'name = "open"\nmonths = "6:24"\nbaselines = { "Age only" = "reference/open.csv" }'
    files = edited(bundle_files(extra=extra, bootstraps=200), 'name = "open"', own) | {"key.csv": b"a,b\n"}
    first = load(files)
    first.terms.create(version=2, text="Newer terms")
    exported = read_zip(export_bundle(first, None), "export.zip")
    assert first.audit_events.first().action == "Viewed hidden data"

    Challenge.objects.update(slug="earlier")
    second = import_bundle(exported, None)
    assert bundle_of(second) == exported
    assert second.current_terms().text == "Newer terms"
    assert (second.pages.get().title, second.credit, second.needs_approval) == ("Questions", "C", True)
    for challenge in (first, second):
        waiting.score_pending(challenge)
    fields = (
        "team__name",
        "validation__name",
        "score__value",
        "score__low",
        "score__seed",
        "score__settings_hash",
    )
    ours, theirs = (
        set(Submission.objects.filter(team__challenge=c).values_list(*fields)) for c in (first, second)
    )
    assert len(ours) == 3
    assert ours == theirs


def test_the_import_page(client):
    organiser = site.make_user("organiser", is_staff=True)
    client.force_login(organiser)
    refused = client.post("/organise/import/", {"bundle": SimpleUploadedFile("b.zip", b"no zip")})
    assert (refused.status_code, "nor a sound zip file" in refused.text) == (422, True)
    done = client.post(
        "/organise/import/", {"bundle": SimpleUploadedFile("b.zip", zipped(FILES))}, follow=True
    )
    assert "The challenge is open" in done.text
    assert organiser.organised.get().slug == "trial"
