"""What is in the way of publication, each in a sentence that says what to do."""

from collections.abc import Iterator

from challenge.models import Challenge
from leaderboard.publication import contents
from leaderboard.publication.options import Options
from leaderboard.publication.scope import parts_of, taking_entries
from scoring.errors import InputError
from scoring.inputs.problems import listed
from submissions.basis import basis_of
from submissions.models import Job, Submission
from submissions.rescoring import corrections_of

NO_ENTRY = "No team has a scored entry in the phase “{}”."


def to_publication(challenge: Challenge) -> list[str]:
    try:
        return list(among(contents.read(challenge, Options())))
    except InputError as error:
        return [str(error)]


def among(found: contents.Contents, *, own_job: Job | None = None) -> Iterator[str]:
    challenge = found.challenge
    sets = [part.validation for part in parts_of(challenge)]
    if challenge.is_draft:
        yield "The challenge is still a draft."
    for phase in taking_entries(challenge, sets):
        state = "is still open" if phase.state == "open" else "has not opened yet"
        yield f"The phase “{phase}” {state}, and the report would tell of its patients' outcomes. Close it."

    entries = Submission.objects.filter(
        validation__in=sets, excluded_because="", team__disqualified_because=""
    )
    if waiting := entries.filter(status__in=Submission.PENDING).count():
        yield f"{waiting:,} {'entry is' if waiting == 1 else 'entries are'} waiting to be scored."
    if failed := list(entries.filter(status=Submission.Status.FAILED).select_related("team", "validation")):
        yield f"Retry or exclude what could not be scored: {listed(list(map(str, failed)))}."
    for job in challenge.jobs.filter(status__in=Job.PENDING).exclude(kind__in=Job.CHANGING_NO_SCORE):
        # Of two requests to publish, the first goes ahead.
        if own_job is None or job.kind != own_job.kind or job.created_at < own_job.created_at:
            yield f"The job “{job}” has not finished."
    for validation in sets:
        if (corrections := corrections_of(validation)) and corrections[0].status == Job.Status.FAILED:
            yield f"The last correction of the set “{validation}” failed. Retry it, or send it again."

    main, counted = found.sets[0]
    if not contents.has_team(counted):
        yield NO_ENTRY.format(main.ranked)
    for part, counted in found.sets:
        basis = basis_of(part.validation)
        if any(each.entry.score and each.entry.score.basis != basis for each in counted):
            yield f"The scoring rules have changed since the set “{part.validation}” was scored. Re-score it."
