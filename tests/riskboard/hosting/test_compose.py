"""The compose file, as docker-compose reads it. Its commands run as plain processes; no image is built."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests import hosted, servers
from tests.live import free_port, wait_for, write_bundle

pytestmark = pytest.mark.servers
DOCKER = Path(__file__).parents[3] / "docker"


@pytest.fixture
def services(tmp_path):
    """From a copy, so that a developer's own .env plays no part."""
    folder = shutil.copytree(DOCKER, tmp_path / "docker", ignore=shutil.ignore_patterns(".env"))
    try:
        command = [servers.program("docker-compose"), "--profile", "tls", "config", "--format", "json"]
    except servers.NotInstalledError as error:
        pytest.skip(str(error))
    done = subprocess.run(command, cwd=folder, env={"HOME": str(tmp_path)}, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)["services"]


def test_services_restart_are_checked_and_stay_private(services):
    for name in ("web", "worker", "postgres", "redis"):
        assert services[name]["restart"] == "unless-stopped"
        assert services[name]["healthcheck"]["test"]
        assert not [key for key in services[name].get("environment", {}) if key.endswith("PASSWORD")]
    assert {name for name, service in services.items() if "ports" in service} == {"web", "proxy"}
    assert services["web"]["ports"][0]["host_ip"] == "127.0.0.1"
    assert services["proxy"]["profiles"] == ["tls"]
    assert "\nUSER 10001\n" in (DOCKER / "Dockerfile").read_text()


class Host:
    """Runs a service's command here, with its volumes as folders and its addresses on loopback."""

    def __init__(self, services, site, postgres):
        self.services, self.site = services, site
        self.secrets = site.folder / "secrets"
        self.secrets.mkdir()
        self.changes = {
            "postgres:": "127.0.0.1:",
            "redis:": "127.0.0.1:",
            "0.0.0.0": "127.0.0.1",
            "5432": str(postgres.port),
            "6379": str(free_port()),
            "8000": str(site.port),
            "/secrets": str(self.secrets),
            "$$": "$",
        }
        folders = [DOCKER, Path(sys.executable).parent, servers.program("pg_isready").parent]
        folders += [servers.program("redis-server").parent, *os.get_exec_path()]
        site.environment["PATH"] = os.pathsep.join(map(str, folders))
        site.environment |= {name: self.here(value) for name, value in services["web"]["environment"].items()}

    def here(self, text):
        return re.sub("|".join(map(re.escape, self.changes)), lambda found: self.changes[found[0]], text)

    def start(self, name):
        with self.site.log.open("ab") as log:
            command = map(self.here, self.services[name]["command"])
            options = {"env": self.site.environment, "cwd": self.site.folder, "start_new_session": True}
            self.site.processes.append(subprocess.Popen(list(command), stdout=log, stderr=log, **options))
        return self.site.processes[-1]

    def is_healthy(self, name):
        form, *command = map(self.here, self.services[name]["healthcheck"]["test"])
        done = subprocess.run(
            command, shell=form == "CMD-SHELL", env=self.site.environment, capture_output=True
        )
        return done.returncode == 0


@pytest.mark.live
def test_its_commands_score_an_upload(services, live_site):
    try:
        postgres = servers.Postgres()
        host = Host(services, live_site, postgres)
    except servers.NotInstalledError as error:
        pytest.skip(str(error))
    assert services["worker"]["environment"] == services["web"]["environment"]
    assert host.start("secrets").wait() == 0
    password = Path(host.here(services["postgres"]["environment"]["POSTGRES_PASSWORD_FILE"]))
    postgres.password = password.read_text().strip()
    assert host.start("secrets").wait() == 0
    assert (password.read_text().strip(), len(postgres.password)) == (postgres.password, 64)

    assert not any(map(host.is_healthy, ("postgres", "redis", "web", "worker")))
    with postgres:  # In place of the start-up script of PostgreSQL's image.
        for name in ("redis", "web", "worker"):
            host.start(name)
        for name in ("postgres", "redis", "web", "worker"):
            wait_for(lambda name=name: host.is_healthy(name), seconds=400, every=1)
        live_site.run("challenge", "import", write_bundle(live_site.folder / "bundle"))
        with live_site.client(live_site.add_member("ada", "Owls")) as api:
            assert hosted.scored(api, hosted.upload(api).json()["id"])["score"] > 0.6
        log = live_site.log.read_text()
        live_site.stop()
    assert '"level": "error"' not in log
    assert '"level": "warning"' not in log
    assert postgres.password not in log
