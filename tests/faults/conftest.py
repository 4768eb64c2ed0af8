import shutil
import subprocess
from contextlib import ExitStack

import pytest

from tests.faults.rig import Rig
from tests.live import LiveSite
from tests.servers import NotInstalledError, Postgres, Redis

DISK_MEGABYTES = 96


def mount_small_disk(folder, stack):
    """Where that is not allowed, the folder stays as it is and only the test that fills it skips."""
    command = ["mount", "-t", "tmpfs", "-o", f"size={DISK_MEGABYTES}m,mode=700", "tmpfs", folder]
    if shutil.which("mount") and subprocess.run(command, capture_output=True).returncode == 0:
        stack.callback(subprocess.run, ["umount", "--lazy", folder], check=True)


@pytest.fixture(scope="class")
def rig(request, tmp_path_factory):
    """One site for all the faults of a set-up: it must get over each in turn."""
    folder = tmp_path_factory.mktemp(request.param)
    (folder / "data").mkdir()
    with ExitStack() as stack:
        try:
            servers = [Postgres(), Redis()] if request.param == "servers" else []
        except NotInstalledError as error:
            pytest.skip(str(error))
        environment = {}
        for server in servers:
            environment |= stack.enter_context(server).environment
        mount_small_disk(folder / "data", stack)
        yield Rig(stack.enter_context(LiveSite(folder, **environment)), *servers)


def pytest_terminal_summary(terminalreporter):
    reports = terminalreporter.stats.get("passed", []) + terminalreporter.stats.get("failed", [])
    lines = [
        f"{report.head_line}: {text}"
        for report in reports
        for name, text in report.user_properties
        if name == "recovery"
    ]
    if lines:
        terminalreporter.section("recovery from faults")
        terminalreporter.line("\n".join(lines))
