import errno
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.db import InternalError, OperationalError, connection
from django.utils import timezone

from challenge import storage
from challenge.models import Team
from leaderboard import standings
from riskboard.broker import app
from riskboard.processes import worker
from submissions import basis, failures, gate, leases, marking, outbox, rescoring, tasks
from submissions.models import Job, Score, Submission
from submissions.quota import quota_of
from tests import site


def make_overdue():
    Submission.objects.update(due_at=timezone.now())


def test_a_task_that_arrives_twice_scores_once(cast):
    entry = site.send(cast.owner, cast.challenge)
    tasks.score_submission(str(entry.pk))
    tasks.score_submission(str(entry.pk))
    score = Score.objects.get()
    assert score.basis == marking.basis_of(cast.open.validation)
    assert score.file_hash == entry.file_hash


def test_an_entry_whose_message_is_lost_becomes_overdue(cast, sent_tasks, django_capture_on_commit_callbacks):
    with django_capture_on_commit_callbacks(execute=True):
        entry = site.send(cast.owner, cast.challenge)
    assert sent_tasks == [str(entry.pk)]
    Submission.objects.update(due_at=timezone.now() + timedelta(hours=1))
    assert leases.overdue(Submission, 10) == []
    make_overdue()
    assert leases.overdue(Submission, 10) == [entry.pk]


def test_a_frozen_broker_holds_up_no_sender_and_costs_one_time_out(monkeypatch):
    tried, thawed = [], threading.Event()

    def hang(name, args, **_):
        tried.append(args[0])
        thawed.wait(60)
        raise TimeoutError

    monkeypatch.setattr(app, "send_task", hang)
    monkeypatch.setattr(outbox, "REST_SECONDS", 600)
    box, keys = outbox.Outbox(), [uuid.uuid4() for _ in range(20)]
    for key in keys:
        box.post("scoring", key)
    thawed.set()
    box._sender.shutdown()
    assert tried == [str(keys[0])]


def test_a_sweep_takes_back_only_expired_leases(cast):
    entry = site.send(cast.owner, cast.challenge)
    later = timezone.now() + timedelta(hours=1)
    Submission.objects.update(status="running", lease=uuid.uuid4(), attempts=1, due_at=later)
    leases.sweep()
    assert Submission.objects.get().status == "running"
    make_overdue()
    leases.sweep()
    assert leases.overdue(Submission, 10) == [entry.pk]


def test_a_worker_sweeps_only_once_its_own_heartbeat_is_steady(db, monkeypatch):
    swept, heart = [], worker.Heart("one", "scoring")
    monkeypatch.setattr(leases, "sweep", lambda: swept.append(second))
    for second in (0, 2, 4, 6, 40, 42, 44):
        monkeypatch.setattr(worker, "time", SimpleNamespace(monotonic=lambda now=second: now))
        heart.beat()
    assert swept == [4, 6, 44]


@pytest.mark.parametrize(
    "trouble",
    [
        OperationalError("gone"),
        InternalError("could not extend file"),
        OSError(errno.ENOSPC, "No space left"),
    ],
)
def test_an_outage_uses_no_attempts(cast, trouble):
    entry = site.send(cast.owner, cast.challenge)

    def meet_trouble(work):
        raise trouble

    for _ in range(2 * leases.MAX_ATTEMPTS):
        with pytest.raises(type(trouble)):
            leases.perform(Submission, entry.pk, meet_trouble)
    entry.refresh_from_db()
    assert (entry.status, entry.attempts) == ("queued", 0)
    assert entry.error.startswith("Waiting for the database or the storage.")
    site.work()
    assert Submission.objects.get().status == "done"


@pytest.mark.parametrize("error", [FileNotFoundError, storage.DamagedFileError])
def test_a_lost_file_is_no_outage(cast, monkeypatch, error):
    site.send(cast.owner, cast.challenge)

    def load(file_hash):
        raise error

    monkeypatch.setattr(storage, "load", load)
    for _ in range(leases.MAX_ATTEMPTS):
        site.work()
    assert Submission.objects.get().status == "failed"


