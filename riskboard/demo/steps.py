"""Steps of loading a demo. Each can be repeated, so that an interrupted load goes on where it stopped."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils.text import slugify

from challenge import audit, membership, phases
from challenge.models import Challenge, Phase
from leaderboard.publication import publishing
from leaderboard.publication.options import Options
from riskboard import waiting
from riskboard.bundles.importing import import_bundle
from scoring.errors import InputError
from scoring.progress import Progress
from submissions import intake, write_ups
from submissions.models import Job

if TYPE_CHECKING:
    from challenge.bundle.reading import Bundle
    from riskboard.demo.teams import Method

BEGUN, LOADED = "Began to load the demo", "Loaded the demo"


def marked(action: str) -> QuerySet[Challenge]:
    """The audit log is the demo's memory, so that it goes wherever the database does."""
    return Challenge.objects.filter(audit_events__action=action)


def begin(bundle: "Bundle", organiser: User, progress: Progress) -> Challenge:
    if challenge := marked(BEGUN).filter(slug=bundle.manifest.slug).first():
        return challenge
    with transaction.atomic():
        challenge = import_bundle(bundle, None, organiser=organiser, progress=progress)
        audit.record(challenge, None, BEGUN)
    return challenge


@transaction.atomic
def enrol(challenge: Challenge, teams: Mapping[str, "Method"]) -> dict[str, User]:
    """Each team's one member, who has no password and so cannot log in."""
    members = {}
    for name, method in teams.items():
        team = challenge.teams.filter(name=name, is_simulated=True).first()
        if team is None:
            user = User.objects.create_user(f"simulated-{challenge.slug}-{slugify(name)}")
            team = membership.enrol(user, challenge, name)
            team.is_simulated = True
            team.save()
            write_ups.save(
                user,
                challenge,
                text=method.write_up(),
                code_url="",
                variables=method.variables,
                shares_predictions=True,
            )
        members[name] = User.objects.get(username=f"simulated-{challenge.slug}-{slugify(name)}")
    return members


def enter(
    phase: Phase,
    members: Mapping[str, User],
    predict: Callable[[str], bytes],
    progress: Progress,
    attempt: int = 1,
) -> None:
    """Upload each team's predictions, unless it has made this attempt or the phase is over."""
    key = f"demo-{attempt}"
    sent = set(phase.submissions.filter(idempotency_key=key).values_list("user", flat=True))
    for done, (name, user) in enumerate(members.items()):
        progress(f"Simulated teams enter “{phase}”", done / len(members))
        if user.pk not in sent and phase.state == "open":
            upload = intake.Upload(predict(name), f"simulated-{phase.slug}-{attempt}.csv")
            intake.submit(user, phase, upload, idempotency_key=key)


def finish_jobs(challenge: Challenge, progress: Progress) -> None:
    for job in challenge.jobs.filter(status__in=Job.PENDING).order_by("created_at"):
        waiting.see_through(job, progress)


def require_published(challenge: Challenge) -> None:
    """A publication that fails on a worker is asked for again by the next run."""
    last = challenge.jobs.filter(kind="publish").first()
    if last and last.status == Job.Status.FAILED:
        raise InputError(f"{last} failed: {last.error}", source=challenge.slug)


def request_version(
    challenge: Challenge, version: int, progress: Progress, *, note: str = "", options: Options | None = None
) -> None:
    """Close every phase and ask a worker to publish, unless that version is out or on its way."""
    is_asked = challenge.jobs.filter(kind="publish", status__in=Job.PENDING).exists()
    if is_asked or challenge.publications.count() >= version:
        return
    for phase in challenge.phases.all():
        phases.close(phase, None)
    finish_jobs(challenge, progress)
    waiting.score_pending(challenge, progress)
    publishing.request(challenge, None, note=note, options=options)
