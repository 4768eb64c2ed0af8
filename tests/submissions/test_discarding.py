"""Files that nothing needs leave the storage, and no others do."""

from datetime import timedelta

import pytest
from django.core.files.storage import default_storage
from django.utils import timezone

from challenge import storage
from challenge.bundle.reading import read_zip
from challenge.models import Challenge
from riskboard.admin.display import address
from riskboard.bundles.importing import import_bundle
from scoring.errors import InputError
from submissions import discarding, jobs, rescoring
from submissions.models import Job
from tests import bundles, site
from tests.pages import browse


@pytest.fixture(autouse=True)
def own_storage(settings, tmp_path):
    folder = {"BACKEND": "challenge.storage.SyncedFolder", "OPTIONS": {"location": tmp_path / "files"}}
    settings.STORAGES = settings.STORAGES | {"default": folder}


@pytest.fixture
def later(monkeypatch, tmp_path):
    """Do the chore as if the waiting time were over, and return the hashes of all that is stored."""

    def stored():
        monkeypatch.setattr(discarding, "KEPT_FOR", timedelta(seconds=-1))
        discarding.purge()
        return {path.name for path in (tmp_path / "files").rglob("*") if path.is_file()}

    return stored


def test_a_deleted_draft_takes_its_files_but_not_those_that_another_challenge_shares(
    cast, later, monkeypatch
):
    shared = later()
    draft = import_bundle(
        read_zip(bundles.zipped(bundles.bundle_files("binary", "draft", "draft = true", 200)), "b.zip"),
        cast.organiser,
    )
    draft.files.create(name="shared.csv", file_hash=cast.open.validation.outcomes_hash, size=1)
    site.work()
    assert len(later() - shared) > 6
    with monkeypatch.context() as crashing:
        crashing.setattr(storage, "set_aside", lambda _: 1 / 0)
        with monkeypatch.context() as locked:
            locked.setattr(discarding, "named", None)  # Uploads would wait while it reads every table.
            browse(cast.organiser).post(address(draft, "delete"))
        site.work()
    site.work()
    assert not Challenge.objects.filter(slug="draft").exists()
    assert later() == shared
    assert all(default_storage.exists(storage.name_of(each)) for each in shared)


def test_a_refused_bundle_leaves_no_outcomes_behind(db, sent_tasks, later):
    files = bundles.edited(
        bundles.bundle_files(bootstraps=200), "opens =", "closes = 2019-01-01T00:00:00Z\nopens ="
    )
    with pytest.raises(InputError, match="cannot close before it opens"):
        import_bundle(read_zip(bundles.zipped(files), "b.zip"), None)
    assert later() == set()


def test_a_refused_correction_goes_and_a_queued_one_stays(cast, later):
    before, outcomes = later(), site.outcomes_file("open")
    with pytest.raises(InputError, match="cannot add patients"):
        rescoring.request(cast.open.validation, None, (outcomes + b"NEWCOMER,100,1\n", "more.csv"))
    rescoring.request(cast.open.validation, None, (outcomes + b"\n", "same.csv"))
    discarding.discard({storage.digest(outcomes + b"\n")})
    assert later() == before | {storage.digest(outcomes + b"\n")}


def test_bytes_that_were_being_stored_for_a_new_row_are_never_lost(cast, later):
    file_hash = storage.store(b"the same bytes")
    discarding.discard({file_hash})
    discarding.purge()
    cast.challenge.files.create(name="new.txt", file_hash=file_hash, size=14)
    assert storage.load(file_hash) == b"the same bytes"
    assert file_hash in later()
    assert default_storage.exists(storage.name_of(file_hash))
    assert storage.set_aside_before(timezone.now()) == []


def test_nothing_goes_while_a_job_may_have_stored_it(cast, later):
    job = jobs.start("preview", cast.challenge, "Preview", None)
    Job.objects.update(status="running")
    discarding.discard({file_hash := storage.store(b"a report")})
    assert file_hash in later()
    job.delete()
    assert file_hash not in later()
