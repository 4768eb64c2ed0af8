"""Who reaches which page of the admin panel, and at what cost."""

import csv
import io
from datetime import datetime

import pytest
from django.contrib.auth.models import User

from challenge.models import AuditEvent, Registration, Team
from riskboard.admin.display import address, list_address
from riskboard.admin.site import site as admin_site
from submissions.models import Submission
from tests import site
from tests.pages import HOSTILE, body, browse
from tests.panel import crowd, furnish, pages_of


@pytest.fixture
def pages(cast):
    furnish(cast.challenge, cast.owner, cast.rival)
    return list(pages_of(cast.challenge))


def test_only_its_organisers_reach_a_challenge(cast, pages):
    records = AuditEvent.objects.count()
    organiser, visitor = browse(cast.organiser), browse()
    outsiders = [browse(user) for user in (cast.other_organiser, cast.owner)]
    for url in pages:
        assert organiser.get(url).status_code == 200, url
        assert visitor.get(url).url.startswith("/accounts/login/"), url
        for client in outsiders:
            assert client.get(url).status_code == 404, url
            assert client.post(url, {"reason": "None"}).status_code in (404, 405), url
    assert AuditEvent.objects.count() == records


def test_lists_searches_and_choices_hold_nothing_of_other_challenges(cast, pages):
    client = browse(cast.other_organiser)
    lists = [list_address(model, None) for model in admin_site._registry if model is not User]
    team = Team.objects.get(name="Owls")
    urls = [*lists, *(f"{url}?q=o" for url in lists), *pages_of(cast.other_challenge)]
    urls += [list_address(Submission, None, team=team.pk), list_address(Submission, None, "csv")]
    for url in urls:
        page = client.get(url, follow=True)
        assert page.status_code == 200, url
        shown = body(page)
        assert not [word for word in ("trial", "Owls", "Rooks", "teammate") if word in shown], url
    form = client.get(address(cast.other_challenge.phases.first())).context["adminform"].form
    assert {each.challenge for each in form.fields["validation"].queryset} == {cast.other_challenge}
    chosen = {"action": "decline_chosen", "index": 0, "_selected_action": cast.owner.registrations.get().pk}
    client.post(list_address(Registration, None), chosen)
    assert cast.owner.registrations.get().status == "approved"


def test_with_two_challenges_an_organiser_chooses(cast, pages):
    cast.other_challenge.organisers.add(cast.organiser)
    client = browse(cast.organiser)
    assert "For which challenge?" in client.get("/admin/challenge/page/add/").text
    for model in admin_site._registry:
        if model is not User:
            assert client.get(list_address(model, None), follow=True).status_code == 200
    assert "Owls" not in client.get(list_address(Team, cast.other_challenge)).text


@pytest.mark.parametrize(
    "path",
    [
        "auth/user/",
        "auth/user/1/change/",
        "auth/user/1/reset/",
        "auth/group/",
        "mfa/authenticator/",
        "password_change/",
        "autocomplete/",
        "r/1/1/",
        "challenge/team/1/delete/",
        "challenge/team/1/history/",
    ],
)
def test_pages_that_organisers_do_not_have(cast, path):
    assert browse(cast.organiser).get(f"/admin/{path}").status_code == 404


def test_a_list_filters_only_by_what_it_offers(cast):
    url = list_address(Registration, cast.challenge, user__password__startswith="md5")
    assert browse(cast.organiser).get(url).status_code == 400


def test_users_text_stays_text_and_no_page_holds_an_outcome_or_inline_code(cast, pages):
    Team.objects.filter(name="Owls").update(name=HOSTILE, disqualified_because=HOSTILE)
    Submission.objects.update(file_name=HOSTILE)
    client, patient = browse(cast.organiser), cast.final.validation.outcomes().ids[7]
    for url in pages_of(cast.challenge):
        page = body(client.get(url))
        if "/csv/" in url:
            assert ',"=1+1' not in page
        else:
            assert not [bad for bad in ("<img", "<style", " style=", "<script>", patient) if bad in page], url
    assert "'=1+1" in body(client.get(list_address(Team, cast.challenge, "csv")))


def test_queries_do_not_grow(cast, pages):
    client = browse(cast.organiser)

    def counts():
        found = {}
        for url in pages:
            with site.recording_sql() as queries:
                page = client.get(url)
                assert (page.status_code, bool(body(page))) == (200, True)
            assert not [query for query in queries if "resampled" in query], url
            found[url] = len(queries)
        return found

    crowd(cast.challenge, teams=2, entries_each=1)
    before = counts()
    crowd(cast.challenge, teams=60, entries_each=2)
    site.make_challenge("another")
    assert counts() == before


def test_a_long_list_is_sent_in_pieces_with_every_digit(cast):
    crowd(cast.challenge, teams=50, entries_each=50)
    pieces = list(browse(cast.organiser).get(list_address(Submission, cast.challenge, "csv")))
    assert len(pieces) > 2
    rows = list(csv.DictReader(io.StringIO(b"".join(pieces).decode())))
    assert [(row["id"], datetime.fromisoformat(row["sent"]), float(row["score"])) for row in rows] == [
        (str(entry.pk), entry.created_at, entry.score.value)
        for entry in Submission.objects.select_related("score").order_by("-created_at", "-pk")
    ]
