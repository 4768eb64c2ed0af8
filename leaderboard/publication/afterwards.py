"""What can follow publication: further validation, and late entries. A new version then reports them."""

from collections.abc import Collection
from datetime import UTC, datetime
from itertools import count

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q, QuerySet
from django.urls import reverse
from django.utils import timezone

from challenge import audit, mail, opening
from challenge.errors import ConflictError, NotAllowedError
from challenge.models import Challenge, DataFile, Phase, Team
from leaderboard.publication.scope import parts_of
from scoring.errors import InputError
from submissions import discarding, house
from submissions.intake import Upload


def invitable(challenge: Challenge) -> QuerySet[Team]:
    return challenge.teams.filter(kind=Team.Kind.TEAM, disqualified_because="")


def add_further_validation(
    challenge: Challenge,
    name: str,
    outcomes: tuple[bytes, str],
    actor: User | None,
    *,
    title: str = "",
    months: str = "",
    closes: datetime | None = None,
    teams: Collection[Team] = (),
    features: tuple[bytes, str] | None = None,
    reference: Upload | None = None,
    acknowledge: bool = False,
) -> Phase:
    """A sealed set and its phase, both called `name`. Files are their bytes and name."""
    _require_published(challenge)
    downloads = [(features[1], features[0], str(DataFile.Role.FEATURES))] if features else []
    with discarding.if_refused(file[0] for file in (outcomes, features) if file), transaction.atomic():
        validation = opening.add_validation_set(
            challenge, name, outcomes, actor, months=months, downloads=downloads, acknowledge=acknowledge
        )
        phase = Phase(challenge=challenge, validation=validation, kind=Phase.Kind.FURTHER, closes=closes)
        phase.slug, phase.title = name, title
        _add(phase, actor)
        if reference:
            house.enter(house.reference_team(challenge), validation, reference, actor)
        invite(phase, teams, actor)
    return phase


@transaction.atomic
def invite(phase: Phase, teams: Collection[Team], actor: User | None) -> None:
    """Add to the invited teams, and write to those that are new."""
    challenge = phase.challenge
    if phase.kind != Phase.Kind.FURTHER or phase.locked().has_ended:
        raise NotAllowedError("Teams can be invited only to a further validation that is still open.")
    chosen = invitable(challenge).filter(pk__in=[team.pk for team in teams])
    if len(chosen) < len(set(teams)):
        raise InputError("Only this challenge's teams can be invited, and none that is disqualified.")
    if not (new := list(chosen.exclude(pk__in=phase.invited_teams.all()))):
        return
    phase.invited_teams.add(*new)
    audit.record(challenge, actor, "Invited teams", f"{phase.slug}: {', '.join(map(str, new))}")
    deadline = (
        f" Entries close on {phase.closes.astimezone(UTC):%d %B %Y at %H:%M} UTC." if phase.closes else ""
    )
    mail.notify(
        challenge.registrations.filter(team__in=new).values_list("user__email", flat=True),
        f"{challenge.title}: your team is invited to a further validation",
        f"The organisers invite your team to predict another cohort: {phase}.{deadline}",
        reverse("upload", args=[challenge.slug, phase.slug]),
    )


@transaction.atomic
def open_late_phase(challenge: Challenge, actor: User | None, *, closes: datetime | None = None) -> Phase:
    _require_published(challenge)
    main = parts_of(challenge)[0]
    main.ranked.locked()
    if challenge.publications.filter(~Q(exact_released_at=None) | ~Q(predictions_released_at=None)).exists():
        raise NotAllowedError(
            "Outcomes or other teams' predictions have been released, so a late entry would show nothing."
        )
    if any(not phase.has_ended for phase in parts_of(challenge)[0].late):
        raise ConflictError("Late entries are open already.")
    taken = set(challenge.phases.values_list("slug", flat=True))
    slug = next(slug for n in count(1) if (slug := "late" if n == 1 else f"late-{n}") not in taken)
    phase = Phase(challenge=challenge, validation=main.validation, kind=Phase.Kind.LATE, closes=closes)
    phase.slug, phase.title = slug, slug.replace("late", "Late entries").replace("-", " ")
    _add(phase, actor)
    return phase


def _require_published(challenge: Challenge) -> None:
    if not challenge.publications.exists():
        raise NotAllowedError("Publish the results first.")


def _add(phase: Phase, actor: User | None) -> None:
    if phase.closes and phase.closes <= timezone.now():
        raise InputError("That deadline has passed.")
    try:
        phase.full_clean()
    except ValidationError as error:
        raise InputError(*error.messages) from error
    opening.check_phase(phase)
    phase.save()
    audit.record(phase.challenge, actor, "Added a phase", f"{phase.slug} ({phase.get_kind_display()})")
