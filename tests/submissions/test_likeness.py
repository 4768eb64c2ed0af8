"""However a phase ends, its entries are compared, and only once."""

import pytest
from click.testing import CliRunner
from django.utils import timezone

from challenge.models import Phase
from riskboard.admin.display import address
from riskboard.commands import challenge as commands
from submissions import likeness
from submissions.models import Job, Likeness
from tests import site
from tests.pages import browse


def deadline_passes(cast):
    Phase.objects.filter(pk=cast.open.pk).update(closes=timezone.now())


def closed_in_the_panel(cast):
    browse(cast.organiser).post(address(cast.open, "close"))


def closed_on_the_publishing_page(cast):
    browse(cast.organiser).post("/organise/trial/publish/", {"action": "close", "phase": "open", "sure": "1"})


def chore():
    likeness.request_due()
    site.work()


@pytest.mark.parametrize("end", [deadline_passes, closed_in_the_panel, closed_on_the_publishing_page])
def test_a_copy_that_is_scored_after_the_end_is_flagged(cast, end):
    site.send(cast.owner, cast.challenge)
    site.work()
    chore()
    assert not Job.objects.exists()
    site.send(cast.rival, cast.challenge)
    end(cast)
    for _ in range(3):
        chore()
    assert str(Likeness.objects.get()) == "Owls and Rooks"
    assert Job.objects.count() == 1


def test_the_command_that_closes_a_phase_needs_no_worker_to_flag_a_copy(cast, monkeypatch):
    monkeypatch.setattr(commands, "_open_site", lambda: None)
    for user in (cast.owner, cast.rival):
        site.send(user, cast.challenge)
    assert CliRunner().invoke(commands.command, ["close", "trial", "open"]).exit_code == 0
    assert str(Likeness.objects.get()) == "Owls and Rooks"
