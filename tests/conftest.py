import os
import shutil
from types import SimpleNamespace

import pytest


def pytest_sessionfinish(session):
    """With NO_SKIPS set, a skipped test or module fails the run."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("NO_SKIPS") and reporter.stats.get("skipped"):
        reporter.write_line("\nNO_SKIPS is set, and tests were skipped.", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


def _running(kind):
    from tests import servers

    try:
        server = getattr(servers, kind)()
    except servers.NotInstalledError as error:
        pytest.skip(str(error))
    with server:
        yield server


@pytest.fixture
def postgres():
    yield from _running("Postgres")


@pytest.fixture
def redis():
    yield from _running("Redis")


@pytest.fixture
def s3():
    yield from _running("S3")


@pytest.fixture
def settings(settings):
    """The URLs depend on settings and load only once, so they load before a test changes any."""
    from django.urls import get_resolver

    get_resolver().url_patterns  # noqa: B018
    return settings


@pytest.fixture
def sent_tasks(monkeypatch):
    """The keys sent to the broker, which is left out."""
    sent = []
    monkeypatch.setattr("submissions.outbox.post", lambda queue, key: sent.append(str(key)))
    return sent


@pytest.fixture
def cast(db, sent_tasks):
    """An open challenge, and one of each kind of person."""
    from tests import site

    organiser = site.make_user("organiser", is_staff=True)
    challenge = site.make_challenge(organiser=organiser)
    other_organiser = site.make_user("other-organiser", is_staff=True)
    return SimpleNamespace(
        challenge=challenge,
        open=challenge.phases.get(slug="open"),
        final=challenge.phases.get(slug="final"),
        organiser=organiser,
        other_organiser=other_organiser,
        other_challenge=site.make_challenge("elsewhere", other_organiser),
        owner=site.make_member(challenge, "owner", "Owls"),
        teammate=site.make_member(challenge, "teammate", "Owls"),
        rival=site.make_member(challenge, "rival", "Rooks"),
        outsider=site.make_user("outsider"),
    )


@pytest.fixture
def live_site(tmp_path):
    """An empty site that is not running yet."""
    from tests.live import LiveSite

    with LiveSite(tmp_path / "site") as site:
        yield site


@pytest.fixture
def browser():
    """Playwright's event loop is running meanwhile, so reach the site over HTTP, not through the ORM."""
    from playwright.sync_api import sync_playwright

    names = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    executable = next(filter(None, map(shutil.which, names)), None)
    if executable is None:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=executable, args=["--disable-quic"])
        yield chromium
        chromium.close()
