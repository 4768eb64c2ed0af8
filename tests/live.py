"""A real site, run by the `riskboard` command in processes of its own. Tests and benchmarks use it."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx

from tests.bundles import KINDS, sets_and_phases, write_files
from tests.simulated import SIZES, outcomes_file, predictions_file

SITE_VARIABLES = ("RISKBOARD_", "DJANGO_", "DATABASE_URL", "REDIS_URL", "EMAIL_URL")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_for(condition, seconds=120, every=0.05):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"{condition} did not hold within {seconds} s")
        time.sleep(every)
    return value


def write_bundle(folder, quota=15, sizes=SIZES):
    """The simulated challenge `trial`: a leaderboard round `open`, a final phase `final`, and a reference."""
    manifest = 'format = 1\nslug = "trial"\ntitle = "Simulated trial"\ntype = "survival"\nsimulated = true\n'
    files = {"challenge.toml": (manifest + sets_and_phases(f"per_day = {quota}\ntotal = {quota}\n")).encode()}
    for name in KINDS:
        files[f"hidden/{name}.csv"] = outcomes_file(name, sizes[name])
        files[f"reference/{name}.csv"] = predictions_file(name, 0.6, 999, sizes[name])
    return write_files(folder, files)


class LiveSite:
    def __init__(self, folder, **environment):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.environment = {
            **{name: value for name, value in os.environ.items() if not name.startswith(SITE_VARIABLES)},
            "RISKBOARD_DATA": str(self.folder / "data"),
            "RISKBOARD_SITE_URL": self.url,
            **environment,
        }
        self.log = self.folder / "log.txt"
        self.processes = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def run(self, *arguments, check=True, stdin=None, **environment):
        """Run `riskboard ARGUMENTS` to its end."""
        done = subprocess.run(
            self._command(arguments),
            env={**self.environment, **environment},
            input=stdin,
            capture_output=True,
            text=True,
        )
        if check and done.returncode:
            raise AssertionError(f"riskboard {arguments} exited with {done.returncode}:\n{done.stderr}")
        return done

    def start(self, *arguments):
        """Start `riskboard ARGUMENTS` in a process group of its own, with its output in `self.log`."""
        with self.log.open("ab") as log:
            process = subprocess.Popen(
                self._command(arguments), env=self.environment, stdout=log, stderr=log, start_new_session=True
            )
        self.processes.append(process)
        return process

    def serve(self, command="serve"):
        """Return once the site answers and, unless it is only `web`, has said that it is ready."""
        earlier = self.log.stat().st_size if self.log.exists() else 0
        process = self.start(command, "--port", self.port)

        def is_ready():
            return (command == "web" or b"http" in self.log.read_bytes()[earlier:]) and self.is_healthy()

        wait_for(lambda: process.poll() is not None or is_ready(), seconds=400, every=0.1)
        assert process.poll() is None, self.log.read_text()
        return process

    def add_member(self, name, team, challenge="trial"):
        """Make a user in a team, and return their API token."""
        return self.run("user", "add", name, "--join", f"{challenge}/{team}").stdout.split()[-1]

    def is_healthy(self):
        with suppress(httpx.TransportError), self.client() as client:
            return client.get("/healthz").status_code == 200
        return False

    def client(self, token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return httpx.Client(base_url=self.url, headers=headers, timeout=60, trust_env=False, verify=False)

    def kill(self, process):
        """As a power cut would: the process and all its children, without warning."""
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        self.processes.remove(process)

    def stop(self):
        for process in list(self.processes):
            self.kill(process)

    @staticmethod
    def _command(arguments):
        return [sys.executable, "-m", "riskboard", *map(str, arguments)]
