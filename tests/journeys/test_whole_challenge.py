"""A challenge of each outcome type, from an empty site to its public results, by the browser alone."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.journeys.wizard import predictions_for, set_up_challenge
from tests.live import wait_for
from tests.riskboard.web.test_browser import assert_accessible, open_page
from tests.site import PASSWORD

pytestmark = [pytest.mark.live, pytest.mark.browser]

SKILLS = {"<i>=Owls": 0.95, "Rooks": 0.3}
METHOD = "We fitted a **simulated** model. <script>alert(1)</script>"


def follow(page, role, name, within=None):
    """Use a link or a button by keyboard, and wait for the page that it leads to."""
    with page.expect_navigation():
        (within or page).get_by_role(role, name=name, exact=True).press("Enter")


def wait_for_text(page, text):
    page.get_by_text(text).first.wait_for()


def tab_to(page, target):
    target.wait_for()
    for _ in range(40):
        page.keyboard.press("Tab")
        if target.evaluate("element => element === document.activeElement"):
            return
    raise AssertionError(f"The Tab key never reaches {target}")


def sign_up(page, name, button, inspect):
    inspect(page)
    for field, value in {"username": name, "password1": PASSWORD, "password2": PASSWORD}.items():
        page.locator(f"[name={field}]").fill(value)
    follow(page, "button", button)


def join(page, name, inspect, team=None):
    follow(page, "link", "Create an account")
    sign_up(page, name, "Sign up", inspect)
    inspect(page)
    page.get_by_label("I accept these terms").press("Space")
    if team:
        page.get_by_label("Team name").fill(team)
    follow(page, "button", "Join")
    wait_for_text(page, "You are taking part. Your team is")


def download(page, name):
    page.goto("/challenges/trial/data/")
    with page.expect_download() as started:
        page.get_by_role("link", name=name, exact=True).press("Enter")
    return Path(started.value.path()).read_bytes()


def send_by_keyboard(page, kind, phase, skill, inspect):
    data = predictions_for(kind, download(page, f"{phase}-template.csv"), skill)
    page.goto(f"/challenges/trial/submit/{phase}/")
    inspect(page)
    page.reload()
    with page.expect_file_chooser() as choosing:
        tab_to(page, page.get_by_label("File of predictions"))
        page.keyboard.press("Space")
    choosing.value.set_files({"name": "scores.csv", "mimeType": "text/csv", "buffer": data})
    tab_to(page, page.get_by_role("button", name="Submit", exact=True))
    with page.expect_navigation():
        page.keyboard.press("Enter")


def ranked_teams(page):
    page.locator(".board").wait_for()
    return page.locator(".board tbody .team bdi").all_inner_texts()


def load_figures(page):
    """How many there are. Each must have been drawn, not merely asked for."""
    images = page.locator(".report img").all()
    for image in images:
        image.evaluate("image => { image.loading = 'eager'; }")
    page.wait_for_function("() => [...document.images].every(image => image.complete && image.naturalWidth)")
    return len(images)


def look_round_the_panel(page, inspect):
    """And close the leaderboard round there."""
    follow(page, "link", "Organise")
    inspect(page)
    follow(page, "link", "Simulated trial")
    inspect(page)
    for model in ("challenge/team", "submissions/submission"):
        page.goto(f"/admin/{model}/?challenge=trial")
        wait_for_text(page, "<i>=Owls")
        inspect(page)
    with page.expect_navigation():
        page.locator("tbody a").first.press("Enter")
    inspect(page, always=True)
    page.goto("/organise/trial/")
    with page.expect_navigation():
        page.get_by_role("link", name="Close Leaderboard").press("Enter")
    inspect(page)
    with page.expect_navigation():
        page.get_by_role("main").get_by_role("button", name="Close").press("Enter")


def close_and_publish(page, inspect):
    page.goto("/organise/trial/")
    follow(page, "link", "Publish the results")
    expect(page.get_by_role("button", name="Publish", exact=True)).to_be_disabled()
    page.get_by_text("Close the phase “Final”").press("Enter")
    page.get_by_label("No team can enter “Final”").press("Space")
    follow(page, "button", "Close it now")
    inspect(page)
    follow(page, "button", "Preview")
    page.get_by_role("link", name="as the public would see it").click()
    wait_for_text(page, "This is a preview")
    page.wait_for_load_state()
    assert load_figures(page)
    follow(page, "link", "Back to publishing")
    follow(page, "button", "Publish")
    wait_for_text(page, "Version 1 is published.")
    inspect(page)


@pytest.mark.parametrize("kind", ["survival", "binary", "categories"])
def test_from_an_empty_site_to_public_results(kind, live_site, browser, tmp_path):
    live_site.serve()
    first_run = wait_for(lambda: re.search(r"http\S+/accounts/first/\S+", live_site.log.read_text()))[0]
    complaints, inspected = [], set()
    organiser, ada, bo, cy, visitor = (open_page(browser, live_site, complaints) for _ in range(5))

    def inspect(page, always=False):
        """Each address once. Pages that are alike for all outcome types, for the first type only."""
        address = re.sub(r"[\w-]{20,}|\?.*", "", page.url)
        if (always or kind == "survival") and address not in inspected:
            inspected.add(address)
            assert_accessible(page)

    organiser.goto(first_run)
    sign_up(organiser, "olga", "Make my account", inspect)
    inspect(organiser)
    set_up_challenge(
        organiser, live_site.url, kind, tmp_path, visit=lambda s: s == "check" and inspect(organiser)
    )

    for page, name, team in zip((ada, bo), ("ada", "bo"), SKILLS, strict=True):
        page.goto("/")
        follow(page, "link", "Simulated trial")
        inspect(page, always=True)
        follow(page, "link", "Join the challenge")
        join(page, name, inspect, team)
    inspect(bo)
    follow(bo, "link", "Team")
    inspect(bo)
    cy.goto(bo.locator(".copyable code").inner_text())
    join(cy, "cy", inspect)
    wait_for_text(cy, "Your team is Rooks.")
    assert download(cy, "final-features.csv").split(b"\n")[0] == b"id,age,psa,trial"

    scores = []
    for page, skill in zip((ada, cy), SKILLS.values(), strict=True):
        send_by_keyboard(page, kind, "leaderboard", skill, inspect)
        scores.append(page.locator(".headline strong").inner_text())
        inspect(page, always=True)
    visitor.goto("/challenges/trial/leaderboard/leaderboard/")
    assert ranked_teams(visitor) == list(SKILLS)
    assert visitor.locator(".board tbody .score").all_inner_texts() == scores
    inspect(visitor, always=True)
    look_round_the_panel(organiser, inspect)
    ada.goto("/challenges/trial/submit/leaderboard/")
    wait_for_text(ada, "This phase is closed.")

    for page, skill in zip((ada, bo), SKILLS.values(), strict=True):
        send_by_keyboard(page, kind, "final", skill, inspect)
        wait_for_text(page, "Scores are sealed until publication")
        assert page.locator(".headline").count() == 0
    final_entry = ada.url
    ada.get_by_label("Write-up").fill(METHOD)
    ada.get_by_label("psa").press("Space")
    follow(ada, "button", "Save")
    inspect(ada)
    visitor.goto("/challenges/trial/leaderboard/final/")
    assert visitor.locator(".board").count() == 0

    close_and_publish(organiser, inspect)
    ada.goto("/challenges/trial/submit/final/")
    wait_for_text(ada, "This phase is closed.")
    ada.goto(final_entry)
    final_score = ada.locator(".headline strong").inner_text()

    visitor.reload()
    assert ranked_teams(visitor) == list(SKILLS)
    assert visitor.locator(".board tbody .score").first.inner_text() == final_score
    follow(visitor, "link", "Results")
    menu = visitor.get_by_role("navigation", name="Results")
    expect(visitor.get_by_role("row").filter(has_text="<i>=Owls").first).to_contain_text(final_score)
    figures = 0
    for name in menu.get_by_role("link").all_inner_texts():
        follow(visitor, "link", name, menu)
        figures += load_figures(visitor)
        inspect(visitor, always=True)
    assert figures >= 3
    visitor.goto("/challenges/trial/results/v1/model-1/")
    wait_for_text(visitor, "<script>alert(1)</script>")
    assert load_figures(visitor)
    inspect(visitor, always=True)

    # A busy server turns a figure away with 503, and the page asks again: `load_figures` saw each arrive.
    assert [complaint for complaint in complaints if "status of 503" not in str(complaint)] == []
    assert "Traceback" not in live_site.log.read_text()
