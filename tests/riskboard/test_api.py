import errno

import pytest
from django.core.cache.backends.locmem import LocMemCache
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from challenge import phases, storage
from challenge.models import Challenge, Phase
from riskboard.api import callers
from riskboard.models import Token
from submissions.models import Submission
from tests import site

TRIAL = "/api/v1/challenges/trial"


def caller(user):
    return Client(headers={"Authorization": f"Bearer {Token.issue(user, 'test')}"})


def upload(client, data=None, phase="open", to="submissions", headers=None, **fields):
    file = SimpleUploadedFile("scores.csv", data or site.predictions_file(phase))
    return client.post(f"{TRIAL}/phases/{phase}/{to}", {"file": file, **fields}, headers=headers)


def put(client, path, **body):
    return client.put(TRIAL + path, body, "application/json")


def test_from_joining_to_a_score(cast):
    cast.challenge.terms.create(version=1, text="Be careful.")
    cast.challenge.files.create(name="training.csv", file_hash=storage.store(b"id\n1\n"), size=5)
    api = caller(cast.outsider)
    details = api.get(TRIAL).json()
    assert [(phase["slug"], phase["state"]) for phase in details["phases"]] == [
        ("open", "open"),
        ("final", "open"),
    ]
    assert api.get(f"{TRIAL}/files/training.csv").status_code == 403
    assert put(api, "/registration").status_code == 409
    assert put(api, "/registration", terms_version=details["terms"]["version"]).json() == {
        "status": "approved"
    }
    assert api.get(f"{TRIAL}/files/training.csv").getvalue() == b"id\n1\n"
    assert upload(api).status_code == 403
    assert api.post(f"{TRIAL}/team", {"name": "Newts"}, "application/json").json()["members"] == ["outsider"]
    assert upload(api, to="checks").json() == {"rows": 157, "notices": []}

    accepted = upload(api)
    assert (accepted.status_code, accepted.json()["status"]) == (202, "queued")
    site.work()
    entry = api.get(f"/api/v1/submissions/{accepted.json()['id']}").json()
    (row,) = Client().get(f"{TRIAL}/phases/open/leaderboard").json()["rows"]
    assert (entry["status"], entry["score"], entry["ci"]) == ("scored", row["score"], row["ci"])
    assert (row["rank"], row["team"], row["is_reference"]) == (1, "Newts", False)
    assert api.get(f"{TRIAL}/phases/open/submissions").json()["submissions"] == [entry]
    assert api.get(f"{TRIAL}/phases/open/quota").json()["left_today"] == 4
    assert api.get(f"/api/v1/submissions/{entry['id']}/file").getvalue() == site.predictions_file()


def test_a_teams_code_opens_an_invitation_only_challenge(cast):
    Challenge.objects.update(invitation_only=True)
    code = caller(cast.owner).get(f"{TRIAL}/team").json()["invite_code"]
    api = caller(cast.outsider)
    assert put(api, "/registration").status_code == 404
    assert put(api, "/registration", invite_code=code).status_code == 200
    assert put(api, "/team", invite_code=code).json()["members"] == ["owner", "teammate", "outsider"]
    assert api.post(f"{TRIAL}/team/invite-code").json()["invite_code"] != code
    assert api.delete(f"{TRIAL}/team").status_code == 204
    assert put(api, "/team", invite_code=code).status_code == 404


def test_a_write_up_names_only_the_datas_variables(cast):
    api = caller(cast.owner)
    assert put(api, "/write-up", variables=["shoe size"]).status_code == 422
    assert put(api, "/write-up", code_url="javascript:alert(1)").status_code == 422
    assert put(api, "/write-up", text="Cox.", variables=["psa"]).status_code == 200
    assert caller(cast.teammate).get(f"{TRIAL}/write-up").json()["variables"] == ["psa"]


def test_each_refusal_has_its_status(cast, monkeypatch):
    api = caller(cast.owner)
    assert upload(Client()).status_code == 401
    assert Client(headers={"Authorization": "Bearer wrong"}).get(TRIAL).status_code == 401
    bad = upload(api, site.predictions_file() + b"STRANGER,1\n")
    assert (bad.status_code, "STRANGER" in bad.json()["detail"]) == (422, True)
    assert api.post(f"{TRIAL}/phases/open/submissions").json()["detail"] == "file: Field required."
    with monkeypatch.context() as patch:
        patch.setattr("scoring.inputs.limits.MAX_BYTES", 100)
        assert upload(api).status_code == 413
    Phase.objects.update(total=1)
    key = {"Idempotency-Key": "first"}
    assert upload(api, headers=key).json()["id"] == upload(api, headers=key).json()["id"]
    assert upload(api, site.predictions_file(seed=1), headers=key).status_code == 409
    assert upload(api).status_code == 429
    phases.close(cast.open, None)
    assert upload(caller(cast.rival)).status_code == 403


