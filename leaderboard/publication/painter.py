"""Drawing in a child process. vl-convert holds the interpreter's lock, so it would stall every web thread.

The child starts with the first figure, hence after the server's fork, and ends when its input closes.
"""

import atexit
import os
import pickle
import signal
import subprocess
import sys
import threading
from functools import cache
from typing import IO, cast

from reporting.export import spec_as_svg, svg_as_pdf

LONGEST_SECONDS = 60


def paint(spec: str, kind: str) -> bytes:
    """Vega-Lite JSON as `svg` or `pdf`. Only one thread at a time may call this."""
    if _child().poll() is not None:
        _stop()
    child = _child()
    requests, answers = cast(IO[bytes], child.stdin), cast(IO[bytes], child.stdout)
    watchdog = threading.Timer(LONGEST_SECONDS, child.kill)
    watchdog.start()
    try:
        pickle.dump((spec, kind), requests)
        requests.flush()
        return cast(bytes, pickle.load(answers))
    except (EOFError, OSError, pickle.UnpicklingError) as error:
        _stop()
        raise OSError("The process that draws figures stopped.") from error
    finally:
        watchdog.cancel()


@cache
def _child() -> subprocess.Popen[bytes]:
    command = [sys.executable, "-P", "-m", __name__]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


@atexit.register
def _stop() -> None:
    if _child.cache_info().currsize:
        child = _child()
        _child.cache_clear()
        child.kill()
        child.communicate()


def _serve() -> None:
    os.nice(10)  # Pages and scoring come first.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    while True:
        try:
            spec, kind = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        svg = spec_as_svg(spec)
        pickle.dump(svg_as_pdf(svg) if kind == "pdf" else svg, sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()
