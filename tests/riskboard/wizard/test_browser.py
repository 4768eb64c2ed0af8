"""The guided set-up in Chromium."""

import pytest

from tests.journeys.wizard import set_up_challenge
from tests.riskboard.web.test_browser import assert_accessible, log_in, open_page
from tests.site import PASSWORD

pytestmark = [pytest.mark.live, pytest.mark.browser]


def test_a_table_becomes_an_open_challenge_of_each_type(live_site, browser, tmp_path):
    live_site.run("user", "add", "ada", "--organiser", "--password-stdin", stdin=PASSWORD)
    live_site.serve()
    complaints, zones = [], []
    page = open_page(browser, live_site, complaints, timezone_id="America/Denver")
    page.goto("/organise/import/")
    log_in(page)
    assert_accessible(page)

    def inspect(step):
        assert_accessible(page)
        if step == "phases":
            zones.append(page.get_by_label("Time zone").input_value())

    set_up_challenge(page, live_site.url, "survival", tmp_path, "survival", inspect)
    for kind in ("binary", "categories"):
        set_up_challenge(page, live_site.url, kind, tmp_path, kind, lambda s: s == "outcome" and inspect(s))

    assert zones == ["America/Denver"]
    assert complaints == []
    assert live_site.run("challenge", "list").stdout.count("leaderboard (open), final (open)\tada") == 3
