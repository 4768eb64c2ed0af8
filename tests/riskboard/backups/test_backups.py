"""Backups, through the commands. Each site is a process of its own, with its own database."""

import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from zipfile import ZipFile

import pytest

from tests import hosted
from tests.live import LiveSite, wait_for, write_bundle

pytestmark = pytest.mark.live
MANIFEST = "riskboard-backup.json"
PUBLISHED = """
import pathlib, tempfile
from riskboard.startup import open_site
open_site()
from challenge import storage
from challenge.models import SetUp, ValidationSet
from django.conf import settings
from submissions.models import Job
from tests import published
trial = published.ready(pathlib.Path(tempfile.mkdtemp(dir=settings.DATA_FOLDER)))
published.publish(trial)
ValidationSet.objects.update(seed=2**63 - 1)
answers = {"note": "Zoë\\n\\u2028", "big": 2**63 - 1, "x": 0.1}
draft = SetUp.objects.create(owner=trial.organiser, answers=answers)
draft.uploads.create(purpose="patients", name="all.bin", data=bytes(range(256)))
Job.objects.create(challenge=trial.challenge, status="failed", arguments={"1": {"x": storage.store(b"fix")}})
"""
EVERY_ROW = """
import json
from django.apps import apps
models = apps.get_models(include_auto_created=True)
rows = {model._meta.label: list(model._base_manager.order_by("pk").values()) for model in models}
as_text = lambda value: bytes(value).hex() if isinstance(value, bytes | memoryview) else str(value)
print(json.dumps(rows, default=as_text))
"""


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A published challenge, a set-up under way, and a file that only a job's arguments name."""
    site = LiveSite(tmp_path_factory.mktemp("original"))
    hosted.python(site, PUBLISHED)
    site.backup = site.folder / "site.zip"
    site.run("backup", site.backup)
    return site


def files_of(site):
    return {path.name: path.read_bytes() for path in (site.folder / "data/files").glob("*/*")}


def rows_of(site):
    return json.loads(hosted.python(site, EVERY_ROW))


def altered(source, target, change):
    with ZipFile(source) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(entries[MANIFEST])
    change(manifest, entries)
    with ZipFile(target, "w") as archive:
        for name, data in {**entries, MANIFEST: json.dumps(manifest)}.items():
            archive.writestr(name, data)
    return target


def test_a_restored_site_is_the_same_and_is_never_overwritten(original, live_site):
    assert original.backup.stat().st_mode & 0o777 == 0o600
    hosted.python(live_site, "from riskboard.startup import open_site; open_site()")  # Started, but empty.
    assert "Restored the site as of" in live_site.run("restore", original.backup).stdout
    again = live_site.run("restore", original.backup, check=False)
    assert (again.returncode, "a restore never overwrites" in again.stderr) == (2, True)
    assert rows_of(live_site) == rows_of(original)
    assert files_of(live_site) == files_of(original)
    assert b"fix" in files_of(live_site).values()


@pytest.mark.servers
def test_every_value_survives_postgresql_and_s3_and_back(original, live_site, postgres, s3, tmp_path):
    away = LiveSite(tmp_path / "away", **postgres.environment, **s3.environment)
    hosted.python(away, "from riskboard.startup import open_site; open_site()")
    broken = away.run("restore", altered(original.backup, tmp_path / "bad.zip", lose_users), check=False)
    assert (broken.returncode, "Nothing was restored" in broken.stderr, s3.keys()) == (2, True, [])
    away.run("restore", original.backup)
    assert rows_of(away) == rows_of(original)
    away.run("backup", tmp_path / "away.zip")
    live_site.run("restore", tmp_path / "away.zip")
    assert rows_of(live_site) == rows_of(original)
    assert files_of(live_site) == files_of(original)


def lose_users(manifest, entries):
    entries["tables/auth.user.jsonl"], manifest["tables"]["auth.user"]["rows"] = b"", 0


FAULTS = {
    "a newer format": (lambda m, e: m.update(format=2), "from a newer release"),
    "a newer migration": (
        lambda m, e: m["migrations"].append(["challenge", "9999_x"]),
        "from a newer release",
    ),
    "a changed file": (lambda m, e: e.update({f"files/{m['files'][-1]}": b"other"}), "is damaged"),
    "a lost file": (lambda m, e: e.pop(f"files/{m['files'][0]}"), "is damaged"),
    "lost rows": (lambda m, e: e.update({"tables/submissions.score.jsonl": b""}), "is damaged"),
    "rows that do not fit": (lose_users, "The database refused a row"),
}


@pytest.mark.parametrize(("change", "message"), FAULTS.values(), ids=FAULTS)
def test_a_faulty_backup_restores_nothing(original, live_site, tmp_path, change, message):
    done = live_site.run("restore", altered(original.backup, tmp_path / "bad.zip", change), check=False)
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr
    assert files_of(live_site) == {}
    assert (
        hosted.python(
            live_site, "from django.db import connection as c; print(c.introspection.table_names())"
        )
        == "[]"
    )


INTERRUPTED = """
import os, pathlib
from riskboard import home
from riskboard.backups.restoring import restore
def die(*_):
    os._exit(0)
def progress(stage, share):
    if moment == "files" and stage == "Storing the files" and share > 0.8:
        die()
home.replace_secret_key = die
restore(pathlib.Path(backup), progress)
raise SystemExit("It was not interrupted.")
"""


