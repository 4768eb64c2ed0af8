import queue
import threading

import pytest

from riskboard.processes import chores


@pytest.mark.parametrize(("seconds", "ends", "exits"), [(-1, False, [1]), (-1, True, []), (600, False, [])])
def test_the_watchdog_ends_the_process_only_if_a_thread_is_overdue(monkeypatch, caplog, seconds, ends, exits):
    codes = []
    monkeypatch.setattr(chores.os, "_exit", codes.append)
    monkeypatch.setattr(chores, "_deadlines", {})

    def work():
        chores.expect_end("the sweep", seconds)
        if ends:
            chores.ended()

    thread = threading.Thread(target=work)
    thread.start()
    thread.join()
    chores.watchdog()
    assert codes == exits
    assert caplog.messages == ["Stopping, because the sweep has hung."] * len(exits)


def test_a_chore_can_be_brought_forward(monkeypatch):
    monkeypatch.setattr(chores, "_deadlines", {})
    runs = queue.SimpleQueue()
    soon = chores.repeat(lambda: runs.put("ran"), every=86_400, may_be_long=True)
    assert runs.get(timeout=60) == "ran"
    assert runs.empty()
    soon()
    assert runs.get(timeout=60) == "ran"
