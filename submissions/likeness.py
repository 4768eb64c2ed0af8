"""The job that compares every entry with every other team's on the same set."""

import numpy as np
from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from challenge.models import Challenge, Team, ValidationSet
from scoring.meta.likeness import near_identical, profile
from scoring.progress import Progress
from submissions import files, jobs, leases
from submissions.models import Job, Likeness, Submission

KIND = "likeness"


@transaction.atomic
def request(challenge: Challenge, actor: User | None) -> Job:
    waiting = challenge.jobs.filter(kind=KIND, status=Job.Status.QUEUED).first()
    return waiting or jobs.start(KIND, challenge, "Compare the teams' predictions", actor)


def request_due() -> None:
    """A worker's chore, so that it makes no difference how a phase ended."""
    for challenge in Challenge.objects.filter(phases__closes__lt=timezone.now()).distinct():
        request_if_due(challenge)


def request_if_due(challenge: Challenge) -> Job | None:
    """Once the entries of the phases that have ended are all scored, if any is newer than the last run."""
    ended = Submission.objects.filter(phase__in=[each for each in challenge.phases.all() if each.has_ended])
    # A run that has failed counts too: it waits for an organiser.
    last = challenge.jobs.filter(kind=KIND).first()
    fresh = ended.filter(finished_at__gt=(last or challenge).created_at)
    if fresh.exists() and not ended.filter(status__in=Submission.PENDING).exists():
        return request(challenge, None)
    return None


def run(job: Job, progress: Progress) -> None:
    found = [pair for each in job.challenge.validation_sets.all() for pair in _compare(each, progress)]
    with transaction.atomic():
        Likeness.objects.filter(later__validation__challenge=job.challenge).delete()
        Likeness.objects.bulk_create(found)
        leases.finish(job)


def _compare(validation: ValidationSet, progress: Progress) -> list[Likeness]:
    scored = validation.submissions.filter(score__isnull=False).select_related("team").order_by("created_at")
    entries: list[Submission] = []
    profiles, public, lost = [], [], []
    for count, entry in enumerate(scored):
        progress(f"Reading the entries on {validation}", count / len(scored))
        try:
            ranks = profile(files.predictions_of(entry, validation).score)
        except files.LostFileError:
            lost.append(entry)
            continue
        if entry.team.kind == Team.Kind.TEAM:
            entries.append(entry)
            profiles.append(ranks)
        else:
            public.append(ranks)
    files.require_excluded(lost)
    if not entries:
        return []
    teams = np.array([entry.team_id for entry in entries])
    return [
        Likeness(earlier=entries[first], later=entries[second], correlation=correlation)
        for first, second, correlation in near_identical(np.array(profiles), teams, public, progress)
    ]
