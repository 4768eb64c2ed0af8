"""A participant's path in Chromium, against a real server and worker."""

import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.live import write_bundle
from tests.simulated import predictions_file
from tests.site import PASSWORD

pytestmark = [pytest.mark.live, pytest.mark.browser]

PATIENCE = 120_000
TEAM = "<i>=Owls</i>"
DROP = """(zone, text) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], "dropped.csv"));
    zone.dispatchEvent(new DragEvent("drop", {dataTransfer, cancelable: true}));
}"""


def open_page(browser, site, complaints, **options):
    page = browser.new_context(base_url=site.url, **options).new_page()
    page.set_default_timeout(PATIENCE)
    page.on("console", lambda message: message.type == "error" and complaints.append(message.text))
    page.on("pageerror", complaints.append)
    return page


def log_in(page):
    page.locator("[name=login]").fill("ada")
    page.locator("[name=password]").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Log out").wait_for()


def choose(page, data):
    page.get_by_label("File of predictions").set_input_files(
        {"name": "scores.csv", "mimeType": "text/csv", "buffer": data}
    )


def assert_accessible(page):
    page.wait_for_load_state()
    for width in (360, 1200):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width, page.url
        results = Axe().run(page)
        assert results.violations_count == 0, f"{page.url} at {width} px: {results.generate_report()}"


def test_from_the_front_page_to_a_score(live_site, browser, tmp_path):
    bundle = write_bundle(tmp_path / "bundle")
    manifest = bundle / "challenge.toml"
    manifest.write_text(f'terms = "terms.md"\n{manifest.read_text()}')
    (bundle / "terms.md").write_text("Do not try to identify a patient.")
    live_site.run("challenge", "import", bundle)
    live_site.run("user", "add", "ada", "--password-stdin", stdin=PASSWORD)
    live_site.serve()
    complaints = []
    page = open_page(browser, live_site, complaints, timezone_id="Europe/Helsinki")

    page.goto("/")
    assert_accessible(page)
    page.get_by_role("link", name="Simulated trial").click()
    expect(page.locator("time").first).to_have_text(re.compile(r"1 Jan 2020, 02:00 (EET|GMT\+2)"))
    assert_accessible(page)
    page.get_by_role("link", name="Join the challenge").click()
    page.get_by_role("link", name="I have an account").click()
    log_in(page)
    assert_accessible(page)
    page.get_by_label("I accept these terms").check()
    page.get_by_label("Team name").fill(TEAM)
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Submit predictions").click()

    watcher = open_page(browser, live_site, complaints)
    watcher.goto("/challenges/trial/leaderboard/open/")
    watcher.get_by_role("link", name="Download as CSV").focus()

    page.wait_for_load_state()
    page.locator(".drop").evaluate(DROP, predictions_file(skill=0.95).decode())
    page.get_by_role("button", name="Check only").click()
    page.get_by_text("dropped.csv is ready to submit").wait_for()
    page.get_by_role("button", name="Submit").dblclick()
    score = page.locator(".headline strong").inner_text()
    assert 0.75 < float(score) < 0.9
    expect(page.locator("#result")).to_contain_text("It is ahead of the reference model.")
    for reader in (page, watcher):
        row = reader.get_by_role("row").filter(has_text=TEAM)
        expect(row).to_contain_text(score, timeout=PATIENCE)
        assert_accessible(reader)
    expect(watcher.get_by_role("link", name="Download as CSV")).to_be_focused()

    page.get_by_role("link", name="Send another file").click()
    page.get_by_text("14 of 15 in this phase").wait_for()
    assert_accessible(page)
    page.goto("/challenges/trial/submit/final/")
    choose(page, predictions_file("final"))
    page.get_by_role("button", name="Submit").click()
    page.get_by_text("Scores are sealed until publication").wait_for()
    assert_accessible(page)
    page.get_by_label("Write-up").fill("A Cox model.")
    page.get_by_role("button", name="Save").click()
    page.get_by_text("Saved.").wait_for()
    for path in ("data/", "team/", "leaderboard/final/"):
        page.goto(f"/challenges/trial/{path}")
        assert_accessible(page)
    assert complaints == []

    plain = open_page(browser, live_site, [], java_script_enabled=False)
    plain.goto("/accounts/login/?next=/challenges/trial/submit/open/")
    log_in(plain)
    expect(plain.locator("time").first).to_contain_text("UTC")
    choose(plain, predictions_file(skill=0.1))
    plain.get_by_role("button", name="Submit").press("Enter")
    plain.get_by_role("heading", name=f"Entry 2 of {TEAM}").wait_for()
