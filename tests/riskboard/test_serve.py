"""The whole path on real processes: command line, API, broker and worker."""

import json
import signal

import psutil
import pytest

from tests import simulated
from tests.live import LiveSite, wait_for, write_bundle

pytestmark = pytest.mark.live


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with LiveSite(tmp_path_factory.mktemp("serve")) as site:
        site.serve()
        site.run("challenge", "import", write_bundle(site.folder / "bundle"))
        yield site


def test_an_upload_through_the_api_is_scored_by_a_worker_process(site):
    with site.client(site.add_member("ada", "Owls")) as api:
        accepted = api.post(
            "/api/v1/challenges/trial/phases/open/submissions",
            files={"file": simulated.predictions_file(skill=0.99)},
        )
        assert accepted.status_code == 202
        place = f"/api/v1/submissions/{accepted.json()['id']}"
        wait_for(lambda: api.get(place).json()["status"] == "scored")
        rows = api.get("/api/v1/challenges/trial/phases/open/leaderboard").json()["rows"]
        assert (rows[0]["team"], rows[0]["score"]) == ("Owls", api.get(place).json()["score"])
        assert rows[0]["verdict"] == "ahead"


def test_the_submit_command_agrees_with_the_score_command(site, tmp_path):
    account = {"RISKBOARD_URL": site.url, "RISKBOARD_TOKEN": site.add_member("bo", "Rooks")}
    file = tmp_path / "mine.csv"
    submit = ("submit", file, "--challenge", "trial", "--phase", "open")
    file.write_bytes(simulated.predictions_file() + b"STRANGER,1\n")
    refused = site.run(*submit, check=False, **account)
    assert (refused.returncode, refused.stdout) == (2, "")
    assert "STRANGER" in refused.stderr
    assert "Traceback" not in refused.stderr

    file.write_bytes(simulated.predictions_file())
    assert "157 rows" in site.run(*submit, "--check", **account).stdout
    local = json.loads(site.run("score", site.folder / "bundle/hidden/open.csv", file, "--json").stdout)
    assert f"iAUC {local['models'][0]['iauc']:.3f} (95% interval" in site.run(*submit, **account).stdout


@pytest.mark.parametrize("command", ["serve", "web"])
def test_commands_print_the_address_in_use_or_none(live_site, command):
    del live_site.environment["RISKBOARD_SITE_URL"]
    server = live_site.serve(command)
    imported = live_site.run("challenge", "import", write_bundle(live_site.folder / "bundle"))
    assert f"Imported trial: {live_site.url}/challenges/trial/" in imported.stdout
    live_site.run("user", "add", "ada")
    assert live_site.run("user", "reset", "ada").stdout.startswith(f"{live_site.url}/accounts/")
    live_site.kill(server)
    assert live_site.run("user", "reset", "ada").stdout.startswith("/accounts/")


def test_a_busy_port_is_named(site):
    second = site.run("serve", "--port", site.port, check=False)
    assert (second.returncode, f"Port {site.port} is not free" in second.stderr) == (2, True)


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_no_process_outlives_the_site(live_site, how):
    parent = live_site.serve()
    children = psutil.Process(parent.pid).children(recursive=True)
    assert len(children) >= 3
    parent.send_signal(how)
    _, alive = psutil.wait_procs(children, timeout=30)
    assert [child for child in alive if child.status() != psutil.STATUS_ZOMBIE] == []
