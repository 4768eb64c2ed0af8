"""Real web servers: behind a proxy, on PostgreSQL and on S3."""

import http.client
import json
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import httpx
import pytest

from challenge import storage
from tests import hosted, simulated
from tests.live import wait_for, write_bundle

pytestmark = pytest.mark.live
HOST = "challenge.example.org"
CLIENT_ADDRESS = """
from allauth.core.internal.httpkit import get_client_ip
from django.test import RequestFactory
headers = {"X-Forwarded-For": "127.0.0.9, 127.0.0.2", "X-Forwarded-Proto": "https"}
request = RequestFactory().get("/", headers=headers)
print(get_client_ip(request), request.scheme)
"""


@pytest.mark.parametrize(("proxies", "believed"), [("", "127.0.0.1 http"), ("1", "127.0.0.2 https")])
def test_forwarded_headers_count_only_behind_a_proxy(live_site, proxies, believed):
    assert hosted.python(live_site, CLIENT_ADDRESS, RISKBOARD_PROXIES=proxies) == believed


def test_an_https_site_behind_a_proxy(live_site):
    live_site.environment |= {"RISKBOARD_SITE_URL": f"https://{HOST}", "RISKBOARD_PROXIES": "1"}
    hosted.start_web(live_site)  # It waits for /healthz, over plain HTTP.
    with live_site.client() as client:
        plain = client.get("/accounts/login/")
        secure = client.get("/accounts/login/", headers={"Host": HOST, "X-Forwarded-Proto": "https"})
    assert (plain.status_code, plain.headers["Location"]) == (301, f"https://{HOST}/accounts/login/")
    assert secure.status_code == 200
    assert "max-age=31536000" in secure.headers["Strict-Transport-Security"]
    assert "; Secure" in secure.headers["Set-Cookie"]
    invitation, *lines = live_site.log.read_text().splitlines()
    assert f"https://{HOST}/accounts/first/" in invitation
    assert [json.loads(line)["status"] for line in lines] == [301, 200]


def test_stalled_and_chunked_requests(live_site):
    live_site.environment["RISKBOARD_CLIENT_TIMEOUT"] = "1"
    hosted.start_web(live_site)
    with ExitStack() as stack:
        clients = [
            stack.enter_context(socket.create_connection(("127.0.0.1", live_site.port), 60)) for _ in range(8)
        ]
        for client in clients:
            client.sendall(b"GET / HTTP/1.1\r\nHost: 127")
        assert [client.recv(100) for client in clients] == [b""] * 8
    with live_site.client() as client:
        chunked = client.post(hosted.UPLOADS, content=iter([b"id,score\n"]))
    assert (chunked.status_code, "Content-Length" in chunked.json()["detail"]) == (411, True)


def test_a_refusal_reaches_a_client_that_sends_everything_first(live_site):
    """If the connection closed on an unread body, a proxy would often answer 502 instead."""
    hosted.start_web(live_site)
    with closing(http.client.HTTPConnection("127.0.0.1", live_site.port, timeout=60)) as client:
        client.request("POST", hosted.UPLOADS, bytes(20_000_000))
        answer = client.getresponse()
        assert (answer.status, b"Send a valid API token" in answer.read()) == (401, True)


def test_serve_is_quiet_from_start_to_stop(live_site):
    process = live_site.serve()
    wait_for(lambda: "first organiser" in live_site.log.read_text())
    with live_site.client() as client:
        client.get("/")
    process.send_signal(signal.SIGTERM)
    process.wait()
    first_words = [line.split()[0] for line in live_site.log.read_text().splitlines()]
    assert first_words == ["Starting.", "riskboard", "Make"], live_site.log.read_text()


@pytest.mark.servers
def test_hosts_that_start_together_migrate_once(live_site, postgres):
    def start(host):
        folder = str(live_site.folder / host)
        live_site.run("user", "add", host, RISKBOARD_DATA=folder, **postgres.environment)

    with ThreadPoolExecutor() as pool:
        list(pool.map(start, ["a", "b", "c"]))
    with postgres.connect() as database:
        assert database.execute("SELECT count(*) FROM auth_user").fetchone() == (3,)
        assert database.execute(
            "SELECT bool_and(n = 1) FROM (SELECT count(*) n FROM django_migrations GROUP BY app, name) t"
        ).fetchone() == (True,)


@pytest.mark.servers
def test_connections_are_bounded_and_a_frozen_database_hangs_no_request(live_site, postgres):
    live_site.environment |= {**postgres.environment, "RISKBOARD_DATABASE_TIMEOUT": "2"}
    hosted.start_web(live_site)
    with live_site.client() as client:
        with ThreadPoolExecutor(30) as pool:
            assert set(pool.map(lambda _: client.get("/healthz").status_code, range(120))) == {200}
        with postgres.connect("postgres") as database:
            (count,) = database.execute(
                "SELECT count(*) FROM pg_stat_activity WHERE datname = 'riskboard'"
            ).fetchone()
        assert 1 <= count <= 8
        postgres.freeze()
        assert client.get("/").status_code == 503
        postgres.thaw()
        assert client.get("/").status_code == 200


@pytest.mark.servers
def test_files_on_s3_are_private_and_an_outage_costs_no_quota(live_site, s3):
    live_site.environment |= s3.environment
    live_site.run("challenge", "import", write_bundle(live_site.folder / "bundle", quota=1))
    token = live_site.add_member("ada", "Owls")
    hosted.start_web(live_site)
    with live_site.client(token) as api:
        s3.kill()
        assert hosted.upload(api).status_code == 503
        s3.start()
        assert hosted.upload(api).status_code == 202
    keys = s3.keys()
    assert storage.name_of(storage.digest(simulated.predictions_file())) in keys
    assert not (live_site.folder / "data/files").exists()
    assert httpx.get(f"{s3.url}/{s3.bucket}/{keys[0]}", trust_env=False).status_code == 403
    again = f"""
import pytest
from challenge import storage
from django.core.files.storage import default_storage
data = {simulated.predictions_file()!r}
assert storage.load(storage.store(data)) == data
pytest.raises(FileNotFoundError, storage.load, "0" * 64)
size, pieces = storage.stream(large := storage.store(bytes(3 * storage.PIECE_BYTES)))
assert sum(map(len, pieces)) == size == 3 * storage.PIECE_BYTES
assert storage.opened(large).seek(0, 2) == size
default_storage.delete(storage.name_of(large))
pytest.raises(ValueError, default_storage.url, "any")
from django.utils import timezone
soon = timezone.now() + timezone.timedelta(minutes=1)
assert storage.set_aside_before(soon) == []
storage.set_aside(spare := storage.store(b"spare"))
assert (storage.load(spare), storage.set_aside_before(soon)) == (b"spare", [spare])
storage.remove_set_aside(spare)
pytest.raises(FileNotFoundError, storage.load, spare)
"""
    hosted.python(live_site, again)
    assert s3.keys() == keys
    refused = live_site.run("backup", live_site.folder / "b.zip", check=False, RISKBOARD_S3_SECRET="wrong")
    assert refused.stderr == "Error: The S3 server refused: 403. No backup was written.\n"
