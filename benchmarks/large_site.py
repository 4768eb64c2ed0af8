"""A challenge of any size. Entries and resamples are made up, since only their number matters."""

from typing import Any

import numpy as np

RESAMPLES, STANDING_TURNS = 10_000, (1, 3, 9)


def fill(teams: int, entries: int) -> Any:
    """A challenge in which each team has a member and a write-up, and has climbed the ladder three times."""
    from django.contrib.auth.models import User

    from challenge.models import AuditEvent, Registration, Team
    from leaderboard.models import Preview
    from submissions.models import WriteUp
    from tests import site

    organiser = site.make_user(f"organiser-{teams}", is_staff=True, is_superuser=True)
    challenge = site.make_challenge(f"teams-{teams}", organiser, RESAMPLES)
    site.add_reference(challenge)
    site.work()
    users = User.objects.bulk_create(User(username=f"member-{teams}-{i}") for i in range(teams))
    made = Team.objects.bulk_create(Team(challenge=challenge, name=f"Team {i}") for i in range(teams))
    Registration.objects.bulk_create(
        Registration(challenge=challenge, user=user, team=team, status=Registration.Status.APPROVED)
        for user, team in zip(users, made, strict=True)
    )
    WriteUp.objects.bulk_create(WriteUp(team=team, text="A Cox model.") for team in made)
    AuditEvent.objects.bulk_create(
        AuditEvent(challenge=challenge, actor=user, action="Test") for user in users
    )
    for number in range(1, entries // teams):
        add_entries(challenge.phases.get(slug="open"), made, users, number)
    add_entries(challenge.phases.get(slug="final"), made, users, 1)
    Preview.objects.create(challenge=challenge)  # The publishing page checks whether it is out of date.
    return challenge


def add_entries(phase: Any, teams: list[Any], users: list[Any], number: int) -> None:
    from django.db.models import OuterRef, Subquery

    from submissions.models import Score, Submission
    from submissions.models.submission import BASIS

    rng, validation = np.random.default_rng(number), phase.validation
    model = validation.submissions.get(phase=None)
    made_by = dict(zip(BASIS, model.score.basis, strict=True))
    shared = {"phase": phase, "validation": validation, "number": number, "rung": number, "status": "done"}
    shared |= {"file_hash": model.file_hash, "file_name": "scores.csv"}
    shared["stood"] = number in STANDING_TURNS if phase.has_live_board else None
    entries = Submission.objects.bulk_create(
        Submission(team=team, user=user, **shared) for team, user in zip(teams, users, strict=True)
    )
    spread = model.score.resamples - model.score.value

    def score(entry: Any) -> Any:
        value, resampled = rng.uniform(0.55, 0.85), None
        if number == STANDING_TURNS[-1]:
            resampled = (value + spread + rng.normal(0, 0.02, len(spread))).tobytes()
        return Score(
            submission=entry, value=value, low=value - 0.06, high=value + 0.06, resampled=resampled, **made_by
        )

    Score.objects.bulk_create(map(score, entries), batch_size=200)
    own = Score.objects.filter(submission=OuterRef("pk")).values("pk")[:1]
    phase.submissions.filter(number=number).update(score=Subquery(own))
