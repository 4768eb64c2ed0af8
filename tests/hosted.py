"""Steps that the tests of hosted sites share."""

import re
import subprocess
import sys

from tests import simulated
from tests.live import wait_for

UPLOADS = "/api/v1/challenges/trial/phases/open/submissions"
BOARD = "/api/v1/challenges/trial/phases/open/leaderboard"


def python(site, program, **environment):
    """Run a program with the site's Django loaded, and return what it prints."""
    start = "from riskboard.startup import load_django; load_django()\n"
    environment = {**site.environment, **environment}
    done = subprocess.run(
        [sys.executable, "-c", start + program], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def start_web(site):
    process = site.start("web", "--port", site.port, "--processes", 1)
    wait_for(lambda: process.poll() is not None or site.is_healthy(), every=0.2)
    assert process.poll() is None, site.log.read_text()


def upload(api, seed=0):
    return api.post(UPLOADS, files={"file": simulated.predictions_file(seed=seed)})


def scored(api, key):
    place = f"/api/v1/submissions/{key}"
    wait_for(lambda: api.get(place).json()["status"] == "scored", seconds=400, every=0.2)
    return api.get(place).json()


def log_in(client, name, password):
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', client.get("/accounts/login/").text)[1]
    return client.post(
        "/accounts/login/", data={"login": name, "password": password, "csrfmiddlewaretoken": token}
    )
