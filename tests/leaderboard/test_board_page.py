import csv
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from challenge.models import Challenge, Team
from leaderboard import table
from leaderboard.axis import MOST_STEPS, Axis
from leaderboard.models import Board
from leaderboard.standings import public_rows
from scoring.metrics import METRICS
from tests import site
from tests.pages import HOSTILE, browse, made_up_rows, polled, text

URL = "/challenges/trial/leaderboard/open/"


@pytest.fixture
def scored(cast):
    site.add_reference(cast.challenge)
    site.send(cast.owner, cast.challenge, skill=0.99)
    site.send(cast.rival, cast.challenge, skill=0.0)
    site.send(cast.owner, cast.challenge, "final")
    site.work()
    return cast


def test_rows_show_figures_groups_verdicts_and_the_readers_team(scored):
    owls, _, rooks = (
        f"{r['score']:.3f} {r['ci'][0]:.3f} to {r['ci'][1]:.3f}" for r in public_rows(scored.open)
    )
    page = text(browse(scored.rival).get(URL))
    assert f"1 Owls {owls} Top performer Ahead 2 Reference model reference" in page
    assert f"3 Rooks your team {rooks} Group 3 Behind" in page
    assert "your team" not in text(browse().get(URL))


def test_empty_and_sealed_boards(scored):
    assert "No entry has been scored yet" in text(browse().get("/challenges/elsewhere/leaderboard/open/"))
    Board.objects.create(phase=scored.final, rows=made_up_rows(3))
    for path in ("final/", "final/table/", "final.csv"):
        page = text(browse(scored.owner).get(f"/challenges/trial/leaderboard/{path}"))
        assert "Team 1" not in page
        assert path.endswith("csv") or "These scores are sealed" in page
    assert browse().get("/challenges/trial/leaderboard/").url == URL


def test_an_unchanged_poll_takes_one_query_and_a_change_shows(scored, django_assert_num_queries):
    client = browse(scored.rival)
    poll = polled(client.get(URL))
    with django_assert_num_queries(1):
        assert client.get(poll).status_code == 204
    site.send(scored.rival, scored.challenge, skill=1.0)
    site.work()
    changed = client.get(poll)
    assert "1 Rooks your team" in text(changed) or "2 Rooks your team" in text(changed)
    assert client.get(polled(changed)).status_code == 204


def test_polling_follows_a_challenge_that_turns_private(scored):
    poll = polled(browse().get(URL))
    assert browse().get(poll).status_code == 204
    Challenge.objects.update(invitation_only=True)
    assert (browse().get(poll).status_code, browse(scored.owner).get(poll).status_code) == (404, 204)


def test_names_stay_text_in_page_and_csv(scored):
    team = Team.objects.get(name="Owls")
    team.name = f"{HOSTILE}<!--team {team.pk + 1}-->"
    team.save()
    site.work()
    response = browse(scored.rival).get(URL)
    assert f"1 {team.name} 0." in text(response)
    assert "<img" not in response.text
    first = next(csv.DictReader(browse().get(URL[:-1] + ".csv").text.splitlines()))
    assert (first["team"], float(first["iauc"])) == (f"'{team.name}", public_rows(scored.open)[0]["score"])


def test_a_long_board_has_pages_and_points_to_the_readers_row(cast):
    rows = made_up_rows(250)
    rows[220]["team_id"] = Team.objects.get(name="Owls").pk
    Board.objects.create(phase=cast.open, rows=rows)
    client = browse(cast.owner)
    assert "Your team is on page 3" in text(client.get(URL))
    last = text(client.get(URL, {"page": 3}))
    assert "221 Team 221 simulated your team" in last
    assert "201 to 250 of 250" in last
    assert client.get(URL + "table/", {"page": "x", "own": "²"}).status_code == 200
    assert len(client.get(URL[:-1] + ".csv").text.splitlines()) == 251


@pytest.mark.parametrize(
    ("metric", "words"), [("iauc", "higher is better →"), ("brier", "← lower is better")]
)
def test_the_plot_puts_scores_where_the_axis_says(metric, words):
    rows = made_up_rows(2)
    rows[0] |= {"score": 0.3, "ci": [0.2, 0.4]}
    rows[1] |= {"score": 0.5, "ci": [0.45, 0.6], "rank": None, "tie_group": None}
    drawn = table.render(rows, METRICS[metric], reference=rows[1])
    assert words in drawn
    assert re.findall(r'<text x="([\d.]+)%"[^>]*>([\d.]+)', drawn)[::2] == [
        ("0.00", "0.2"),
        ("50.00", "0.4"),
        ("100.00", "0.6"),
    ]
    assert re.findall(r'<circle cx="([\d.]+)%', drawn) == ["25.00", "75.00"]
    assert 'class="plot-reference" x1="75.00%"' in drawn
    assert "None" not in drawn


@settings(derandomize=True, deadline=None)
@given(st.floats(0, 40), st.floats(0, 40))
def test_an_axis_covers_its_values_with_few_distinct_ticks(a, b):
    axis = Axis.covering(min(a, b), max(a, b))
    assert axis.ticks[0] - 1e-8 <= min(a, b) <= max(a, b) <= axis.ticks[-1] + 1e-8
    assert 2 <= len({f"{tick:.{axis.decimals}f}" for tick in axis.ticks}) == len(axis.ticks) <= MOST_STEPS + 1
