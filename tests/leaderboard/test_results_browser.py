"""Publishing in Chromium and on the command line, against a real server and worker."""

import json

import pytest
from playwright.sync_api import expect

from tests import bundles
from tests.riskboard.web.test_browser import PATIENCE, assert_accessible, log_in, open_page
from tests.site import PASSWORD

pytestmark = pytest.mark.live


def enter_two_teams(site, folder, kind):
    site.run("user", "add", "ada", "--organiser", "--password-stdin", stdin=PASSWORD)
    site.run("challenge", "import", bundles.write_bundle(folder / "bundle", kind, bootstraps=400))
    site.serve()
    for seed, team in enumerate(["<i>=Owls", "Rooks"]):
        with site.client(site.add_member(f"user{seed}", team)) as client:
            file = ("scores.csv", bundles.predictions_file(kind, "final", 0.9 - seed / 2, seed))
            sent = client.post("/api/v1/challenges/trial/phases/final/submissions", files={"file": file})
            assert sent.status_code == 202


@pytest.mark.browser
def test_from_a_preview_to_the_public_results(live_site, browser, tmp_path):
    enter_two_teams(live_site, tmp_path, "survival")
    complaints = []
    page = open_page(browser, live_site, complaints)
    page.goto("/organise/trial/publish/")
    log_in(page)
    expect(page.get_by_role("button", name="Publish")).to_be_disabled()
    assert_accessible(page)
    page.get_by_text("Close the phase “Final”").press("Enter")
    page.get_by_label("No team can enter “Final”").press("Space")
    page.get_by_role("button", name="Close it now").press("Enter")
    page.get_by_text("The phase “Final” is closed.").wait_for()
    page.get_by_role("button", name="Preview").press("Enter")
    page.get_by_role("link", name="as the public would see it").click()
    page.get_by_role("link", name="Back to publishing").click()
    page.get_by_role("button", name="Publish").press("Enter")
    expect(page.get_by_text("Version 1 is published.")).to_be_visible(timeout=PATIENCE)
    for summary in ("Add a cohort", "Open late entries"):
        page.get_by_text(summary, exact=True).press("Enter")
    assert_accessible(page)

    visitor = open_page(browser, live_site, complaints)
    visitor.goto("/challenges/trial/")
    visitor.get_by_role("link", name="Results", exact=True).click()
    for name in ("Ranking", "Meta-analysis", "Cohorts", "Methods", "Downloads", "Models"):
        visitor.get_by_label("Results", exact=True).get_by_role("link", name=name).press("Enter")
        visitor.get_by_role("heading", name=name).first.wait_for()
        assert_accessible(visitor)
        assert visitor.evaluate("[...document.images].every(image => image.naturalWidth)"), name
    visitor.get_by_role("button", name="Compare").press("Enter")
    visitor.wait_for_url("**/compare-1-2/")
    for image in visitor.locator(".report img").all():
        expect(image).not_to_have_js_property("naturalWidth", 0, timeout=PATIENCE)
    assert_accessible(visitor)
    assert [complaint for complaint in complaints if "status of 503" not in str(complaint)] == []


def test_the_command_line_publishes_without_a_server(live_site, tmp_path):
    enter_two_teams(live_site, tmp_path, "binary")
    live_site.stop()
    refused = live_site.run("challenge", "publish", "trial", check=False)
    assert (refused.returncode, "“Final” is still open" in refused.stderr) == (2, True)
    assert "a preview" in live_site.run("challenge", "report", "trial", tmp_path / "preview").stdout
    live_site.run("challenge", "close", "trial", "final")
    assert "Published version 1" in live_site.run("challenge", "publish", "trial", "--groups", 2).stdout

    folder = tmp_path / "report"
    live_site.run("challenge", "report", "trial", folder)
    results = json.loads((folder / "results.json").read_bytes())
    assert (results["form"], len(results["clusters"]["groups"])) == ("organiser", 2)
    live_site.run("verify", folder / "archive.zip")
    refused = live_site.run("challenge", "report", "trial", folder, "--public", check=False)
    assert "which is not for the public" in refused.stderr
