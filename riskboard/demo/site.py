"""The demo as a whole: its accounts, the order of loading, and what it tells the person who started it."""

from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F
from django.utils import timezone
from django.utils.crypto import salted_hmac

from challenge import audit, membership, storage
from challenge.errors import NotAllowedError
from challenge.models import Challenge
from riskboard.accounts import people
from riskboard.demo import steps
from riskboard.demo.names import BIOPSIES, BREAST_CANCER, DREAM, ORGANISER, PARTICIPANT, SAMPLE
from scoring.progress import Progress
from submissions.models import Submission

DEADLINE_SET = "Set a demo deadline"
DAYS_AHEAD = {"leaderboard": 60, "final": 90}


def require_own_site() -> None:
    """A challenge that someone adds to a demo site later does not make it a real one."""
    if Challenge.objects.exists() and not steps.marked(steps.BEGUN).exists():
        raise NotAllowedError(
            f"The site in {settings.DATA_FOLDER} holds real challenges, and the demo would add accounts "
            "to it. Choose another folder, as in: RISKBOARD_DATA=riskboard-demo riskboard demo "
            "(with DATABASE_URL unset)."
        )


def password_of(name: str) -> str:
    """From the site's secret key: the same on every run, and stored nowhere."""
    return salted_hmac("demo-password", name, algorithm="sha256").hexdigest()[:16]


def is_loaded(slug: str) -> bool:
    return steps.marked(steps.LOADED).filter(slug=slug).exists()


def load_first(progress: Progress) -> None:
    """The accounts and the open challenge. Its entries are left for the workers to score."""
    if not is_loaded(BREAST_CANCER):
        from riskboard.demo import breast_cancer

        if not steps.marked(steps.BEGUN).exists():
            bundle = breast_cancer.bundle()
            with transaction.atomic():
                organiser = people.create(ORGANISER, password_of(ORGANISER), organiser=True)
                challenge = steps.begin(bundle, organiser, progress)
                membership.enrol(people.create(PARTICIPANT, password_of(PARTICIPANT)), challenge, "Demo team")
        audit.record(breast_cancer.load(people.named(ORGANISER), progress), None, steps.LOADED)
    challenge = Challenge.objects.get(slug=BREAST_CANCER)
    _keep_open(challenge)
    if sample := challenge.files.filter(name=SAMPLE).first():
        _sample_path().write_bytes(storage.load(sample.file_hash))


def is_first_scored() -> bool:
    challenge = Challenge.objects.get(slug=BREAST_CANCER)
    waiting = Submission.objects.filter(validation__challenge=challenge, status__in=Submission.PENDING)
    return not (
        waiting.exists() or challenge.validation_sets.filter(revision__gt=F("shown_revision")).exists()
    )


def load_rest(progress: Progress) -> None:
    """A worker publishes the biopsies while the replay's teams enter."""
    if is_loaded(BIOPSIES) and is_loaded(DREAM):
        return
    from riskboard.demo import biopsy_challenge, dream

    organiser = people.named(ORGANISER)
    loaders = {BIOPSIES: biopsy_challenge.load, DREAM: dream.load}
    for challenge in [load(organiser, progress) for slug, load in loaders.items() if not is_loaded(slug)]:
        steps.finish_jobs(challenge, progress)
        steps.require_published(challenge)
        audit.record(challenge, None, steps.LOADED)


@transaction.atomic
def _keep_open(challenge: Challenge) -> None:
    """Move the demo's own deadlines ahead when they draw near. One that an organiser has set stays."""
    now, records = timezone.now(), challenge.audit_events.filter(action=DEADLINE_SET)
    own = set(records.values_list("detail", flat=True))
    for phase in challenge.phases.filter(slug__in=DAYS_AHEAD, published_at=None):
        ahead = timedelta(days=DAYS_AHEAD[phase.slug])
        if phase.closes is None:
            is_due = not own
        else:
            is_due = f"{phase.slug}: {phase.closes}" in own and phase.closes < now + ahead / 2
        if is_due:
            phase.closes = (now + ahead).replace(hour=23, minute=59, second=59, microsecond=0)
            phase.save()
            audit.record(challenge, None, DEADLINE_SET, f"{phase.slug}: {phase.closes}")


def _sample_path() -> Path:
    return settings.DATA_FOLDER / SAMPLE


def welcome() -> str:
    lines = [f"The demo is at {settings.SITE_URL}/ and keeps its data in {settings.DATA_FOLDER}.", ""]
    for role, name in (("Organiser", ORGANISER), ("Participant", PARTICIPANT)):
        if user := User.objects.filter(username=name).first():
            password = password_of(name) if user.check_password(password_of(name)) else "(changed)"
            lines.append(f"  {role + ':':<13}{name:<18}password: {password}")
    return "\n".join([*lines, f"  {'To upload:':<13}{_sample_path()}", "", "Press Ctrl-C to stop."])
