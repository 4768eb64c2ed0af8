"""Ordinary steps that must stay right in an unusual order."""

from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError
from django.utils import timezone

from challenge import storage
from challenge.errors import NotAllowedError
from challenge.models import Phase
from leaderboard import standings
from submissions import failures, gate, house, intake, rescoring, tasks
from submissions.models import Submission
from tests import site


def correction(flipped):
    ids, _, time, event = site.cohort("open")
    event[:flipped] = 1 - event[:flipped]
    return site.table("id,time,event", ids, time, event), "corrected.csv"


def test_a_re_score_does_not_lower_the_bar_that_an_excluded_entry_set(cast):
    entries = [site.send(cast.owner, cast.challenge, skill=skill) for skill in (0.3, 0.99, 0.7)]
    site.work()
    failures.exclude(entries[1], "Used the outcomes.", cast.organiser)
    site.work()
    before = standings.public_rows(cast.open)
    rescoring.request(cast.open.validation, cast.organiser)
    site.work()
    assert standings.public_rows(cast.open) == before
    assert gate.feedback(Submission.objects.get(pk=entries[2].pk)).score is None


def test_a_correction_that_is_held_up_does_not_undo_a_later_one(cast):
    earlier, later = (rescoring.request(cast.open.validation, None, correction(n)) for n in (5, 9))
    for job in (later, earlier):
        tasks.run_job(str(job.pk))
    assert cast.challenge.validation_sets.get(name="open").outcomes_hash == storage.digest(correction(9)[0])
    earlier.refresh_from_db()
    assert (earlier.status, earlier.error) == ("failed", "A later correction has taken this one's place.")


def test_a_failed_reference_cannot_be_retried_over_its_replacement(cast):
    team, validation = house.reference_team(cast.challenge), cast.open.validation
    old, new = (
        house.enter(team, validation, intake.Upload(site.predictions_file("open", skill, 1), "r.csv"), None)
        for skill in (0.2, 0.8)
    )
    Submission.objects.update(status="failed")
    failures.retry(new, cast.organiser)
    with pytest.raises(NotAllowedError, match="has been replaced since"):
        failures.retry(old, cast.organiser)


def test_rounds_keep_their_order_once_one_has_entries(cast):
    day, first = timedelta(days=1), cast.open
    second = cast.challenge.phases.create(slug="second", validation=first.validation)
    first.opens = second.opens + day
    first.clean()
    site.send(cast.owner, cast.challenge)
    second.opens -= 9 * day
    earliest = Phase(challenge=cast.challenge, slug="new", validation=first.validation, opens=second.opens)
    for phase in (first, second, earliest):
        with pytest.raises(ValidationError, match="must keep their order"):
            phase.clean()
    first.opens, earliest.opens = timezone.now() - day, timezone.now() - day
    first.clean()
    earliest.clean()
