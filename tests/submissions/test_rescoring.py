import pytest

from leaderboard import standings
from scoring.errors import InputError
from submissions import marking, rescoring, tasks
from submissions.models import Score, Submission
from tests import site


def reversed_outcomes(keep=slice(None)):
    ids, _, time, event = site.cohort("open")
    by_time = time.argsort()
    swapped = by_time[::-1][by_time.argsort()]
    return site.table("id,time,event", ids[keep], time[swapped][keep], event[swapped][keep]), "corrected.csv"


def test_a_correction_replays_the_ladder_and_swaps_the_board(cast):
    for user, skill in ((cast.owner, 0.9), (cast.owner, -0.9), (cast.rival, 0.5)):
        site.send(user, cast.challenge, skill=skill)
    site.work()
    before = standings.public_rows(cast.open)
    rescoring.request(cast.open.validation, cast.organiser, reversed_outcomes(slice(1, None)))
    standings.refresh()
    assert standings.public_rows(cast.open) == before
    site.work()
    after = standings.public_rows(cast.open)
    assert [row["team"] for row in after] == ["Owls", "Rooks"]
    assert after[1]["score"] < 0.5 < before[1]["score"]
    assert list(Submission.objects.order_by("created_at").values_list("stood", flat=True)) == [True] * 3
    assert Score.objects.count() == 6
    assert "Passed over 1 row" in site.send(cast.rival, cast.challenge).notices[0]


def test_an_entry_scored_during_a_re_score_is_caught_up(cast, monkeypatch):
    site.send(cast.owner, cast.challenge)
    site.work()
    rescoring.request(cast.open.validation, None, reversed_outcomes())
    replay = rescoring._replay

    def interrupted(entries, validation):
        if Submission.objects.count() == 1:
            tasks.score_submission(str(site.send(cast.rival, cast.challenge).pk))
        return replay(entries, validation)

    monkeypatch.setattr(rescoring, "_replay", interrupted)
    site.work()
    basis = marking.basis_of(cast.challenge.validation_sets.get(name="open"))
    assert [entry.score.basis for entry in Submission.objects.all()] == [basis, basis]


def test_a_score_that_a_correction_overtakes_is_made_again_and_leaves_no_trace(cast, monkeypatch):
    entry = site.send(cast.owner, cast.challenge)
    job, compute = rescoring.request(cast.open.validation, None, reversed_outcomes()), marking.compute

    def overtaken(*arguments):
        tasks.run_job(str(job.pk))
        return compute(*arguments)

    monkeypatch.setattr(marking, "compute", overtaken)
    tasks.score_submission(str(entry.pk))
    basis = marking.basis_of(cast.challenge.validation_sets.get(name="open"))
    assert [score.basis for score in entry.scores.all()] == [basis]


def test_a_correction_cannot_add_patients(cast):
    data = site.outcomes_file("open") + b"NEWCOMER,100,1\n"
    with pytest.raises(InputError, match=r"cannot add patients.*NEWCOMER"):
        rescoring.request(cast.open.validation, None, (data, "more.csv"))
