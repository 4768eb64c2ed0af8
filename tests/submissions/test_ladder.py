import itertools

import pytest
from django.db.models import F
from django.utils import timezone

from challenge.models import Phase
from leaderboard import standings
from submissions import failures, gate, tasks
from submissions.models import Submission
from submissions.standing import standing_entries
from tests import site

SKILLS = (0.3, 0.31, 0.95, 0.6)


def send_all(cast, skills=SKILLS, phase="open"):
    return [site.send(cast.owner, cast.challenge, phase, skill) for skill in skills]


def seen(entry, **options):
    return gate.feedback(Submission.objects.get(pk=entry.pk), **options)


def test_only_a_clear_gain_stands_and_shows_its_score(cast):
    entries = send_all(cast)
    site.work()
    assert [seen(entry).stood for entry in entries] == [True, False, True, False]
    assert [seen(entry).score is not None for entry in entries] == [True, False, True, False]
    exact = [seen(entry, to_organiser=True).score for entry in entries]
    assert 0 < exact[1] - exact[0] < 0.01
    assert seen(entries[2]).score == round(exact[2], 3) != exact[2]
    assert "at least 0.01" in seen(entries[1]).message


def test_under_exact_feedback_the_best_entry_stands(cast):
    Phase.objects.filter(slug="open").update(feedback="exact")
    entries = send_all(cast)
    site.work()
    assert [seen(entry).stood for entry in entries] == [True, True, True, False]
    assert seen(entries[3]).score == seen(entries[3], to_organiser=True).score


@pytest.mark.parametrize("order", list(itertools.permutations(range(4)))[1::3])
def test_entries_scored_out_of_order_give_the_same_ladder(cast, order):
    entries = send_all(cast)
    for done, index in enumerate(order, 1):
        tasks.score_submission(str(entries[index].pk))
        standings.refresh()
        first_pending = min(order[done:], default=4)
        assert [seen(entry).status == "scored" for entry in entries] == [i < first_pending for i in range(4)]
    assert [seen(entry).stood for entry in entries] == [True, False, True, False]


def test_an_entry_is_not_scored_until_the_leaderboard_shows_it(cast):
    (entry,) = send_all(cast, [0.8])
    tasks.score_submission(str(entry.pk))
    assert (seen(entry).status, standings.public_rows(cast.open)) == ("scoring", [])
    standings.refresh()
    assert [row["score"] for row in standings.public_rows(cast.open)] == [seen(entry).score]


def test_rounds_share_a_ladder_and_an_ended_round_keeps_its_standings(cast):
    (first,) = send_all(cast, [0.6])
    second_round = cast.challenge.phases.create(slug="round-2", validation=cast.open.validation)
    worse, better = send_all(cast, [0.3, 0.99], "round-2")
    site.work()
    assert seen(worse).stood is False
    assert list(standing_entries(cast.open)) == [first]
    assert list(standing_entries(second_round)) == [better]


def test_excluding_an_entry_does_not_lower_the_bar(cast):
    first, best = send_all(cast, [0.3, 0.99])
    site.work()
    failures.exclude(best, "Used the outcomes.", cast.organiser)
    (middling,) = send_all(cast, [0.7])
    site.work()
    assert seen(middling).stood is False
    assert list(standing_entries(cast.open)) == [first]


def test_a_final_phase_is_sealed_and_its_last_file_counts(cast):
    entries = send_all(cast, [0.9, 0.2], "final")
    site.work()
    for entry in entries:
        assert seen(entry) == gate.Feedback("scored", seen(entry).message)
        assert "sealed" in seen(entry).message
    assert standings.public_rows(cast.final) == []
    assert list(standing_entries(cast.final)) == entries[1:]
    Phase.objects.update(published_at=timezone.now())
    cast.final.submissions.update(published_score=F("score"))
    assert seen(entries[0]).score == round(seen(entries[0], to_organiser=True).score, 3)


def test_only_the_team_and_its_organisers_find_an_entry(cast):
    [entry] = send_all(cast, [0.5])
    people = ("owner", "teammate", "rival", "outsider", "organiser", "other_organiser")
    finds = [name for name in people if gate.entries_for(getattr(cast, name)).exists()]
    assert finds == ["owner", "teammate", "organiser"]
    assert finds == [name for name in people if gate.entry_for(getattr(cast, name), entry.pk) == entry]
