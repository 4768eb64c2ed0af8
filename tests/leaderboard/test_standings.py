import pytest
from django.utils import timezone

from challenge.models import Team
from leaderboard import contenders, standings
from leaderboard.publication import contents
from leaderboard.publication.options import Options
from scoring import compare
from scoring.inputs.predictions import read_predictions
from scoring.scorer import Scorer
from submissions.models import Score
from submissions.standing import standing_entries
from tests import site
from tests.pages import browse


def test_rows_give_rank_tie_group_and_verdict(cast):
    site.add_reference(cast.challenge, skill=0.6)
    twin = site.make_member(cast.challenge, "twin", "Twins")
    for user, skill in ((cast.owner, 0.99), (twin, 0.99), (cast.rival, 0.0)):
        site.send(user, cast.challenge, skill=skill)
    site.work()
    rows = standings.public_rows(cast.open)
    assert [(row["rank"], row["team"], row["tie_group"], row["verdict"]) for row in rows] == [
        (1, "Owls", 1, "ahead"),
        (1, "Twins", 1, "ahead"),
        (3, "Reference model", 2, None),
        (4, "Rooks", 3, "behind"),
    ]
    outcomes, settings = cast.open.validation.outcomes(), cast.open.validation.settings
    best = read_predictions(site.predictions_file(skill=0.99), "best.csv", outcomes, settings)
    assert rows[0]["score"] == round(Scorer(outcomes, settings).scores([best])[0], 3)
    assert rows[0]["ci"][0] < rows[0]["score"] < rows[0]["ci"][1]


def test_a_rebuild_compares_no_pair_twice_and_agrees_with_a_fresh_one(cast, monkeypatch):
    site.add_reference(cast.challenge, skill=0.6)
    for user, skill in ((cast.owner, 0.5), (cast.rival, 0.6), (cast.owner, 0.99)):
        site.send(user, cast.challenge, skill=skill)
        site.work()
    with monkeypatch.context() as patch:
        patch.setattr(compare, "_margin", None)
        remembered = standings.derive(cast.open)
    monkeypatch.setattr(contenders, "_kept", {})
    assert remembered == standings.derive(cast.open) == standings.public_rows(cast.open)
    assert (remembered[0]["team"], remembered[0]["verdict"]) == ("Owls", "ahead")


@pytest.fixture
def kept(monkeypatch):
    monkeypatch.setattr(contenders, "_needs", {})
    monkeypatch.setattr(contenders, "_kept", {})
    return contenders._kept


def test_only_scores_that_stand_on_a_live_board_are_kept(cast, kept):
    def send(user, phase, skill):
        site.send(user, cast.challenge, phase.slug, skill=skill)
        site.work()

    def standing(*phases):
        return {pk for phase in phases for pk in standing_entries(phase).values_list("score_id", flat=True)}

    send(cast.owner, cast.open, 0.0)
    send(cast.owner, cast.open, 0.99)
    assert [pk for pk, _ in kept] == [*standing(cast.open)] == [Score.objects.latest("pk").pk]
    other = site.make_challenge("other")
    site.add_reference(other)
    site.work()
    assert len(kept) == 2
    other.phases.update(published_at=timezone.now())
    send(cast.rival, cast.open, 0.5)
    assert {pk for pk, _ in kept} == standing(cast.open)


def test_only_recent_leaders_keep_their_comparisons(cast, kept):
    for number in range(8):  # Each takes the lead, by too little to start a tie group.
        site.send(site.make_member(cast.challenge, f"user{number}", f"Team {number}"), cast.challenge)
        site.work()
        Score.objects.filter(pk=Score.objects.latest("pk").pk).update(value=0.99 + number / 1000)
        rows = standings.derive(cast.open)
        assert (rows[0]["team"], rows[-1]["tie_group"]) == (f"Team {number}", 1)
    remembered = [len(kept[key]._is_ahead_of) for key in sorted(kept)]
    assert remembered == [0, 0, 0, 0, 0, 7, 8, 8]
    kept.clear()
    assert standings.derive(cast.open) == rows


def test_unscored_entries_and_disqualified_teams_never_rank(cast):
    site.send(cast.owner, cast.challenge)
    site.work()
    site.send(cast.rival, cast.challenge)
    assert [row["team"] for row in standings.derive(cast.open)] == ["Owls"]
    owls = Team.objects.get(name="Owls")
    owls.disqualified_because = "Two accounts."
    owls.save()
    site.work()
    assert [(row["rank"], row["team"]) for row in standings.public_rows(cast.open)] == [(1, "Rooks")]
    assert standings.refresh() == 0


def test_an_exact_round_adds_no_digit_to_what_a_ladder_rounded(cast):
    site.add_reference(cast.challenge)
    site.send(cast.owner, cast.challenge, skill=0.9)
    exact = cast.challenge.phases.create(slug="exact", validation=cast.open.validation, feedback="exact")
    own = site.send(cast.rival, cast.challenge, "exact", skill=0.3)
    site.work()
    places = (
        "/api/v1/challenges/trial/phases/exact/leaderboard",
        "/challenges/trial/leaderboard/exact.csv",
    )
    views = [browse().get(place).text for place in places]
    for score in Score.objects.filter(submission__validation=exact.validation):
        for figure in (score.value, score.low, score.high):
            assert [str(figure) in view for view in views] == [score.submission == own] * 2
    in_report = contents.read(cast.challenge, Options()).leaderboard_scores
    assert in_report == {row["team_id"]: row["score"] for row in standings.public_rows(exact)}
