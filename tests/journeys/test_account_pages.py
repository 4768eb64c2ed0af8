"""A person's own pages, and the API's reference, in Chromium."""

import time

import pytest
from allauth.mfa.totp.internal.auth import format_hotp_value, hotp_value

from tests.journeys.test_whole_challenge import follow, sign_up
from tests.riskboard.web.test_browser import assert_accessible, open_page
from tests.site import PASSWORD

pytestmark = [pytest.mark.live, pytest.mark.browser]


def test_tokens_a_second_factor_and_a_reset(live_site, browser):
    live_site.serve("web")
    complaints = []
    page = open_page(browser, live_site, complaints)
    page.goto("/accounts/login/")
    assert_accessible(page)
    follow(page, "link", "Sign up", page.get_by_role("main"))
    sign_up(page, "ada", "Sign up", assert_accessible)
    follow(page, "link", "ada")
    tabs = page.get_by_role("navigation", name="Your account")
    for name in ("Account", "E-mail", "Password", "API tokens"):
        follow(page, "link", name, tabs)
        if name == "API tokens":
            page.get_by_label("Name").fill("laptop")
            follow(page, "button", "Make a token")
        assert_accessible(page)

    follow(page, "link", "Second factor", tabs)
    assert_accessible(page)
    follow(page, "link", "Activate")
    assert_accessible(page)
    page.get_by_label("Password").fill(PASSWORD)
    follow(page, "button", "Confirm")
    assert_accessible(page)
    secret = page.locator("#authenticator_secret").input_value()
    page.locator("[name=code]").fill(format_hotp_value(hotp_value(secret, int(time.time()) // 30 + 1)))
    follow(page, "button", "Activate")
    assert_accessible(page)
    recovery_code = page.locator("textarea").input_value().split()[0]
    follow(page, "link", "Second factor", tabs)
    assert_accessible(page)

    follow(page, "button", "Log out")
    page.goto("/accounts/password/reset/")
    assert_accessible(page)
    page.goto(live_site.run("user", "reset", "ada").stdout.split()[-1])
    assert_accessible(page)
    for field in ("password1", "password2"):
        page.locator(f"[name={field}]").fill(PASSWORD[::-1])
    with page.expect_navigation():
        page.keyboard.press("Enter")
    page.goto("/accounts/login/")
    page.locator("[name=login]").fill("ada")
    page.locator("[name=password]").fill(PASSWORD[::-1])
    follow(page, "button", "Log in")
    assert_accessible(page)
    page.locator("[name=code]").fill(recovery_code)
    with page.expect_navigation():
        page.keyboard.press("Enter")
    page.get_by_role("button", name="Log out").wait_for()

    page.goto("/api/v1/docs")
    page.locator("summary", has_text="/phases/{phase}/checks").press("Enter")
    page.locator("details[open]").get_by_text("score_column: string").wait_for()
    assert_accessible(page)
    assert complaints == []
