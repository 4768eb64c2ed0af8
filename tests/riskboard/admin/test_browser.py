"""The admin panel in Chromium: accessible, narrow enough for a phone, and within the content policy."""

import pytest

from tests.pages import browse
from tests.panel import furnish, pages_of
from tests.riskboard.web.test_browser import assert_accessible, open_page

pytestmark = [pytest.mark.live, pytest.mark.browser, pytest.mark.django_db(transaction=True)]


def test_pages_are_accessible(cast, live_server, request):
    furnish(cast.challenge, cast.owner, cast.rival)
    kinds = (
        "admin",
        "trial",
        "change",
        "add",
        "exclude-entry",
        "correct",
        "registration",
        "submission",
        "job",
    )
    urls = ["/admin/", *pages_of(cast.challenge)]
    urls = [url for url in urls if url.split("/")[-2] in kinds]
    session = browse(cast.organiser).cookies["sessionid"].value
    complaints = []
    # The browser starts last: the ORM refuses to run beside its event loop.
    page = open_page(request.getfixturevalue("browser"), live_server, complaints)
    page.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])

    page.goto("/organise/trial/")
    page.get_by_role("link", name="Close Open").press("Enter")
    page.get_by_role("button", name="Close now").press("Enter")
    page.get_by_text("“Open” is closed.").wait_for()
    for url in urls:
        assert page.goto(url).ok, url
        assert_accessible(page)
    assert complaints == []
