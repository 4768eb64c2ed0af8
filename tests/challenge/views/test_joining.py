import pytest

from challenge import invitations
from challenge.models import Challenge, Registration, Team
from tests import site
from tests.pages import HOSTILE, browse, hidden_fields, text

JOIN, TEAM = "/challenges/trial/join/", "/challenges/trial/team/"


def team_link(name="Owls"):
    return invitations.link_to(Team.objects.get(name=name))


def test_terms_and_team_take_one_step(cast):
    cast.challenge.terms.create(version=1, text="Be kind.")
    client = browse(cast.outsider)
    assert "Be kind." in text(client.get(JOIN))
    response = client.post(JOIN, {"terms": 1, "team_name": HOSTILE}, follow=True)
    assert f"Your team is {HOSTILE}." in text(response)
    assert "<img" not in response.text + client.get(TEAM).text
    registration = cast.outsider.registrations.get()
    assert (registration.team.name, registration.acceptances.get().terms.version) == (HOSTILE, 1)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"team_name": "Larks"}, "Read and accept version 2"),
        ({"terms": 1, "team_name": "Larks"}, "Read and accept version 2"),
        ({"terms": "x"}, "Fill it in again"),
        ({"terms": 2, "team_name": "owls"}, "Another team has that name."),
    ],
)
def test_a_refused_join_leaves_nothing_behind(cast, fields, message):
    cast.challenge.terms.create(version=2, text="Be kind.")
    assert message in text(browse(cast.outsider).post(JOIN, fields))
    assert not cast.outsider.registrations.exists()


def test_a_member_accepts_new_terms_and_keeps_their_team(cast):
    cast.challenge.terms.create(version=1, text="Be kind.")
    assert "Your team is Owls." in text(browse(cast.owner).post(JOIN, {"terms": 1}, follow=True))


def test_visitors_and_organisers_cannot_join(cast):
    assert "Create an account" in text(browse().post(JOIN, {"team_name": "Larks"}))
    assert "cannot enter as a team" in text(browse(cast.organiser).post(JOIN, {"team_name": "Larks"}))
    assert cast.challenge.registrations.count() == 3


def test_a_team_invitation_waits_for_approval(cast):
    Challenge.objects.update(needs_approval=True)
    client = browse(cast.outsider)
    assert "waiting for an organiser's approval" in text(client.post(team_link(), follow=True))
    assert cast.outsider.registrations.get().team is None
    cast.outsider.registrations.update(status=Registration.Status.APPROVED)
    assert f'href="{team_link()}"' in client.get(TEAM).text
    assert "Your team is Owls." in text(client.post(team_link(), follow=True))
    assert "You have an invitation" not in text(client.get("/"))


def test_someone_declined_cannot_come_back_by_a_link(cast):
    cast.challenge.registrations.create(user=cast.outsider, status=Registration.Status.DECLINED)
    assert "declined your registration" in text(browse(cast.outsider).post(team_link()))
    assert cast.outsider.registrations.get().team is None


@pytest.mark.parametrize("keeps_next", [True, False])
def test_an_invitation_survives_signing_up(cast, keeps_next):
    Challenge.objects.update(invitation_only=True)
    link, client = f"/invitations/{cast.challenge.invite_code}/", browse()
    assert f'/accounts/signup/?next={link}"' in client.get(link).text
    account = {"username": "ada", "email": "ada@example.org", "password1": site.PASSWORD}
    fields = {**account, "password2": site.PASSWORD, "next": link if keeps_next else ""}
    response = client.post("/accounts/signup/", fields, follow=True)
    assert response.request["PATH_INFO"] == link if keeps_next else f'href="{link}"' in response.text
    assert client.get("/challenges/trial/").status_code == 404
    assert "Your team is Larks." in text(client.post(link, {"team_name": "Larks"}, follow=True))


def test_no_link_opens_a_draft(cast):
    Challenge.objects.update(is_draft=True)
    for link in (team_link(), f"/invitations/{cast.challenge.invite_code}/"):
        assert browse(cast.outsider).get(link).status_code == 404


def test_only_members_see_the_link_and_renewing_ends_the_old_one(cast):
    old = team_link()
    assert old in browse(cast.teammate).get(TEAM).text
    assert all(old not in browse(user).get(TEAM).text for user in (None, cast.rival, cast.outsider))
    browse(cast.owner).post(TEAM + "renew/")
    assert browse(cast.outsider).get(old).status_code == 404
    assert browse(cast.outsider).get(team_link()).status_code == 200


def test_leaving_and_moving(cast):
    client = browse(cast.rival)
    assert "already in a team" in text(client.post(team_link(), hidden_fields(client.get(team_link()))))
    assert "You have left the team." in text(client.post(TEAM + "leave/", follow=True))
    assert "Your team is ready." in text(client.post(TEAM, {"team_name": "Larks"}, follow=True))
    site.send(cast.rival, cast.challenge)
    assert "nobody can leave it" in text(client.post(TEAM + "leave/"))


def test_invitations_by_mail_are_limited(cast, settings, mailoutbox, django_capture_on_commit_callbacks):
    client = browse(cast.owner)

    def invite(address):
        with django_capture_on_commit_callbacks(execute=True):
            return client.post(TEAM + "invite/", {"address": address})

    assert "sends no e-mail" in text(invite("ada@example.org"))
    settings.HAS_MAIL_SERVER = True
    assert "Enter one e-mail address" in text(invite("a@example.org\nBcc: b@example.org"))
    statuses = [invite(f"{i}@example.org").status_code for i in range(invitations.MAILS_PER_DAY + 1)]
    assert statuses == [302] * invitations.MAILS_PER_DAY + [429]
    assert len(mailoutbox) == invitations.MAILS_PER_DAY
    assert team_link() in mailoutbox[0].body