@pytest.mark.parametrize(
    ("path", "detail"),
    [
        ("challenges/trail", "There is no challenge of that short name, or it is not yours to see."),
        ("challenges/trial/phases/1/quota", "The challenge has no such phase. Its phases are: open, final."),
        ("challenges/trial/results", "There is no such thing, or it is not yours to see."),
        ("submissions/1", "The API has no such route. /api/v1/docs lists them."),
    ],
)
def test_a_404_says_what_is_missing(cast, path, detail):
    response = caller(cast.owner).get(f"/api/v1/{path}")
    assert (response.status_code, response.json()["detail"]) == (404, detail)


def test_a_hidden_challenge_is_answered_like_one_that_does_not_exist(cast):
    Challenge.objects.update(invitation_only=True)
    api = caller(cast.outsider)
    hidden, absent = (api.get(f"/api/v1/challenges/{slug}/phases/1/quota") for slug in ("trial", "trail"))
    assert (hidden.status_code, hidden.content) == (404, absent.content)


def test_an_ambiguous_column_can_be_chosen(cast):
    ids, risk, _, _ = site.cohort("open")
    data, api = site.table("id,cox,forest", ids, risk, -risk), caller(cast.owner)
    assert upload(api, data).json()["candidates"] == ["cox", "forest"]
    assert upload(api, data, score_column="forest").status_code == 202
    site.work()
    assert Submission.objects.get().score.value < 0.3


def test_a_sealed_score_reaches_only_organisers(cast):
    place = f"/api/v1/submissions/{upload(caller(cast.owner), phase='final').json()['id']}"
    site.work()
    entry = caller(cast.teammate).get(place).json()
    assert (entry["status"], entry["score"], entry["ci"]) == ("scored", None, None)
    assert caller(cast.organiser).get(place).json()["score"] > 0.6
    assert [caller(user).get(place).status_code for user in (cast.rival, cast.other_organiser)] == [404, 404]
    assert Client().get(f"{TRIAL}/phases/final/leaderboard").json()["rows"] == []


def test_a_full_disk_is_a_503_that_costs_nothing(cast, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(storage, "store", full)
    assert upload(caller(cast.owner)).status_code == 503
    assert not Submission.objects.exists()


@pytest.mark.parametrize("ends", ["revoked", "deactivated"])
def test_a_token_is_stored_hashed_and_ends_with_its_owner(cast, ends):
    text = Token.issue(cast.owner, "laptop")
    api = Client(headers={"Authorization": f"Bearer {text}"})
    assert text[3:] not in str(Token.objects.values().get())
    assert api.get(f"{TRIAL}/team").status_code == 200
    if ends == "revoked":
        Token.objects.all().delete()
    else:
        cast.owner.is_active = False
        cast.owner.save()
    assert api.get(f"{TRIAL}/team").status_code == 401


def test_a_session_cookie_is_no_token(cast, client):
    client.force_login(cast.owner)
    assert upload(client).status_code == 401


def test_a_burst_passes_and_a_flood_does_not(cast, settings, monkeypatch):
    settings.API_REQUESTS_PER_SECOND = 2
    monkeypatch.setattr(callers, "_allowances", LocMemCache("test", {}))
    monkeypatch.setattr(callers, "monotonic", lambda: 0.0)
    api = caller(cast.owner)
    assert [api.get(f"{TRIAL}/team").status_code for _ in range(11)] == [200] * 10 + [429]
    assert caller(cast.rival).get(f"{TRIAL}/team").status_code == 200
    monkeypatch.setattr(callers, "monotonic", lambda: 0.5)
    assert api.get(f"{TRIAL}/team").status_code == 200


def test_new_terms_do_not_keep_a_team_from_its_write_up(cast):
    cast.challenge.terms.create(version=1, text="New terms.")
    assert caller(cast.owner).get(f"{TRIAL}/write-up").status_code == 200
    assert caller(cast.outsider).get(f"{TRIAL}/write-up").status_code == 403
