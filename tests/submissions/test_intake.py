from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Barrier

import pytest
from django.db import connection
from django.utils import timezone

from challenge import phases, storage
from challenge.errors import ConflictError, NotAllowedError, OverQuotaError
from challenge.models import Phase, Team
from scoring.errors import InputError
from submissions import intake
from submissions.models import Submission
from submissions.quota import quota_of
from tests import site


def left(cast):
    quota = quota_of(Team.objects.get(name="Owls"), cast.open, timezone.now())
    return quota.left_today, quota.left_in_phase


def test_an_accepted_file_is_stored_and_sent_after_the_commit(
    cast, sent_tasks, django_capture_on_commit_callbacks
):
    with django_capture_on_commit_callbacks(execute=True):
        entry = site.send(cast.owner, cast.challenge)
        assert sent_tasks == []
    assert sent_tasks == [str(entry.pk)]
    assert storage.load(entry.file_hash) == site.predictions_file()
    assert (entry.number, entry.status, left(cast)) == (1, "queued", (4, 14))


def test_a_bad_file_names_every_problem_and_costs_nothing(cast):
    lines = site.predictions_file().decode().splitlines()
    lines[3], lines[9] = "OPEN-00002,NA", "STRANGER,1"
    with pytest.raises(InputError) as refusal:
        intake.submit(cast.owner, cast.open, intake.Upload("\n".join(lines).encode(), "mine.csv"))
    for part in ("mine.csv", "OPEN-00002", "STRANGER", "OPEN-00008"):
        assert part in str(refusal.value)
    assert not Submission.objects.exists()
    assert left(cast) == (5, 15)


def test_checking_a_file_uses_no_quota_and_passes_over_the_other_set(cast):
    both = site.predictions_file("open") + site.predictions_file("final").split(b"\n", 1)[1]
    predictions = intake.check(cast.owner, cast.open, intake.Upload(both, "both.csv"))
    assert len(predictions.score) == 157
    assert "313" in " ".join(predictions.notices)
    assert left(cast) == (5, 15)


@pytest.mark.parametrize(
    ("person", "cause"), [("outsider", "Join this challenge"), ("organiser", "Organisers can see")]
)
def test_only_team_members_can_send(cast, person, cause):
    with pytest.raises(NotAllowedError, match=cause):
        site.send(getattr(cast, person), cast.challenge)


def test_the_daily_quota_renews_and_the_total_does_not(cast):
    Phase.objects.update(per_day=2, total=3)
    site.send(cast.owner, cast.challenge)
    site.send(cast.teammate, cast.challenge)
    with pytest.raises(OverQuotaError, match="today"):
        site.send(cast.owner, cast.challenge)
    Submission.objects.update(created_at=timezone.now() - timedelta(days=1))
    site.send(cast.owner, cast.challenge)
    with pytest.raises(OverQuotaError, match="this phase"):
        site.send(cast.owner, cast.challenge)
    assert site.send(cast.rival, cast.challenge).number == 1


@pytest.mark.django_db(transaction=True)
def test_twenty_uploads_at_once_against_a_quota_of_five(cast):
    together = Barrier(20)

    def upload(seed):
        together.wait()
        try:
            return site.send(cast.owner, cast.challenge, seed=seed).number
        except OverQuotaError:
            return None
        finally:
            connection.close()

    with ThreadPoolExecutor(20) as pool:
        numbers = list(pool.map(upload, range(20)))
    assert sorted(filter(None, numbers)) == [1, 2, 3, 4, 5]
    assert Submission.objects.count() == 5


def test_a_repeated_key_returns_the_entry_even_after_the_deadline(cast):
    first = site.send(cast.owner, cast.challenge, idempotency_key="run-1")
    assert site.send(cast.rival, cast.challenge, idempotency_key="run-1") != first
    phases.close(cast.open, None)
    assert site.send(cast.teammate, cast.challenge, idempotency_key="run-1") == first
    with pytest.raises(ConflictError, match="another file"):
        site.send(cast.owner, cast.challenge, seed=1, idempotency_key="run-1")
    with pytest.raises(NotAllowedError, match="closed"):
        site.send(cast.owner, cast.challenge, idempotency_key="run-2")


def test_the_phase_is_checked_again_under_its_lock(cast):
    seen_open = Phase.objects.get(pk=cast.open.pk)
    phases.close(cast.open, None)
    with pytest.raises(NotAllowedError, match="closed"):
        intake.submit(cast.owner, seen_open, intake.Upload(site.predictions_file(), "late.csv"))


def test_a_file_that_arrived_in_time_counts_though_the_deadline_passes_while_it_is_checked(cast, monkeypatch):
    store = storage.store
    monkeypatch.setattr(storage, "store", lambda data: (phases.close(cast.open, None), store(data))[1])
    entry = site.send(cast.owner, cast.challenge)
    assert entry.created_at <= Phase.objects.get(pk=cast.open.pk).closes


def test_further_validation_is_for_invited_teams(cast):
    Phase.objects.filter(pk=cast.final.pk).update(kind="further")
    cast.final.invited_teams.add(Team.objects.get(name="Owls"))
    assert site.send(cast.owner, cast.challenge, "final").number == 1
    with pytest.raises(NotAllowedError, match="invited"):
        site.send(cast.rival, cast.challenge, "final")
