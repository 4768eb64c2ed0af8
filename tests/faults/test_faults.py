"""Faults in the middle of a burst of uploads, on real processes. Each fault returns when it is over."""

import errno
import shutil
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.faults.burst import NO_ANSWER, SENDERS, Burst
from tests.faults.conftest import DISK_MEGABYTES
from tests.faults.rig import FINAL_QUOTA
from tests.live import wait_for
from tests.servers import NotInstalledError
from tests.simulated import predictions_file

# kombu's SQLite transport uses a loader that SQLAlchemy has deprecated.
pytestmark = [pytest.mark.live, pytest.mark.filterwarnings("ignore:The ``noload`` loader strategy")]
RECOVERY_SECONDS = 30


def kill_the_worker(rig, burst):
    with rig.scorer_caught_at_work() as scorer:
        scorer.kill()
    burst.wait_for_more(202)
    wait_for(lambda: rig.has_scorer_besides(scorer), every=0.2)


def kill_the_web_server(rig, burst):
    for process in rig.processes("web"):
        process.kill()
    burst.wait_for_more(NO_ANSWER, 1)
    wait_for(rig.site.is_healthy, every=0.2)


def kill_everything(rig, burst, meanwhile=lambda: None):
    with rig.scorer_caught_at_work():
        rig.site.stop()
    servers = [server for server in (rig.postgres, rig.redis) if server]
    for server in servers:
        server.kill()
    burst.wait_for_more(NO_ANSWER, 1)
    meanwhile()
    for server in servers:
        server.start()
    rig.supervisor = rig.site.serve()


def damage_the_brokers_file(rig, burst):
    def damage():
        for path in rig.data.glob("broker.sqlite3*"):
            path.write_bytes(b"not a database " * 1000)

    kill_everything(rig, burst, damage)


def deliver_tasks_twice(rig, burst):
    """To two workers, for entries that are waiting, being scored and done."""
    second = rig.site.start("worker", "--queue", "scoring")
    wait_for(lambda: rig.sql("SELECT 1 FROM submissions_worker WHERE name LIKE %s", f"%:{second.pid}"))
    newest = "SELECT id, status FROM submissions_submission ORDER BY created_at DESC LIMIT 4"
    caught = Counter()

    def repeat_tasks():
        entries = rig.sql(newest)
        rig.send_tasks([key for key, _ in entries * 2])
        caught.update(status for _, status in entries)
        return min(caught["queued"] + caught["running"], caught["done"]) >= 8

    wait_for(repeat_tasks, every=0.1)
    second.terminate()
    second.wait(120)
    rig.site.kill(second)


def fill_the_disk(rig, burst):
    if not rig.data.is_mount() or shutil.disk_usage(rig.data).total > DISK_MEGABYTES << 20:
        pytest.skip("This user may not mount a small disk to fill")
    ballast = rig.data / "ballast"
    try:
        with ballast.open("wb", buffering=0) as file:

            def fill():
                with pytest.raises(OSError, match=rf"\[Errno {errno.ENOSPC}\]"):  # noqa: PT012
                    while True:
                        file.write(bytes(1 << 16))

            with rig.scorer_caught_at_work():
                fill()
            burst.wait_for_more(503, 1)
            fill()
            burst.wait_for_more(503, 30)
    finally:
        ballast.unlink()


def keeps_scoring(rig, burst):
    earlier = len(burst.answered(202))
    burst.wait_for_more(202, 20)
    burst.seconds_until_scored(burst.answered(202)[earlier:], time.monotonic())


def stop_redis(rig, burst):
    rig.redis.stop()
    try:
        keeps_scoring(rig, burst)
    finally:
        rig.redis.start()


def freeze_redis(rig, burst):
    rig.redis.freeze()
    try:
        keeps_scoring(rig, burst)
        time.sleep(2)  # Past every time-out.
    finally:
        rig.redis.thaw()


def flush_redis(rig, burst):
    (scorer,) = rig.processes("scoring")
    with rig.redis.connect() as client:

        def lose_messages():
            scorer.suspend()
            try:
                time.sleep(1)
                return client.pipeline().llen("scoring").flushall().execute()[0]
            finally:
                scorer.resume()

        wait_for(lose_messages)


