import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.live import free_port

ROOT = Path(__file__).parents[3]
HTTPS = "https://challenge.example.org"
MALFORMED = {
    "no scheme": ({"RISKBOARD_SITE_URL": "example.org"}, "RISKBOARD_SITE_URL must look like"),
    "a path": ({"RISKBOARD_SITE_URL": f"{HTTPS}/board"}, "with no path"),
    "another database": ({"DATABASE_URL": "mysql://u:hunter2@127.0.0.1/d"}, "DATABASE_URL must look like"),
    "a slash in a password": ({"DATABASE_URL": "postgres://u:hunter2/x@127.0.0.1/d"}, "percent-encoded"),
    "no database name": ({"DATABASE_URL": "postgres://u:hunter2@127.0.0.1"}, "the database's name"),
    "a missing file": ({"DATABASE_URL_FILE": "/nowhere/url"}, "/nowhere/url: No such file"),
    "a bare host": ({"REDIS_URL": "127.0.0.1:6379"}, "REDIS_URL must look like"),
    "a mail host": ({"EMAIL_URL": "127.0.0.1"}, "EMAIL_URL must look like"),
    "a word for a number": ({"RISKBOARD_PROXIES": "yes"}, "RISKBOARD_PROXIES must be a whole number"),
    "a short key": ({"RISKBOARD_SECRET_KEY": "hunter2"}, "50 or more random characters"),
    "half of S3": ({"RISKBOARD_S3_SECRET": "hunter2"}, "RISKBOARD_S3_BUCKET must be set too"),
    "half of OIDC": ({"RISKBOARD_OIDC_URL": "http://127.0.0.1"}, "RISKBOARD_OIDC_CLIENT_ID must be set too"),
    "a log form": ({"RISKBOARD_LOGS": "xml"}, "RISKBOARD_LOGS must be json or text"),
    "https without a proxy": ({"RISKBOARD_SITE_URL": HTTPS}, "Set RISKBOARD_PROXIES"),
}


@pytest.mark.parametrize(("variables", "message"), MALFORMED.values(), ids=MALFORMED)
def test_a_malformed_variable_is_named_and_not_quoted(live_site, variables, message):
    done = live_site.run("web", "--port", live_site.port, check=False, **variables)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    assert message in done.stderr
    assert "hunter2" not in done.stderr


def test_an_unreachable_database_is_named(live_site):
    done = live_site.run(
        "worker", check=False, DATABASE_URL=f"postgres://u:hunter2@127.0.0.1:{free_port()}/d"
    )
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    assert "The database at DATABASE_URL cannot be opened" in done.stderr
    assert "hunter2" not in done.stderr


def test_the_deployment_check_is_clean(live_site):
    done = subprocess.run(
        [sys.executable, ROOT / "manage.py", "check", "--deploy"],
        env={**live_site.environment, "RISKBOARD_SITE_URL": HTTPS},
        capture_output=True,
        text=True,
    )
    assert (done.stdout, done.stderr) == ("System check identified no issues (0 silenced).\n", "")


def test_the_manual_lists_every_variable():
    sources = [ROOT / "riskboard" / name for name in ("settings.py", "home.py", "hosting/variables.py")]
    names = {
        name for path in sources for name in re.findall(r'"(RISKBOARD_\w+|[A-Z]+_URL)"', path.read_text())
    }
    listed = re.findall(r"^\| `(\w+)`", (ROOT / "docs/hosting.md").read_text(), re.MULTILINE)
    assert len(names) > 15
    assert names - set(listed) == set()
