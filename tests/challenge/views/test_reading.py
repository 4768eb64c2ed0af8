from datetime import datetime, timedelta, timezone

import pytest

from challenge import membership, phases, storage
from challenge.models import Challenge
from tests import site
from tests.pages import HOSTILE, browse, text

URL = "/challenges/trial/"


def test_an_empty_site_welcomes_and_shows_staff_the_way(db):
    visitor, staff = browse().get("/"), browse(site.make_user("ada", is_staff=True)).get("/")
    assert "Welcome. No challenge is open yet" in text(visitor)
    assert "Set up a challenge" not in text(visitor)
    assert "Set up a challenge" in text(staff)


def test_the_front_page_gives_state_deadline_and_label(cast):
    cast.open.closes = datetime(2099, 3, 1, 23, 59, tzinfo=timezone(timedelta(hours=-8)))
    cast.open.save()
    assert "Simulated trial open simulated data Open · Closes 2 Mar 2099, 07:59 UTC" in text(
        browse().get("/")
    )


def test_running_challenges_come_before_newer_ones_that_have_ended(cast):
    Challenge.objects.exclude(pk=cast.challenge.pk).update(is_draft=True)
    Challenge.objects.create(slug="newer", title="Newer", is_draft=False)

    def order():
        return [challenge.slug for challenge in browse().get("/").context["page"]]

    assert order() == ["trial", "newer"]
    phases.close(cast.open, None)
    phases.close(cast.final, None)
    assert order() == ["newer", "trial"]


CLASSES = {"type": "categories", "classes": ["none", "low", "high"]}
BY_COHORT = "It is computed within each cohort, and averaged by cohort size."


@pytest.mark.parametrize(
    ("scoring", "columns", "ending"),
    [
        ({}, {}, "1 is perfect."),
        ({}, {"cohort": "site"}, f"1 is perfect. {BY_COHORT}"),
        ({"within_cohorts": False}, {"cohort": "site"}, "1 is perfect."),
        (CLASSES, {"cohort": "site"}, f"The outcome is the class “high”. {BY_COHORT}"),
        (CLASSES | {"endpoint": ["low", "high"]}, {}, "The outcome is the class “low” or “high”."),
        (CLASSES | {"metric": "brier"}, {"cohort": "site"}, "0 is perfect."),
    ],
)
def test_a_score_names_its_endpoint_and_cohorts(db, scoring, columns, ending):
    challenge = Challenge.objects.create(slug="trial", is_draft=False, scoring=scoring, columns=columns)
    assert challenge.metric.meaning.endswith(ending)
    assert ending in text(browse().get(URL))


@pytest.mark.parametrize("hiding", ["is_draft", "invitation_only"])
def test_outsiders_cannot_find_a_private_challenge(cast, hiding):
    Challenge.objects.filter(slug="trial").update(**{hiding: True})
    outsider = browse(cast.outsider)
    assert "Simulated trial" not in text(outsider.get("/"))
    paths = ["", "join/", "data/", "team/", "submit/open/", "write-up/", "leaderboard/open/"]
    for path in [*paths, "leaderboard/open/table/", "leaderboard/open.csv", "submit/open/history/"]:
        assert outsider.get(URL + path).status_code == 404, path
    assert ("This is a draft" in text(browse(cast.organiser).get(URL))) == (hiding == "is_draft")


@pytest.mark.parametrize(
    ("reader", "step"),
    [
        (None, "Join the challenge"),
        ("outsider", "Join the challenge"),
        ("owner", "Submit predictions"),
        ("organiser", "Manage the challenge"),
    ],
)
def test_each_reader_has_one_next_step(cast, reader, step):
    response = browse(reader and getattr(cast, reader)).get(URL)
    assert step in text(response)
    assert response.text.count('class="button"') == 1


def test_the_next_step_follows_a_participant(cast):
    client = browse(cast.rival)
    membership.leave_team(cast.rival, cast.challenge)
    assert "Create or join a team first. Go to your team" in text(client.get(URL))
    cast.challenge.terms.create(version=1, text="Be kind.")
    assert "Read the terms" in text(client.get(URL))
    phases.close(cast.open, None)
    phases.close(cast.final, None)
    assert "Entries are closed. See the leaderboard" in text(client.get(URL))
    cast.challenge.phases.update(published_at=cast.open.opens)
    assert f'href="{URL}results/">Read them' in client.get(URL).text


def test_the_overview_explains_scoring_and_keeps_html_as_text(cast):
    Challenge.objects.update(description=f"# Aim\n**Bold** {HOSTILE}", credit="A <b>study</b> group")
    cast.challenge.announcements.create(title=HOSTILE, text="[x](javascript:go())")
    cast.challenge.pages.create(slug="faq", title=HOSTILE, text=HOSTILE)
    response = browse().get(URL)
    assert "<h2>Aim</h2>\n<p><strong>Bold</strong>" in response.text
    for words in (
        "higher means an earlier event",
        "month 6 to month 30",
        "5 a day, 15 in all",
        "<b>study</b>",
    ):
        assert words in text(response)
    for page in (response, browse().get(URL + "pages/faq/")):
        assert HOSTILE in text(page)
        assert "<img" not in page.text
        assert 'href="javascript' not in page.text


def test_downloads_wait_for_the_current_terms(cast):
    data = b"<script>go()</script>"
    file = cast.challenge.files.create(name='../a"\r\nb.html', file_hash=storage.store(data), size=len(data))
    url = f"{URL}data/{file.pk}/"
    assert browse().get(url).status_code == 302
    assert browse(cast.outsider).get(url).status_code == 403
    assert browse(cast.other_organiser).get(f"/challenges/elsewhere/data/{file.pk}/").status_code == 404
    response = browse(cast.owner).get(url)
    assert response.getvalue() == data
    assert response["Content-Disposition"] == 'attachment; filename="_a___b.html"'
    assert (response["Content-Type"], response["X-Content-Type-Options"]) == (
        "application/octet-stream",
        "nosniff",
    )
    cast.challenge.terms.create(version=1, text="Be kind.")
    refused = browse(cast.owner).get(url)
    assert (refused.status_code, "Accept the current version" in text(refused)) == (403, True)
    assert browse(cast.organiser).get(url).getvalue() == data
    assert "Be kind." in text(browse().get(URL + "terms/"))


def test_a_challenge_without_phases_has_no_broken_tab(cast):
    cast.challenge.phases.all().delete()
    for path in ("submit/", "leaderboard/"):
        assert "no phase yet" in text(browse().get(URL + path))
    assert browse().get("/").status_code == browse(cast.owner).get(URL).status_code == 200
