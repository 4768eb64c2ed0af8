import re
import time

import pytest
from allauth.mfa.totp.internal.auth import format_hotp_value, hotp_value
from django.conf import settings
from django.contrib.auth.models import User
from django.test import Client

from challenge.models import Team
from leaderboard import standings
from riskboard.accounts import people
from riskboard.models import Token
from tests import site

NEW_PASSWORD = "another long password"


def log_in(client, name, password=site.PASSWORD):
    return client.post("/accounts/login/", {"login": name, "password": password})


def confirm_password(client):
    client.post("/accounts/reauthenticate/", {"password": site.PASSWORD})


def is_logged_in(client):
    return client.get("/accounts/").status_code == 200


def sign_up(client, name, path="/accounts/signup/"):
    return client.post(path, {"username": name, "password1": NEW_PASSWORD, "password2": NEW_PASSWORD})


def test_without_a_mail_server_signing_up_logs_in(db, client):
    sign_up(client, "ada")
    assert is_logged_in(client)
    assert not User.objects.get().is_staff


def test_without_a_mail_server_an_administrator_hands_out_the_reset_link(cast, client):
    assert "riskboard user reset" in client.get("/accounts/password/reset/").text
    link = people.reset_link(cast.owner).removeprefix(settings.SITE_URL)
    client.post(client.get(link).url, {"password1": NEW_PASSWORD, "password2": NEW_PASSWORD})
    log_in(client, "OWNER", NEW_PASSWORD)
    assert is_logged_in(client)
    assert "Bad Token" in Client().get(link, follow=True).text


def test_the_first_run_link_works_once(db, client):
    assert client.get("/accounts/first/guess/").status_code == 404
    path = f"/accounts/first/{people.first_run_key()}/"
    sign_up(client, "founder", path)
    assert User.objects.get().is_superuser
    assert is_logged_in(client)
    assert sign_up(Client(), "latecomer", path).status_code == 404


def test_guessing_passwords_is_limited(cast, client):
    for _ in range(5):
        log_in(client, "owner", "a guess")
    assert "Too many failed login attempts" in log_in(client, "owner").text
    assert not is_logged_in(client)


@pytest.mark.parametrize("door", ["/accounts/login/", "/admin/login/"])
def test_a_second_factor_guards_every_door(cast, client, door):
    def code(secret):
        return format_hotp_value(hotp_value(secret, int(time.time()) // 30))

    log_in(client, "organiser")
    confirm_password(client)
    secret = client.get("/accounts/2fa/totp/activate/").context["form"].secret
    client.post("/accounts/2fa/totp/activate/", {"code": code(secret)})
    later = Client()
    later.post(door, {"login": "organiser", "username": "organiser", "password": site.PASSWORD})
    assert not is_logged_in(later)
    log_in(later, "organiser")
    later.post("/accounts/2fa/authenticate/", {"code": code(secret)})
    assert is_logged_in(later)


def test_a_token_is_shown_once_and_only_its_owner_revokes_it(cast, client):
    client.force_login(cast.owner)
    text = re.search(r"rb_\w+", client.post("/accounts/tokens/", {"name": "laptop"}).text)[0]
    assert text not in client.get("/accounts/tokens/").text
    revoke = f"/accounts/tokens/{Token.find(text).pk}/revoke/"
    rival = Client()
    rival.force_login(cast.rival)
    rival.post(revoke)
    assert Token.find(text)
    client.post(revoke)
    assert Token.find(text) is None


def test_exporting_and_deleting_an_account_leaves_the_standings(cast, client):
    entry = site.send(cast.rival, cast.challenge)
    site.work()
    before = standings.derive(cast.open)
    log_in(client, "rival")
    exported = client.get("/accounts/export/").json()
    assert (exported["challenges"][0]["team"], exported["submissions"][0]["id"]) == ("Rooks", str(entry.pk))
    assert "reauthenticate" in client.post("/accounts/delete/").url
    confirm_password(client)
    client.post("/accounts/delete/")
    assert not User.objects.filter(username="rival").exists()
    assert standings.derive(cast.open) == before != []


def test_deleting_its_last_member_removes_a_team_without_entries(cast):
    people.delete(cast.owner)
    people.delete(cast.rival)
    assert list(Team.objects.values_list("name", flat=True)) == ["Owls"]


def test_a_challenge_keeps_an_organiser(cast, client):
    log_in(client, "organiser")
    confirm_password(client)
    assert "only organiser" in client.post("/accounts/delete/").text
    assert User.objects.filter(username="organiser").exists()
