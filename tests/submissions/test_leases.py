import uuid

import pytest
from django.utils import timezone

from challenge.models import Team
from riskboard.broker import app
from submissions import failures, gate, leases, marking, tasks
from submissions.models import Score, Submission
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


def test_an_upload_survives_a_dead_broker(cast, monkeypatch, sent_tasks, django_capture_on_commit_callbacks):
    with monkeypatch.context() as patch, django_capture_on_commit_callbacks(execute=True):
        patch.setattr(app, "send_task", lambda *_, **__: 1 / 0)
        entry = site.send(cast.owner, cast.challenge)
    leases.sweep()
    assert sent_tasks == []
    make_overdue()
    leases.sweep()
    assert sent_tasks == [str(entry.pk)]


def test_a_sweep_takes_back_only_expired_leases(cast, sent_tasks):
    entry = site.send(cast.owner, cast.challenge)
    Submission.objects.update(status="running", lease=uuid.uuid4(), attempts=1)
    leases.sweep()
    assert Submission.objects.get().status == "running"
    make_overdue()
    leases.sweep()
    assert (Submission.objects.get().status, sent_tasks) == ("queued", [str(entry.pk)])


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
