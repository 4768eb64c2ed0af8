"""A real site behind the real proxy, set up as docs/hosting.md says."""

import re
from types import SimpleNamespace

import pytest

from challenge import storage
from tests import hosted
from tests.live import LiveSite, wait_for, write_bundle
from tests.riskboard.hosting.caddy import Caddy
from tests.servers import NotInstalledError
from tests.simulated import predictions_file

pytestmark = [pytest.mark.live, pytest.mark.servers]
PASSWORD = "a long and unusual password"


@pytest.fixture(scope="module")
def public(tmp_path_factory):
    with LiveSite(tmp_path_factory.mktemp("proxied")) as site:
        try:
            proxy = Caddy(site.port)
        except NotInstalledError as error:
            pytest.skip(str(error))
        site.environment |= {"RISKBOARD_SITE_URL": proxy.url, "RISKBOARD_PROXIES": "1"}
        site.run("challenge", "import", write_bundle(site.folder / "bundle"))
        added = site.run("user", "add", "ada", "--join", "trial/Owls", "--password-stdin", stdin=PASSWORD)
        hosted.start_web(site)
        site.start("worker", "--queue", "scoring")
        with proxy:
            yield SimpleNamespace(site=site, proxy=proxy, token=added.stdout.split()[-1])


@pytest.fixture
def api(public):
    with public.proxy.client(headers={"Authorization": f"Bearer {public.token}"}) as client:
        yield client


def padded_file():
    """Some 16 MB, which is more than the proxy buffers."""
    header, *rows = predictions_file().splitlines()
    return b"\n".join([header + b",note", *(row + b"," + b"x" * 100_000 for row in rows)])


def quota_left(api):
    return api.get(hosted.UPLOADS.replace("submissions", "quota")).json()["left_in_phase"]


def stop_web(site):
    site.kill(next(process for process in site.processes if "web" in process.args))


@pytest.mark.parametrize("claimed", ["http", "https"])
def test_plain_http_leads_to_https_whatever_the_client_claims(public, claimed):
    with public.proxy.client(headers={"X-Forwarded-Proto": claimed}) as client:
        plain = client.get(f"http://localhost:{public.proxy.plain_port}/accounts/login/?next=/")
        assert (plain.status_code, plain.headers["Location"]) == (
            308,
            f"{public.proxy.url}/accounts/login/?next=/",
        )
        secure = client.get(plain.headers["Location"])
    assert secure.status_code == 200
    assert "max-age=31536000" in secure.headers["Strict-Transport-Security"]
    assert "Alt-Svc" not in secure.headers, "It would offer HTTP/3 on a UDP port that is not published."


def test_a_log_in_has_secure_cookies_and_needs_this_sites_form(public):
    with public.proxy.client(headers={"Origin": "https://elsewhere.example"}) as client:
        assert hosted.log_in(client, "ada", PASSWORD).status_code == 403
        client.headers["Origin"] = public.proxy.url
        assert client.post("/accounts/login/", data={"login": "ada", "password": PASSWORD}).status_code == 403
        assert hosted.log_in(client, "ada", PASSWORD).status_code == 302
        secure = {cookie.name for cookie in client.cookies.jar if cookie.secure}
        assert {"sessionid", "csrftoken"} <= secure
        assert client.get("/accounts/password/change/").status_code == 200


def test_log_in_limits_count_the_clients_real_address(public):
    def is_stopped(address, number):
        headers = {"Origin": public.proxy.url, "X-Forwarded-For": f"127.0.1.{number}"}
        with public.proxy.client(address, headers=headers) as client:
            return "Too many failed" in hosted.log_in(client, f"nobody-{number}", "wrong").text

    assert [is_stopped("127.0.0.2", number) for number in range(11)] == [False] * 10 + [True]
    assert not is_stopped("127.0.0.3", 11)


@pytest.mark.parametrize("make_file", [predictions_file, padded_file])
def test_an_upload_arrives_whole_and_is_scored(public, api, make_file):
    data = make_file()
    answer = api.post(hosted.UPLOADS, files={"file": data})
    assert answer.status_code == 202
    assert (public.site.folder / "data/files" / storage.name_of(storage.digest(data))).is_file()
    hosted.scored(api, answer.json()["id"])
    assert {row["team"]: row["score"] for row in api.get(hosted.BOARD).json()["rows"]}["Owls"] > 0.6


def test_refusals_keep_their_messages_and_use_no_quota(api):
    before = quota_left(api)
    form = api.build_request("POST", hosted.UPLOADS, files={"file": padded_file()})
    chunked = api.post(
        hosted.UPLOADS, content=iter([form.read()]), headers={"Content-Type": form.headers["Content-Type"]}
    )
    assert (chunked.status_code, "not in chunks" in chunked.text) == (411, True)
    too_large = api.post(hosted.UPLOADS, files={"file": bytes(104_000_000)})
    assert (too_large.status_code, "at most 100 MB" in too_large.text) == (413, True)
    assert quota_left(api) == before


def test_the_proxys_log_holds_no_secret(public, api):
    """Only trouble is logged, so the web server is away."""
    invitation, key = re.search(r"https\S+/accounts/first/([^/]+)/", public.site.log.read_text()).group(0, 1)
    assert api.get(invitation).status_code == 200
    earlier = public.proxy.log.read_text().count('"status":502')
    stop_web(public.site)
    try:
        headers = {"Referer": invitation, "Cookie": "sessionid=secret-session"}
        assert api.get(f"{invitation}?key={key}", headers=headers).status_code == 502
    finally:
        hosted.start_web(public.site)
    wait_for(lambda: public.proxy.log.read_text().count('"status":502') > earlier)
    log = public.proxy.log.read_text()
    assert [secret for secret in (key, public.token, "secret-session") if secret in log] == []
