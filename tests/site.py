"""Small simulated challenges, and a stand-in for the worker's loop."""

from contextlib import contextmanager
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import connection
from django.utils import timezone

from challenge import membership, storage
from challenge.models import Challenge
from leaderboard import standings
from submissions import house, intake, tasks
from submissions.models import Job, Submission
from tests.simulated import SIZES, cohort, outcomes_file, predictions_file, table  # noqa: F401

PASSWORD = "a long test password"


def make_user(name, **fields):
    return User.objects.create_user(name, f"{name}@example.org", PASSWORD, **fields)


def make_challenge(slug="trial", organiser=None, bootstraps=400):
    """An open leaderboard round `open` and an open final phase `final`, on sets of the same names."""
    challenge = Challenge.objects.create(
        slug=slug,
        title=f"Simulated {slug}",
        is_draft=False,
        is_simulated=True,
        scoring={"bootstraps": bootstraps, "permutations": 200},
        variables=["age", "psa"],
    )
    if organiser:
        challenge.organisers.add(organiser)
    for name, kind in (("open", "leaderboard"), ("final", "final")):
        validation = challenge.validation_sets.create(
            name=name,
            outcomes_name=f"{name}.csv",
            outcomes_hash=storage.store(outcomes_file(name)),
            rows=SIZES[name],
            seed=20270102,
        )
        opens = timezone.now() - timedelta(days=3)
        challenge.phases.create(slug=name, kind=kind, validation=validation, opens=opens)
    return challenge


def make_member(challenge, name, team):
    user = make_user(name)
    membership.enrol(user, challenge, team)
    return user


def add_reference(challenge, skill=0.6):
    for validation in challenge.validation_sets.all():
        upload = intake.Upload(predictions_file(validation.name, skill, seed=999), "reference.csv")
        house.enter(house.reference_team(challenge), validation, upload, None)


def send(user, challenge, phase="open", skill=0.8, seed=0, **options):
    phase = challenge.phases.get(slug=phase)
    upload = intake.Upload(predictions_file(phase.validation.name, skill, seed), "scores.csv")
    return intake.submit(user, phase, upload, **options)


def work():
    """Do what the workers would, until nothing that they have not tried is waiting."""
    tried = set()
    while waiting := [
        (task, key)
        for kind, task in ((Submission, tasks.score_submission), (Job, tasks.run_job))
        for key in kind.objects.filter(status="queued").order_by("created_at").values_list("pk", flat=True)
        if key not in tried
    ]:
        task, key = waiting[0]
        tried.add(key)
        task(str(key))
    standings.refresh()


@contextmanager
def recording_sql():
    """Django's own log lacks the text of a query that PostgreSQL has prepared."""
    queries = []

    def record(execute, sql, *rest):
        queries.append(sql)
        return execute(sql, *rest)

    with connection.execute_wrapper(record):
        yield queries
