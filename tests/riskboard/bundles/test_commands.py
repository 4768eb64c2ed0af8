from datetime import timedelta
from uuid import uuid4

import pytest
from click.testing import CliRunner
from django.utils import timezone

from challenge.models import Challenge
from riskboard import waiting
from riskboard.cli import main
from scoring.errors import InputError
from submissions import jobs, rescoring
from submissions.models import Job, Score
from tests import site
from tests.bundles import write_bundle

pytestmark = pytest.mark.usefixtures("db", "sent_tasks")


def run(*arguments, status=0):
    result = CliRunner().invoke(main, ["challenge", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def test_a_challenge_from_the_command_line(tmp_path):
    bundle = write_bundle(tmp_path / "bundle", extra="draft = true", bootstraps=200)
    assert "riskboard challenge grant trial NAME" in run("import", bundle)
    site.make_user("ada")
    run("grant", "trial", "ada")
    assert run("list") == "trial\tdraft\tSimulated trial\topen (open), final (open)\tada\n"
    run("open", "trial")
    assert "It has: open, final" in run("close", "trial", "nope", status=2)
    run("close", "trial", "open")
    assert "public\tSimulated trial\topen (closed)" in run("list")
    run("rescore", "trial")
    assert Score.objects.count() == 4
    run("export", "trial", tmp_path / "trial.zip")
    assert (tmp_path / "trial.zip").stat().st_mode & 0o077 == 0
    assert "already has a challenge" in run("import", tmp_path / "trial.zip", status=2)
    Challenge.objects.update(slug="earlier")
    run("import", tmp_path / "trial.zip")
    assert Challenge.objects.get(slug="trial").organisers.get().username == "ada"


def test_a_dead_workers_job_is_taken_over(cast):
    job = rescoring.request(cast.open.validation, None)
    Job.objects.update(status="running", lease=uuid4(), due_at=timezone.now() + timedelta(seconds=0.3))
    waiting.see_through(job)
    assert job.status == "done"


def refuse(job, progress):
    raise InputError("No.")


def test_a_failed_job_is_reported(cast, settings):
    settings.JOB_HANDLERS = {"test": f"{__name__}.refuse"}
    with pytest.raises(InputError, match=r"A test failed: No\."):
        waiting.see_through(jobs.start("test", cast.challenge, "A test", None))
