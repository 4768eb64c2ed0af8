"""Running riskboard's processes together: restarted if they die, and gone when their parent is."""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from typing import Self

SUPERVISED = "RISKBOARD_SUPERVISED"
GRACE_SECONDS = 10

logger = logging.getLogger(__name__)


class Supervisor:
    def __init__(self) -> None:
        self._children: dict[tuple[str, ...], subprocess.Popen[bytes]] = {}
        self._stopping = False

    def __enter__(self) -> Self:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, self._stop)
        return self

    def __exit__(self, *_: object) -> None:
        for child in self._children.values():
            child.terminate()
        deadline = time.monotonic() + GRACE_SECONDS
        for child in self._children.values():
            try:
                child.wait(max(0, deadline - time.monotonic()))
            except subprocess.TimeoutExpired:
                child.kill()  # Its lease runs out, and the next worker does the work again.

    def start(self, *arguments: str) -> None:
        """Run `riskboard ARGUMENTS`, unless it is running."""
        if arguments in self._children and self._children[arguments].poll() is None:
            return
        self._children[arguments] = subprocess.Popen(
            [sys.executable, "-P", "-m", "riskboard", *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,  # Banners go there; logs go to standard error.
            env={**os.environ, SUPERVISED: "1"},
        )

    def watch(self, until: Callable[[], bool] = lambda: False) -> bool:
        """Keep the children running; return True once `until` holds, or False when told to stop."""
        while not self._stopping:
            if until():
                return True
            for arguments, child in list(self._children.items()):
                if child.poll() is not None:
                    time.sleep(1)
                    if not self._stopping:
                        # Not print, which raises if the log is on a full disk.
                        logger.warning("riskboard %s stopped; restarting it.", " ".join(arguments))
                        self.start(*arguments)
            time.sleep(0.1)
        return False

    def _stop(self, *_: object) -> None:
        self._stopping = True


def stop_with_parent() -> None:
    """In a supervised process: the pipe on standard input closes even if the parent is killed outright."""

    def wait() -> None:
        os.read(0, 1)
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(GRACE_SECONDS)
        os._exit(1)

    if os.environ.get(SUPERVISED):
        threading.Thread(target=wait, daemon=True).start()
