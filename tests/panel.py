"""Helpers for tests and benchmarks of the admin panel."""

import uuid

from django.contrib.auth.models import User
from django.db.models import OuterRef, Subquery
from django.urls import reverse

from challenge.models import AuditEvent, Registration, Team
from riskboard.admin.display import address, list_address
from riskboard.admin.site import site as admin_site
from submissions import likeness
from submissions.models import Score, Submission
from tests import site


def furnish(challenge, member, rival):
    """One of everything that the panel lists."""
    challenge.pages.create(slug="rules", title="Rules", text="Be *fair*.")
    challenge.announcements.create(title="Welcome", text="The data are up.")
    challenge.files.create(name="training.csv", file_hash="0" * 64, size=1200)
    site.add_reference(challenge)
    for user in (member, rival):
        site.send(user, challenge)
    challenge.terms.create(version=1, text="Identify nobody.")
    site.work()
    likeness.request(challenge, None)
    site.work()


def pages_of(challenge):
    """The address of every kind of page that belongs to a challenge."""
    yield reverse("manage", args=[challenge.slug])
    for model, panel in admin_site._registry.items():
        if model is User:
            continue
        if model is type(challenge):
            obj = challenge
        else:
            obj = model.objects.filter(**{panel.challenge_path: challenge}).first()
            yield list_address(model, challenge)
            if panel.add_label or panel.addition:
                yield list_address(model, challenge, "add")
            if hasattr(panel, "exported"):
                yield list_address(model, challenge, "csv")
        if obj:
            yield from (address(obj, view) for view in ("change", *panel.operations))


def crowd(challenge, teams, entries_each):
    """Simulated teams with made-up scores, written straight to the database."""
    phase, first = challenge.phases.get(slug="open"), User.objects.count()
    users = User.objects.bulk_create(User(username=f"person-{first + i}") for i in range(teams))
    made = Team.objects.bulk_create(Team(challenge=challenge, name=f"Team {user}") for user in users)
    Registration.objects.bulk_create(
        Registration(challenge=challenge, user=user, team=team, status="approved")
        for user, team in zip(users, made, strict=True)
    )
    AuditEvent.objects.bulk_create(
        AuditEvent(challenge=challenge, actor=user, action="Test") for user in users
    )
    shared = {"phase": phase, "validation": phase.validation, "file_hash": "0" * 64}
    entries = Submission.objects.bulk_create(
        Submission(team=team, number=n, rung=n, status="done", **shared)
        for team in made
        for n in range(1, entries_each + 1)
    )
    Score.objects.bulk_create(
        Score(submission=entry, value=uuid.uuid4().int % 1000 / 1000, low=0, high=1, seed=0)
        for entry in entries
    )
    own = Score.objects.filter(submission=OuterRef("pk")).values("pk")[:1]
    Submission.objects.filter(score=None, status="done").update(score=Subquery(own))
