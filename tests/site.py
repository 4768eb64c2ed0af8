"""Small simulated challenges, and a stand-in for the worker's loop."""

from datetime import timedelta

import numpy as np
from django.contrib.auth.models import User
from django.utils import timezone

from challenge import membership, storage
from challenge.models import Challenge
from leaderboard import standings
from submissions import house, intake, tasks
from submissions.models import Job, Submission

SIZES = {"open": 157, "final": 313}
PASSWORD = "a long test password"


def cohort(name, size=None):
    """Ids, true risks, times and events of simulated patients, the same for the same name."""
    size = size or SIZES[name]
    rng = np.random.default_rng(list(name.encode()))
    risk = rng.normal(size=size)
    death, censoring = rng.exponential(650 * np.exp(-risk)), rng.uniform(300, 1600, size)
    ids = [f"{name.upper()}-{i:05d}" for i in range(size)]
    return ids, risk, np.ceil(np.minimum(death, censoring)).astype(int), (death <= censoring).astype(int)


def table(header, *columns):
    return "\n".join([header, *(",".join(map(str, row)) for row in zip(*columns, strict=True)), ""]).encode()


def outcomes_file(name, size=None):
    ids, _, time, event = cohort(name, size)
    return table("id,time,event", ids, time, event)


def predictions_file(name="open", skill=0.8, seed=0, size=None):
    """Scores whose correlation with the true risk is `skill`."""
    ids, risk, _, _ = cohort(name, size)
    noise = np.random.default_rng(seed).normal(size=len(ids))
    return table("id,score", ids, np.round(skill * risk + np.sqrt(1 - skill**2) * noise, 6))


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
