"""Progress for long commands, on standard error."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from scoring.progress import Progress

QUIET_SECONDS = 2.0


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on a terminal; elsewhere a line every few seconds, so that short runs stay silent."""
    if not sys.stderr.isatty():
        yield _occasional_lines()
        return

    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress as Bar

    with Bar(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("Working", total=1)
        yield lambda stage, share: bar.update(task, description=escape(stage), completed=share)


def _occasional_lines() -> Progress:
    last = time.monotonic()

    def report(stage: str, share: float) -> None:
        nonlocal last
        if time.monotonic() - last >= QUIET_SECONDS:
            last = time.monotonic()
            print(f"{stage}: {share:.0%}", file=sys.stderr, flush=True)

    return report