@pytest.mark.parametrize("moment", ["files", "key"])
def test_an_interrupted_restore_shows_nothing_and_can_be_run_again(original, live_site, moment):
    hosted.python(live_site, "from riskboard.startup import open_site; open_site()")
    empty = rows_of(live_site)
    hosted.python(live_site, f"backup, moment = {str(original.backup)!r}, {moment!r}\n{INTERRUPTED}")
    assert rows_of(live_site) == empty  # A file is served only through a row that names it.
    next((live_site.folder / "data/files").glob("*/*")).write_bytes(b"torn by a power cut")
    live_site.run("restore", original.backup)
    assert (rows_of(live_site), files_of(live_site)) == (rows_of(original), files_of(original))
    keys = {(site.folder / "data/secret-key").read_text() for site in (original, live_site)}
    assert len(keys) == 1
    assert {path.stat().st_mode & 0o777 for path in (live_site.folder / "data/files").glob("*/*")} == {0o600}


def test_a_backup_that_was_cut_short_is_refused(original, live_site, tmp_path):
    (tmp_path / "half.zip").write_bytes(original.backup.read_bytes()[:20_000])
    assert "is damaged" in live_site.run("restore", tmp_path / "half.zip", check=False).stderr


def test_a_backup_replaces_only_a_backup_and_needs_a_site(live_site, tmp_path):
    (tmp_path / "notes").write_text("mine")
    assert "is not a riskboard backup" in live_site.run("backup", tmp_path / "notes", check=False).stderr
    assert "There is no site" in live_site.run("backup", tmp_path / "new.zip", check=False).stderr
    assert {path.name for path in tmp_path.iterdir()} == {"notes", "site"}


def test_a_lost_file_is_reported_and_the_rest_is_kept(original, live_site, tmp_path):
    shutil.copytree(original.folder / "data", live_site.folder / "data")
    lost = rows_of(original)["submissions.Submission"][0]["file_hash"]
    (live_site.folder / "data/files" / lost[:2] / lost).unlink()
    done = live_site.run("backup", shutil.copy(original.backup, tmp_path), check=False)
    assert (done.returncode, lost in done.stderr) == (1, True)
    with ZipFile(tmp_path / "site.zip") as archive:
        assert set(json.loads(archive.read(MANIFEST))["files"]) == set(files_of(original)) - {lost}


EARLIER = """
from django.core.management import call_command
call_command("migrate", "auth", "0011", verbosity=0)
call_command("migrate", "submissions", "0001", verbosity=0)
from django.contrib.auth.models import User
User.objects.create_user("veteran")
"""


@pytest.mark.parametrize("database", ["sqlite", pytest.param("postgres", marks=pytest.mark.servers)])
def test_a_backup_from_earlier_tables_is_migrated_forward(live_site, tmp_path, request, database):
    if database == "postgres":
        live_site.environment |= request.getfixturevalue("postgres").environment
    earlier = LiveSite(tmp_path / "earlier")
    hosted.python(earlier, EARLIER)
    earlier.run("backup", tmp_path / "old.zip")
    live_site.run("restore", tmp_path / "old.zip")
    rows = rows_of(live_site)
    assert ([user["username"] for user in rows["auth.User"]], rows["riskboard.Token"]) == (["veteran"], [])
    assert "add_token" in {permission["codename"] for permission in rows["auth.Permission"]}


@pytest.mark.servers
@pytest.mark.parametrize("direction", ["to servers", "from servers"])
def test_a_site_moves_while_uploads_go_on(live_site, tmp_path, postgres, redis, s3, direction):
    old, new = live_site, LiveSite(tmp_path / "new")
    (new if direction == "to servers" else old).environment |= (
        postgres.environment | redis.environment | s3.environment
    )
    old.serve()
    old.run("challenge", "import", write_bundle(old.folder / "bundle", quota=5000))
    old.run("user", "add", "ada", "--password-stdin", stdin="a long test password")
    steady, busy = old.add_member("bo", "Owls"), old.add_member("cy", "Rooks")
    accepted, enough = [], threading.Event()

    def keep_uploading():
        with old.client(busy) as api:
            while not enough.wait(0.05):
                accepted.append(hosted.upload(api, len(accepted) + 1).raise_for_status().json()["id"])

    with old.client(steady) as api, old.client() as visitor, ThreadPoolExecutor() as pool:
        entry = hosted.scored(api, hosted.upload(api).json()["id"])
        assert hosted.log_in(visitor, "ada", "a long test password").status_code == 302
        uploads = pool.submit(keep_uploading)
        try:
            wait_for(lambda: len(accepted) >= 3 or uploads.done())
            before = list(accepted)
            old.run("backup", tmp_path / "site.zip")
        finally:
            enough.set()
        uploads.result()
        assert len(accepted) > len(before)
    with old.client(busy) as api:
        scores = {key: hosted.scored(api, key)["score"] for key in accepted}
    old.stop()

    with new:
        new.run("restore", tmp_path / "site.zip")
        kept = {row["id"] for row in rows_of(new)["submissions.Submission"]} & set(accepted)
        assert set(before) <= kept == set(accepted[: len(kept)])
        new.serve()
        with new.client(busy) as api:
            assert all(hosted.scored(api, key)["score"] == scores[key] for key in kept)
        with new.client(steady) as api:
            assert hosted.scored(api, entry["id"])["score"] == entry["score"]
            board = {row["team"]: row["score"] for row in api.get(hosted.BOARD).json()["rows"]}
            assert board["Owls"] == entry["score"]
        with new.client(new.add_member("di", "Wrens")) as api:  # New rows, so the sequences must be right.
            assert hosted.scored(api, hosted.upload(api).json()["id"])["score"] == entry["score"]
        with new.client() as returning, new.client() as fresh:
            returning.cookies = visitor.cookies
            assert returning.get("/accounts/").status_code == 200
            assert hosted.log_in(fresh, "ada", "a long test password").status_code == 302