def test_an_entry_that_may_have_killed_workers_runs_alone(transactional_db, cast):
    suspect, *others = [site.send(cast.owner, cast.challenge, seed=seed) for seed in range(4)]
    Submission.objects.filter(pk=suspect.pk).update(attempts=leases.ALONE_AFTER_ATTEMPTS)
    inside, company = set(), {}

    def act(work):
        inside.add(work.pk)
        time.sleep(0.2)
        company[work.pk] = inside - {work.pk}
        inside.remove(work.pk)

    def perform(entry):
        leases.perform(Submission, entry.pk, act)
        connection.close()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(perform, [others[0], suspect, *others[1:]]))
    assert len(company) == 4
    assert company[suspect.pk] == set()
    assert not any(suspect.pk in seen for seen in company.values())


def test_an_upgraded_scorer_re_scores_by_itself_and_no_board_mixes_versions(cast, monkeypatch):
    site.send(cast.owner, cast.challenge, skill=0.3)
    site.work()
    rescoring.request_outdated()
    assert not Job.objects.exists()
    before = standings.public_rows(cast.open)

    for module in (basis, rescoring):
        monkeypatch.setattr(module, "SCORER_VERSION", "1000")
    better = site.send(cast.owner, cast.challenge, skill=0.95)
    site.send(cast.rival, cast.challenge)
    site.work()
    assert Submission.objects.get(pk=better.pk).stood is None
    assert standings.public_rows(cast.open) == before

    rescoring.request_outdated()
    rescoring.request_outdated()
    site.work()
    assert Job.objects.get().status == "done"
    assert set(Submission.objects.values_list("score__scorer_version", "stood")) == {("1000", True)}
    assert [row["team"] for row in standings.public_rows(cast.open)] == ["Owls", "Rooks"]

    for module in (basis, rescoring):
        monkeypatch.setattr(module, "SCORER_VERSION", "999")
    rescoring.request_outdated()
    assert Job.objects.count() == 1, "A worker that is not yet upgraded must not undo it."


def test_a_heartbeat_keeps_a_slow_job(cast):
    entry = site.send(cast.owner, cast.challenge)

    def slow(work):
        make_overdue()
        leases.renew()
        leases.sweep()
        marking.mark(work)

    leases.perform(Submission, entry.pk, slow)
    assert Submission.objects.get().status == "done"


def test_a_worker_that_lost_its_lease_saves_nothing(cast):
    entry = site.send(cast.owner, cast.challenge)

    def overtaken(work):
        make_overdue()
        leases.sweep()
        tasks.score_submission(str(work.pk))
        marking.mark(work)

    leases.perform(Submission, entry.pk, overtaken)
    assert Score.objects.count() == 1


@pytest.fixture
def failed(cast, settings, django_capture_on_commit_callbacks):
    settings.HAS_MAIL_SERVER = True
    entry = site.send(cast.owner, cast.challenge, skill=0.95)

    def crash(work):
        raise RuntimeError(work.validation.outcomes().time)

    with django_capture_on_commit_callbacks(execute=True):
        for _ in range(leases.MAX_ATTEMPTS):
            leases.perform(Submission, entry.pk, crash)
    return Submission.objects.get(pk=entry.pk)


def test_a_task_that_keeps_crashing_fails_visibly_and_costs_nothing(cast, failed, mailoutbox, caplog):
    assert gate.feedback(failed) == gate.Feedback("failed", gate.FAILED)
    assert failed.error.startswith("RuntimeError: [")
    assert quota_of(Team.objects.get(name="Owls"), cast.open, timezone.now()).left_today == 5
    assert sorted(mail.to[0].split("@")[0] for mail in mailoutbox) == ["organiser", "owner", "teammate"]
    told = [mail.body for mail in mailoutbox] + [
        record.getMessage() for record in caplog.get_records("setup")
    ]
    assert not any(failed.error[14:40] in text for text in told)


def test_the_ladder_passes_a_failed_entry_and_a_retry_goes_last(cast, failed):
    later = site.send(cast.owner, cast.challenge, skill=0.3)
    site.work()
    failures.retry(failed, cast.organiser)
    site.work()
    assert list(Submission.objects.order_by("rung").values_list("pk", "number", "stood")) == [
        (later.pk, 2, True),
        (failed.pk, 1, True),
    ]
