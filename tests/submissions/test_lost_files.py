"""The storage loses the file of an entry that has been scored."""

from pathlib import Path

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile

from challenge import storage
from leaderboard import standings
from riskboard.admin.display import address
from submissions import failures, gate, jobs, likeness, rescoring
from submissions.models import Submission
from tests import site
from tests.pages import browse, text

CORRECTED = b"\n".join(site.outcomes_file("open").splitlines()[:-5]), "corrected.csv"


@pytest.fixture(params=[Path.unlink, lambda path: path.write_bytes(b"junk")], ids=["missing", "damaged"])
def lost(cast, request):
    """The second of the Owls' entries, which stands."""
    site.send(cast.rival, cast.challenge, skill=0.5)
    _, entry = (site.send(cast.owner, cast.challenge, skill=skill) for skill in (0.3, 0.99))
    site.work()
    request.param(Path(default_storage.path(storage.name_of(entry.file_hash))))
    return entry


def done(job):
    site.work()
    job.refresh_from_db()
    return job


def test_jobs_name_the_entry_and_go_on_once_it_is_excluded(cast, lost):
    asked = [rescoring.request(cast.open.validation, None, CORRECTED), likeness.request(cast.challenge, None)]
    for job in map(done, asked):
        assert (job.status, job.attempts) == ("failed", 1)
        assert "missing or damaged for “Owls, entry 2 on open”" in job.error
        assert "restore its file or exclude it" in job.error
    failures.exclude(lost, "Its file is lost.", cast.organiser)
    for job in asked:
        jobs.retry(job)
        assert done(job).status == "done"
    assert [row["team"] for row in standings.public_rows(cast.open)] == ["Rooks", "Owls"]
    assert gate.feedback(Submission.objects.get(pk=lost.pk)) == gate.Feedback(
        "scored", "The organisers have excluded this entry: Its file is lost."
    )
    later = site.send(cast.owner, cast.challenge, skill=0.9)
    site.work()
    assert gate.feedback(Submission.objects.get(pk=later.pk)).stood


def test_only_the_same_bytes_restore_it(cast, lost):
    client = browse(cast.organiser)

    def restore(skill):
        file = SimpleUploadedFile("again.csv", site.predictions_file("open", skill, 0))
        return text(client.post(address(lost, "restore"), {"file": file}, follow=True))

    assert "Restore the lost file" in text(client.get(address(lost)))
    assert "its SHA-256 differs" in restore(0.98)
    page = restore(0.99)
    assert "The file is restored" in page
    assert "Restore the lost file" not in page
    assert done(rescoring.request(cast.open.validation, None, CORRECTED)).status == "done"
    assert [row["team"] for row in standings.public_rows(cast.open)] == ["Owls", "Rooks"]
