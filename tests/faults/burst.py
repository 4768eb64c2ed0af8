"""Teams that keep uploading, and the audit of what became of each upload."""

import itertools
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import httpx
import numpy as np

from scoring.data import Outcomes, Predictions
from scoring.scorer import Scorer
from scoring.settings import Settings
from tests.faults.rig import QUOTA
from tests.live import wait_for
from tests.simulated import cohort, predictions_file

PHASE = "/api/v1/challenges/trial/phases/open"
TEAMS, SENDERS, PAUSE_SECONDS = 6, 4, 0.15
NO_ANSWER = 0
_numbers = itertools.count()


@dataclass
class Sent:
    team: str
    data: bytes
    key: str
    is_sound: bool
    status: int = NO_ANSWER
    id: uuid.UUID | None = None


class Burst:
    """Uploads go on from entering `with` until leaving it. Every seventh file lacks a patient."""

    def __init__(self, rig):
        self.rig, self.teams, self.sent = rig, rig.new_teams(TEAMS), []
        self._over = threading.Event()

    def __enter__(self):
        self._pool = ThreadPoolExecutor(SENDERS)
        self._senders = [self._pool.submit(self._keep_sending) for _ in range(SENDERS)]
        return self

    def __exit__(self, *_):
        self._over.set()
        self._pool.shutdown()
        for sender in self._senders:
            sender.result()

    def answered(self, status):
        return [sent for sent in self.sent if sent.status == status]

    def wait_for_more(self, status, count=8):
        target = len(self.answered(status)) + count
        wait_for(lambda: len(self.answered(status)) >= target)

    def _keep_sending(self):
        with self.rig.site.client() as client:
            # Ever slower, or a slow machine would get a longer outage and a larger backlog too.
            while (
                not self._over.wait(PAUSE_SECONDS * (1 + (len(self.sent) / 60) ** 2))
                and len(self.sent) < QUOTA
            ):
                number = next(_numbers)
                # Skill drifts upwards, so that some entries climb the ladder and others do not.
                data = predictions_file(skill=min(0.1 + len(self.sent) / 80, 0.9), seed=number)
                is_sound = number % 7 > 0
                data = data if is_sound else data[: data.rindex(b"OPEN-")]
                sent = Sent(list(self.teams)[number % TEAMS], data, f"upload-{number}", is_sound)
                self._send(client, sent)
                self.sent.append(sent)

    def _send(self, client, sent):
        headers = {**self._as(sent.team), "Idempotency-Key": sent.key}
        try:
            answer = client.post(f"{PHASE}/submissions", files={"file": sent.data}, headers=headers)
        except httpx.TransportError:
            sent.status = NO_ANSWER
            return
        sent.status = answer.status_code
        if sent.status == 202:
            sent.id = uuid.UUID(answer.json()["id"])

    def _as(self, team):
        return {"Authorization": f"Bearer {self.teams[team]}"}

    def repeat_those_in_doubt(self, statuses):
        """As a client would. The key makes it one entry, whether or not the first try had got through."""
        with self.rig.site.client() as client:
            for sent in [sent for sent in self.sent if sent.status in statuses]:
                self._send(client, sent)
                assert sent.status == (202 if sent.is_sound else 422)

    def seconds_until_scored(self, accepted, since):
        """Until teams see these uploads as scored, which takes in the ladder and the leaderboard."""
        waiting = {sent.id: sent for sent in accepted}
        with self.rig.site.client() as client:

            def are_scored():
                for team in {sent.team for sent in waiting.values()}:
                    try:
                        answer = client.get(f"{PHASE}/submissions", headers=self._as(team))
                    except httpx.TransportError:
                        return False
                    for entry in answer.json()["submissions"] if answer.status_code == 200 else []:
                        assert entry["status"] != "failed"
                        if entry["status"] == "scored":
                            waiting.pop(uuid.UUID(entry["id"]), None)
                return not waiting

            wait_for(are_scored, every=0.25)
        return time.monotonic() - since

    def audit(self):
        assert {sent.status for sent in self.sent if sent.is_sound} <= {202, 503}
        assert {sent.status for sent in self.sent if not sent.is_sound} <= {422, 503}
        ((seed,),) = self.rig.sql("SELECT seed FROM challenge_validationset WHERE name = 'open'")
        ids, _, days, event = cohort("open")
        outcomes = Outcomes(np.array(ids, dtype=object), event == 1, days.astype(float))
        scorer = Scorer(outcomes, Settings(seed=seed))
        with self.rig.site.client() as client:
            board = {row["team"]: row["score"] for row in client.get(f"{PHASE}/leaderboard").json()["rows"]}
            for team in self.teams:
                accepted = {sent.id: sent for sent in self.answered(202) if sent.team == team}
                assert board.get(team) == self._audit_ladder(team, accepted, scorer)
                quota = client.get(f"{PHASE}/quota", headers=self._as(team)).json()
                assert quota["left_in_phase"] == QUOTA - len(accepted)

    def _audit_ladder(self, team, accepted, scorer):
        """Score the files as they were sent, climb the ladder by hand, and return the standing score."""
        rows = self.rig.sql(
            """SELECT entry.id, entry.number, entry.stood, score.value, score.low, score.high
            FROM submissions_submission entry
            JOIN challenge_team team ON team.id = entry.team_id
            LEFT JOIN submissions_score score ON score.submission_id = entry.id
            WHERE team.name = %s ORDER BY entry.number""",
            team,
        )
        keys = [uuid.UUID(str(row[0])) for row in rows]
        assert sorted(keys) == sorted(accepted), "One entry and one score for each 202, and no other."
        assert [row[1] for row in rows] == list(range(1, len(rows) + 1))
        best = best_resamples = None
        for key, (_, _, stood, *stored) in zip(keys, rows, strict=True):
            lines = accepted[key].data.decode().splitlines()[1:]
            model = [Predictions(np.array([float(line.split(",")[1]) for line in lines]))]
            value, resamples = scorer.scores(model)[0], scorer.bootstrap(model)[:, 0]
            np.testing.assert_allclose(stored, [value, *np.percentile(resamples, [2.5, 97.5])], atol=1e-9)
            climbs = best is None or (
                value - best >= 0.01 and np.sign(resamples - best_resamples).mean() > 0.5
            )
            assert stood == climbs
            if climbs:
                best, best_resamples = value, resamples
        return best and round(float(best), 3)