def restart_postgres(rig, burst):
    with rig.scorer_caught_at_work():
        rig.postgres.stop()
    try:
        burst.wait_for_more(503, 20)
    finally:
        rig.postgres.start()


def leave_postgres_no_room(rig, burst):
    """As on a full disk, it cannot write its log of changes: it panics, fails to recover, and exits."""
    postgres = rig.postgres
    earlier = postgres.log.stat().st_size
    try:
        with rig.scorer_caught_at_work():
            postgres.limit_files(earlier + 100_000)  # Room for its messages alone.
        wait_for(lambda: postgres.process.poll() is not None)
        assert b"PANIC:  could not write to" in postgres.log.read_bytes()[earlier:]
        burst.wait_for_more(503, 20)
    except NotInstalledError as error:
        pytest.skip(str(error))
    finally:
        postgres.kill()
        postgres.start()


POSTGRES_GOES_DOWN = [restart_postgres, leave_postgres_no_room]


def survive(rig, fault, record_property):
    with Burst(rig) as burst:
        burst.wait_for_more(202, 10)
        struck = time.monotonic()
        fault(rig, burst)
        recovered, accepted = time.monotonic(), burst.answered(202)
        messages = rig.messages_sent()
        burst.wait_for_more(202, 10)
        wait_for(lambda: rig.messages_sent() > messages)
    taken = burst.seconds_until_scored(accepted, recovered)
    answers = dict(Counter(sent.status or "none" for sent in burst.sent))
    record_property(
        "recovery", f"over in {recovered - struck:.1f} s, all scored {taken:.1f} s later; answers {answers}"
    )
    assert taken <= RECOVERY_SECONDS
    # A database that goes away during a commit leaves even the server in doubt, about those in flight.
    saved = {key for (key,) in rig.sql("SELECT idempotency_key FROM submissions_submission")}
    assert sum(sent.key in saved for sent in burst.answered(503)) <= SENDERS
    burst.repeat_those_in_doubt({NO_ANSWER, 503} if fault in POSTGRES_GOES_DOWN else {NO_ANSWER})
    assert burst.seconds_until_scored(burst.answered(202), time.monotonic()) <= RECOVERY_SECONDS
    burst.audit()
    rig.assert_celery_delivers()


EVERYWHERE = [kill_the_worker, kill_the_web_server, kill_everything, deliver_tasks_twice, fill_the_disk]


class Anywhere:
    def test_twenty_uploads_at_once_get_exactly_the_quota(self, rig):
        assert len(rig.processes("web")) > 2, "gunicorn's master, and several processes that serve"
        ((team, token),) = rig.new_teams(1).items()
        together = threading.Barrier(20)

        def upload(seed):
            files = {"file": predictions_file("final", seed=seed)}
            with rig.site.client(token) as client:
                together.wait()
                return client.post(
                    "/api/v1/challenges/trial/phases/final/submissions", files=files
                ).status_code

        with ThreadPoolExecutor(20) as pool:
            assert Counter(pool.map(upload, range(20))) == {202: FINAL_QUOTA, 429: 20 - FINAL_QUOTA}
        numbers = rig.sql(
            """SELECT number FROM submissions_submission
            WHERE team_id = (SELECT id FROM challenge_team WHERE name = %s) ORDER BY number""",
            team,
        )
        assert numbers == [(number + 1,) for number in range(FINAL_QUOTA)]


@pytest.mark.parametrize("rig", ["embedded"], indirect=True, scope="class")
class TestEmbedded(Anywhere):
    @pytest.mark.parametrize("fault", [*EVERYWHERE, damage_the_brokers_file])
    def test_fault(self, rig, fault, record_property):
        survive(rig, fault, record_property)


@pytest.mark.servers
@pytest.mark.parametrize("rig", ["servers"], indirect=True, scope="class")
class TestServers(Anywhere):
    @pytest.mark.parametrize(
        "fault", [*EVERYWHERE, stop_redis, freeze_redis, flush_redis, *POSTGRES_GOES_DOWN]
    )
    def test_fault(self, rig, fault, record_property):
        survive(rig, fault, record_property)
