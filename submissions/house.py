"""The organisers' own entries: the reference model and baselines. They have no phase, quota or ladder."""

from django.contrib.auth.models import User
from django.db import transaction

from challenge import audit, membership
from challenge.errors import ConflictError
from challenge.models import Challenge, Team, ValidationSet
from submissions import intake
from submissions.models import Submission


def reference_team(challenge: Challenge) -> Team:
    defaults = {"name": membership.REFERENCE_NAME}
    return challenge.teams.get_or_create(kind=Team.Kind.REFERENCE, defaults=defaults)[0]


def baseline_team(challenge: Challenge, name: str) -> Team:
    name = membership.checked_name(name)
    defaults = {"name": name, "kind": Team.Kind.BASELINE}
    team = challenge.teams.get_or_create(name__iexact=name, defaults=defaults)[0]
    if team.kind != Team.Kind.BASELINE:
        raise ConflictError(f"The name {name} is taken in this challenge.")
    return team


def enter(team: Team, validation: ValidationSet, upload: intake.Upload, actor: User | None) -> Submission:
    """Add a model's predictions for a set. Once scored, they replace its earlier ones."""
    entry = intake.prepare(team, validation, upload)
    entry.user = actor
    with transaction.atomic():
        team.locked()
        audit.record(team.challenge, actor, f"Set a {team.kind} model", f"{team.name}, on {validation.name}")
        return intake.enqueue(entry)
