"""Log-in with the settings that only a site's environment can switch on: mail and OpenID Connect."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.live import LiveSite, wait_for

pytestmark = pytest.mark.live
PASSWORD = "a long test password"


class IdentityProvider(BaseHTTPRequestHandler):
    def do_GET(self):
        here = f"http://127.0.0.1:{self.server.server_port}"
        answers = {
            "/.well-known/openid-configuration": {
                "issuer": here,
                **{f"{name}_endpoint": f"{here}/{name}" for name in ("authorization", "token", "userinfo")},
            },
            "/token": {"access_token": "granted"},
            "/userinfo": {
                "sub": "7",
                "preferred_username": "grace",
                "email": "g@example.org",
                "email_verified": True,
            },
        }
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(answers[self.path]).encode())

    do_POST = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("accounts")
    with HTTPServer(("127.0.0.1", 0), IdentityProvider) as provider:
        threading.Thread(target=provider.serve_forever, daemon=True).start()
        with LiveSite(
            folder,
            EMAIL_URL=f"filemail:///{folder}/mail",
            RISKBOARD_OIDC_URL=f"http://127.0.0.1:{provider.server_port}",
            RISKBOARD_OIDC_NAME="Test Hospital",
            RISKBOARD_OIDC_CLIENT_ID="riskboard",
            RISKBOARD_OIDC_SECRET="shared",
        ) as site:
            site.serve("web")
            yield site
        provider.shutdown()


def post(client, path, **fields):
    page = client.get(path, follow_redirects=True)
    fields["csrfmiddlewaretoken"] = client.cookies["csrftoken"]
    return client.post(page.url, data=fields)


def mailed_link(site, part):
    def find():
        return re.search(rf"http\S+/{part}/\S+", "".join(f.read_text() for f in site.folder.glob("mail/*")))

    return wait_for(find, seconds=10)[0]


def test_with_mail_an_address_is_verified_and_can_reset_the_password(site):
    with site.client() as ada:
        post(
            ada,
            "/accounts/signup/",
            username="ada",
            email="a@example.org",
            password1=PASSWORD,
            password2=PASSWORD,
        )
        assert ada.get("/accounts/").status_code == 302
        post(ada, mailed_link(site, "confirm-email"))
        assert ada.get("/accounts/").status_code == 200
    with site.client() as ada:
        post(ada, "/accounts/password/reset/", email="a@example.org")
        post(ada, mailed_link(site, "reset/key"), password1=PASSWORD[::-1], password2=PASSWORD[::-1])
        post(ada, "/accounts/login/", login="a@example.org", password=PASSWORD[::-1])
        assert ada.get("/accounts/").status_code == 200


def test_an_account_without_an_address_still_logs_in(site):
    password = re.search("Password: (.+)", site.run("user", "add", "bo").stdout)[1]
    with site.client() as bo:
        post(bo, "/accounts/login/", login="bo", password=password)
        assert bo.get("/accounts/").status_code == 200


def test_logging_in_through_openid_connect(site):
    with site.client() as grace:
        assert "Test Hospital" in grace.get("/accounts/login/").text
        asked = parse_qs(urlsplit(post(grace, "/accounts/oidc/oidc/login/").headers["Location"]).query)
        grace.get(asked["redirect_uri"][0], params={"state": asked["state"][0], "code": "granted"})
        assert "<h1>grace</h1>" in grace.get("/accounts/").text
