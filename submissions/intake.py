"""Taking an entry in: who may send it, whether the file is sound, and saving it for good."""

from dataclasses import dataclass
from datetime import datetime

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Max, QuerySet
from django.utils import timezone

from challenge import access, storage
from challenge.errors import ConflictError, NotAllowedError
from challenge.models import Phase, Registration, Team, ValidationSet
from challenge.prepared import Prepared, Slot
from scoring.data import Predictions
from scoring.errors import InputError
from scoring.inputs.predictions import read_predictions
from submissions import leases
from submissions.models import Submission
from submissions.quota import require_quota

MAX_LABEL = 200


@dataclass(frozen=True)
class Upload:
    data: bytes
    name: str
    score_column: str = ""

    def read(self, validation: ValidationSet) -> Predictions:
        if len(self.score_column) > MAX_LABEL or not self.score_column.isprintable():
            raise InputError(f"A score column's name is at most {MAX_LABEL} visible characters.")
        return read_predictions(
            self.data,
            self.name,
            validation.outcomes(),
            validation.settings,
            other_ids=validation.other_ids(),
            score_column=self.score_column or None,
        )


def check(user: User, phase: Phase, upload: Upload) -> Predictions:
    """Try a file. It is not stored and uses no quota."""
    require_open(access.require_team(user, phase.challenge), phase, timezone.now())
    return upload.read(phase.validation)


def submit(user: User, phase: Phase, upload: Upload, *, idempotency_key: str = "") -> Submission:
    """When this returns, the file and its row are on disk."""
    received = timezone.now()
    if len(idempotency_key) > MAX_LABEL or not idempotency_key.isprintable():
        raise InputError(f"An idempotency key is at most {MAX_LABEL} visible characters.")
    team = access.require_team(user, phase.challenge)
    if earlier := _admit(team, phase, upload, idempotency_key, received):
        return earlier
    validation = phase.validation
    entry = prepare(team, validation, upload)
    entry.user, entry.phase, entry.idempotency_key, entry.created_at = user, phase, idempotency_key, received
    with transaction.atomic():
        current = phase.locked()
        if not _holds_member(team, user):
            raise NotAllowedError("You have left that team.")
        if (current.validation_id, current.kind) != (validation.pk, phase.kind):
            raise ConflictError("The organisers have just changed this phase. Send the file again.")
        return _admit(team, current, upload, idempotency_key, received) or enqueue(entry)


def _holds_member(team: Team, user: User) -> bool:
    """Takes the team's lock."""
    try:
        return bool(_memberships(team.locked().pk, user.pk))
    except Team.DoesNotExist:
        return False


@Prepared
def _memberships(team: Slot, user: Slot) -> QuerySet[Registration]:
    return Registration.objects.filter(team=team, user=user)


def prepare(team: Team, validation: ValidationSet, upload: Upload) -> Submission:
    """Check and store the file, and return its unsaved row."""
    notices = list(upload.read(validation).notices)
    return Submission(
        team=team,
        validation=validation,
        file_name="".join(filter(str.isprintable, upload.name))[-MAX_LABEL:],
        file_hash=storage.store(upload.data),
        score_column=upload.score_column,
        notices=notices,
    )


def enqueue(entry: Submission) -> Submission:
    """Put an entry last on its ladder and queue it. The caller holds the team's lock."""
    number, rung = _last_places.first(entry.team_id, entry.validation_id) or (0, 0)
    entry.number, entry.rung = entry.number or number + 1, rung + 1
    leases.queue(entry)
    return entry


@Prepared
def _last_places(team: Slot, validation: Slot) -> QuerySet[Submission, tuple[int, int]]:
    earlier = Submission.objects.filter(team=team, validation=validation).values("team")
    return earlier.annotate(last=Max("number"), top=Max("rung")).values_list("last", "top")


def _admit(team: Team, phase: Phase, upload: Upload, key: str, received: datetime) -> Submission | None:
    """The entry that this request repeats, if any; otherwise refuse unless there is room for a new one."""
    if key and (earlier := _sent_with.first(team.pk, phase.pk, key)):
        if (earlier.file_hash, earlier.score_column) != (storage.digest(upload.data), upload.score_column):
            raise ConflictError("Your team has used this idempotency key for another file.")
        return earlier
    require_open(team, phase, received)
    require_quota(team, phase, received)
    return None


@Prepared
def _sent_with(team: Slot, phase: Slot, key: Slot) -> QuerySet[Submission]:
    return Submission.objects.filter(team=team, phase=phase, idempotency_key=key)


def require_open(team: Team, phase: Phase, moment: datetime) -> None:
    state = phase.state_at(moment)
    if state == "upcoming":
        raise NotAllowedError(f"This phase opens on {phase.opens:%d %B %Y at %H:%M} UTC.")
    if state != "open":
        raise NotAllowedError("This phase is closed.")
    if phase.kind == Phase.Kind.FURTHER and not phase.invited_teams.filter(pk=team.pk).exists():
        raise NotAllowedError("This phase is for the teams that the organisers have invited.")
