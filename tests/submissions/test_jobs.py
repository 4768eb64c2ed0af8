from datetime import timedelta
from itertools import count
from types import SimpleNamespace

import pytest
from django.utils import timezone

from challenge.models import Phase
from submissions import jobs, leases
from submissions.models import Job, Submission
from tests import site


@pytest.mark.parametrize(("uploads", "lasts", "rests"), [(9, 60, 0), (10, 60, 15), (10, 3, 3)])
def test_a_long_job_gives_way_to_a_rush_of_uploads(cast, monkeypatch, uploads, lasts, rests):
    Phase.objects.update(per_day=15)
    for _ in range(uploads):
        site.send(cast.owner, cast.challenge)
    now, slept = timezone.now(), []
    Submission.objects.update(created_at=now)
    clock = SimpleNamespace(now=lambda: now if sum(slept) < lasts else now + timedelta(minutes=1))
    monkeypatch.setattr(jobs, "timezone", clock)
    monkeypatch.setattr(jobs, "time", SimpleNamespace(monotonic=count(step=0.5).__next__, sleep=slept.append))

    def work_for_half_a_second(job):
        progress = jobs._progress_of(job)
        progress("Counting", 0)
        progress("Counting", 1)
        leases.finish(job)

    leases.perform(Job, jobs.start("preview", cast.challenge, "Count", None).pk, work_for_half_a_second)
    assert (sum(slept), Job.objects.get().status, Job.objects.get().share_done) == (rests, "done", 1)


@pytest.mark.parametrize("is_called_off", [True, False])
def test_a_lost_lease_is_logged_unless_the_job_was_called_off(cast, caplog, is_called_off):
    def work(job):
        if is_called_off:
            Job.objects.all().delete()
        else:
            Job.objects.update(lease=None)
        leases.finish(job)

    leases.perform(Job, jobs.start("preview", cast.challenge, "Count", None).pk, work)
    assert ("Lost the lease" in caplog.text) != is_called_off
