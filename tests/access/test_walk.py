"""Every route, as every kind of person, at every stage of a challenge.

Each answer is checked against the table in `routes`, searched for the secrets in `canaries`, and searched for
signs that someone's text was run (`hostile`). So is each e-mail and log line.
"""

import logging
from itertools import product
from xml.etree import ElementTree

import pytest
from django.test import TestCase

from tests.access import routes, world
from tests.access.routes import ANYONE, ORGANISER, STAFF
from tests.access.walker import Walker

ROUTES = routes.all_routes()
SHOWN = {"title", "owners", "owner", "owner-file", "write-up", "column", "score", "download", "Markdown"}
WRITES_THAT_WORK = {
    ("rival", "/challenges/trial/submit/open/"),
    ("rival", "/challenges/trial/write-up/"),
    ("rival", "/challenges/trial/team/invite/"),
    ("rival", "/api/v1/challenges/trial/phases/final/submissions"),
    ("outsider", "/api/v1/challenges/trial/registration"),
    ("organiser", "/organise/trial/publish/"),
    ("organiser", "/admin/challenge/registration/"),
}


@pytest.fixture
def walker_at(db, sent_tasks, settings, caplog):
    settings.HAS_MAIL_SERVER, settings.API_REQUESTS_PER_SECOND = True, 100_000
    caplog.set_level(logging.INFO)

    def make(stage):
        with TestCase.captureOnCommitCallbacks(execute=True):
            return Walker(world.build(stage))

    return make


@pytest.fixture
def drawing_left_out(monkeypatch):
    monkeypatch.setattr("reporting.document.spec_as_svg", lambda spec: b"<svg/>")
    monkeypatch.setattr("reporting.document._script", lambda: "")


def is_refusal(response):
    return response.status_code in (401, 403, 404, 405) or "/accounts/login/?" in response.get("Location", "")


def requests_for(route, rule, stage):
    """Each person with each method. Those that cannot differ between stages are made in one stage only."""
    for person, method in product(sorted(ANYONE), route.methods):
        allowed = rule.read | rule.write
        is_alike_in_all_stages = (
            (method not in ("GET", "POST") and not route.name.startswith("api:"))
            # What organisers do has tests of its own, and the panel's door knows no challenge.
            or (method != "GET" and person in ORGANISER & rule.write)
            or (method != "GET" and person not in STAFF and route.name.startswith("admin:"))
            or (person == "outsider" and route.name.startswith("admin:"))
        )
        # The administrator organises every challenge, so is asked where that is not the whole story.
        is_like_the_organiser = person == "administrator" and "organiser" in allowed
        if not is_like_the_organiser and (stage == "open" or not is_alike_in_all_stages):
            yield person, method


def visit(walker, route, rule, address):
    for person, method in requests_for(route, rule, walker.world.stage):
        response, changes = walker.ask(person, method, address)
        asked = f"{method} {address} ({route.name}) by {person}"
        may_read, may_write = person in rule.read, person in rule.write
        if method == "GET" and may_read and is_refusal(response) and response.status_code != 405:
            walker.faults.append(f"{asked} is refused with {response.status_code}")
        if not (may_read or may_write or is_refusal(response)):
            walker.faults.append(f"{asked} is answered with {response.status_code}")
        if method == "GET" and person in ORGANISER:
            changes -= {"challenge_auditevent", *["submissions_job"] * (route.name == "opening-check")}
        if changes and not (may_write and method != "GET"):
            walker.faults.append(f"{asked} changes {sorted(changes)}")


def finish(walker, caplog):
    walker.read_mail()
    walker.search_text("the log", "the log", "log", caplog.text)
    if walker.faults:
        pytest.fail("\n".join(dict.fromkeys(walker.faults)), pytrace=False)


def test_the_table_has_every_route_and_no_other(walker_at):
    known = {*routes.rules_of(walker_at("open").world), *routes.ACCOUNT_PAGES.split()}
    assert sorted(ROUTES.keys() - known) == [], "Say in tests/access/routes.py who may reach these."
    assert sorted(known - ROUTES.keys()) == [], "These routes are gone."


@pytest.mark.parametrize("stage", world.STAGES)
def test_each_person_gets_what_is_theirs_and_no_more(stage, walker_at, drawing_left_out, caplog):
    walker = walker_at(stage)
    for name, rules in routes.rules_of(walker.world).items():
        for rule in rules:
            for address in routes.addresses(walker.world, ROUTES[name], rule.values):
                visit(walker, ROUTES[name], rule, address)
    finish(walker, caplog)

    # The searches can succeed: each secret was met by someone who may see it, and hostile texts by readers.
    unseen = {label for label in walker.canaries if "organiser" not in walker.seen[label]}
    assert unseen == {"the owner's invitation", "the rival's invitation"}
    if stage == "open":
        assert all(walker.seen[label] for label in unseen)
        assert walker.changed >= WRITES_THAT_WORK
    assert walker.labels >= SHOWN


def test_account_pages_hold_no_secret(walker_at, caplog):
    walker = walker_at("open")
    for name in routes.ACCOUNT_PAGES.split():
        for address in routes.addresses(walker.world, ROUTES[name], {}):
            for person, method in product(("visitor", "rival"), ("GET", "POST")):
                walker.ask(person, method, address)
    finish(walker, caplog)


def test_every_page_figure_and_table_of_the_public_results(walker_at, caplog):
    walker = walker_at("published")
    addresses = list(dict.fromkeys(routes.exhibits(walker.world, "v1")))
    for address in addresses:
        response, _ = walker.ask("visitor", "GET", address)
        assert response.status_code == 200, address
        if address.endswith(".svg"):
            ElementTree.fromstring(response.content)
    finish(walker, caplog)
    assert {address.rpartition(".")[2] for address in addresses} >= {"svg", "csv"}
    assert walker.labels >= {"owners", "write-up", "column"}
