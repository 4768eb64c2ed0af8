"""Asking for a preview or a publication. The work is a job: see `building`."""

from django.contrib.auth.models import User
from django.db import transaction

from challenge import audit
from challenge.models import Challenge
from leaderboard.publication import contents, obstacles
from leaderboard.publication.options import Options, last_published
from scoring.errors import InputError
from submissions import jobs
from submissions.models import Job

MAX_NOTE = 1000


@transaction.atomic
def request(
    challenge: Challenge, actor: User | None, *, note: str = "", options: Options | None = None
) -> Job:
    """`note` tells readers what differs from the last version. Without `options`, that one's are kept."""
    note, options = " ".join(note.split()), options or last_published(challenge)
    if len(note) > MAX_NOTE or not note.isprintable():
        raise InputError(f"A note is at most {MAX_NOTE:,} visible characters.")
    version = require_ready(contents.read(challenge, options), note)
    arguments = {"note": note, "options": options.model_dump(), "version": version}
    return jobs.start("publish", challenge, f"Publish version {version}", actor, **arguments)


@transaction.atomic
def request_preview(challenge: Challenge, actor: User | None, options: Options | None = None) -> Job:
    options = options or last_published(challenge)
    read_for_preview(challenge, options)
    if challenge.jobs.filter(kind="preview", status__in=Job.PENDING).exists():
        raise InputError("A preview is being made already.")
    audit.record(challenge, actor, "Asked for a preview of the results")
    return jobs.start("preview", challenge, "Preview the results", actor, options=options.model_dump())


def read_for_preview(challenge: Challenge, options: Options) -> contents.Contents:
    found = contents.read(challenge, options, preview=True)
    main, counted = found.sets[0]
    if all(each.kind == contents.LATE for each in counted):
        raise InputError(obstacles.NO_ENTRY.format(main.ranked))
    return found


def require_ready(found: contents.Contents, note: str, own_job: Job | None = None) -> int:
    """The number of the version that may now be published."""
    if in_the_way := list(obstacles.among(found, own_job=own_job)):
        raise InputError(*in_the_way, source="Publication")
    last = found.challenge.publications.first()
    if last is None:
        return 1
    if not found.changes_since(last.facts):
        raise InputError(f"Version {last.version} is published, and nothing in it has changed since.")
    if not note:
        raise InputError(f"Version {last.version} is published. A new one needs a note on what has changed.")
    return last.version + 1
