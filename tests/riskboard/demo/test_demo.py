import re
from datetime import timedelta
from pathlib import Path

import pytest
from django.contrib.auth.models import User
from django.utils import timezone

from challenge import phases
from challenge.errors import NotAllowedError
from challenge.models import Challenge
from riskboard.commands.demo import READY
from riskboard.demo import site as demo
from scoring.progress import silent
from tests.live import wait_for

LOG_INS = re.compile(r"(demo-\w+) +password: (\w+)")


def test_a_site_with_real_challenges_is_refused(cast):
    with pytest.raises(NotAllowedError, match=r"holds real challenges.*RISKBOARD_DATA="):
        demo.require_own_site()


def test_deadlines_stay_ahead_unless_an_organiser_has_closed_the_phase(db, sent_tasks, monkeypatch):
    demo.load_first(silent)
    challenge = Challenge.objects.get()
    assert [each.rows for each in challenge.validation_sets.all()] == [229, 457]
    phases.close(challenge.phases.get(slug="leaderboard"), None)
    later = timezone.now() + timedelta(days=800)
    monkeypatch.setattr(timezone, "now", lambda: later)
    demo.load_first(silent)
    assert {phase.slug: phase.state for phase in challenge.phases.all()} == {
        "leaderboard": "closed",
        "final": "open",
    }
    assert User.objects.exclude(password__startswith="!").count() == 2


def rows(client, challenge, phase):
    return client.get(f"/api/v1/challenges/{challenge}/phases/{phase}/leaderboard").json()["rows"]


@pytest.mark.live
def test_an_interrupted_demo_completes_and_a_later_run_keeps_it(live_site):
    def run_until(text, times=1):
        process = live_site.serve("demo")
        with live_site.client() as client:
            board = rows(client, "breast-cancer", "leaderboard")
        wait_for(lambda: live_site.log.read_text().count(text) == times, seconds=400)
        return process, board

    process, first = run_until("Ctrl-C")
    assert sum(row["is_simulated"] for row in first) == 12
    assert 0.65 < next(row["score"] for row in first if row["is_reference"]) < 0.78
    with live_site.client() as client:
        wait_for(lambda: client.get("/challenges/dream-replay/").status_code == 200, every=0.5)
        wait_for(lambda: rows(client, "dream-replay", "round-1"), every=0.5)
    live_site.kill(process)
    assert READY not in live_site.log.read_text()

    process, second = run_until(READY)
    assert second == first
    sample = Path(re.search(r"To upload: +(.+)", live_site.log.read_text())[1])
    token = live_site.add_member("visitor", "Visitors", "breast-cancer")
    with live_site.client(token) as client:
        path = "/api/v1/challenges/breast-cancer/phases/leaderboard/submissions"
        assert client.post(path, files={"file": sample.read_bytes()}).status_code == 202
        final = rows(client, "dream-replay", "final")
        assert (len(final), sum(row["is_simulated"] for row in final)) == (52, 50)
        assert len(rows(client, "dream-replay", "further")) == 5
        assert "further-1" in client.get("/challenges/dream-replay/results/", follow_redirects=True).text
        assert "strata" in client.get("/challenges/biopsies/results/", follow_redirects=True).text
    live_site.kill(process)

    _, third = run_until(READY, times=2)
    assert {row["team"] for row in third} == {row["team"] for row in first} | {"Visitors"}
    printed = LOG_INS.findall(live_site.log.read_text())
    assert len(printed) == 6
    assert printed[:2] == printed[2:4] == printed[4:]
    for name, password in printed[:2]:
        with live_site.client() as client:
            csrf = client.get("/accounts/login/").cookies["csrftoken"]
            form = {"login": name, "password": password, "csrfmiddlewaretoken": csrf}
            assert client.post("/accounts/login/", data=form).status_code == 302
