"""Scoring a validation set's entries again, perhaps on corrected outcomes, and swapping them in at once."""

from collections import defaultdict
from contextlib import nullcontext

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet

from challenge import audit, opening, storage
from challenge.models import ValidationSet
from scoring.errors import InputError
from scoring.metrics import SCORER_VERSION
from scoring.progress import Progress, silent
from submissions import discarding, files, jobs, ladder, leases
from submissions.basis import basis_of
from submissions.models import Job, Score, Submission
from submissions.models.submission import BASIS

Replay = list[tuple[Submission, Score | None, bool | None]]
"""A team's entries, each with its new score (None if its file is lost) and whether it stands."""


def request(
    validation: ValidationSet,
    actor: User | None,
    corrected: tuple[bytes, str] | None = None,
    *,
    acknowledge: bool = False,
) -> Job:
    """Queue a re-score. `corrected` is a new outcomes file's bytes and name; it is checked now."""
    from scoring.scorer import Scorer

    correction = (
        {"file_hash": storage.store(corrected[0]), "name": corrected[1][-200:]} if corrected else None
    )
    with discarding.if_refused([corrected[0]]) if corrected else nullcontext():
        proposed = _with(correction, validation)
        Scorer(proposed.outcomes(), proposed.settings)
        if correction:
            opening.check_correction(proposed, actor, acknowledge=acknowledge)
    action = "Replaced hidden outcomes and re-scored" if correction else "Re-scored"
    hashes = " → ".join(dict.fromkeys([validation.outcomes_hash, proposed.outcomes_hash]))
    title = f"Re-score {validation.name}"
    with transaction.atomic():
        audit.record(validation.challenge, actor, action, f"{validation.name}, outcomes {hashes}")
        return jobs.start(
            "rescore", validation.challenge, title, actor, set=validation.pk, correction=correction
        )


def request_outdated() -> None:
    """Queue a re-score of each set in use whose scores were made otherwise than new ones would be."""
    for validation in ValidationSet.objects.filter(
        phases__isnull=False, phases__published_at=None
    ).distinct():
        scores = Score.objects.filter(current_for__validation=validation)
        made = set(scores.values_list(*BASIS).distinct())
        basis = basis_of(validation)
        if made <= {basis} or any(int(version) > int(SCORER_VERSION) for *_, version in made):
            continue  # In the second case this worker is the one that is out of date.
        with transaction.atomic():
            validation = validation.locked()
            last = _jobs_of(validation).first()
            # A re-score that has failed waits for an organiser.
            if basis_of(validation) == basis and (last is None or last.status == Job.Status.DONE):
                request(validation, None)


def corrections_of(validation: ValidationSet) -> list[Job]:
    """The jobs that were asked to replace a set's outcomes, the newest first."""
    return [job for job in _jobs_of(validation) if job.arguments["correction"]]


def _jobs_of(validation: ValidationSet) -> QuerySet[Job]:
    return validation.challenge.jobs.filter(kind="rescore", arguments__set=validation.pk)


def run(job: Job, progress: Progress) -> None:
    validation = job.challenge.validation_sets.get(pk=job.arguments["set"])
    proposed = _with(job.arguments["correction"], validation)
    replays = _replay_all(proposed, {}, progress)
    with transaction.atomic():
        current = validation.locked()
        if current.outcomes_hash != validation.outcomes_hash:
            raise RuntimeError("Another correction came first.")  # The next attempt starts from it.
        later = (each for each in corrections_of(current) if each.created_at > job.created_at)
        if job.arguments["correction"] and any(each.status == Job.Status.DONE for each in later):
            raise InputError("A later correction has taken this one's place.")
        # Entries scored meanwhile are caught up under the lock, so that none keeps an old score.
        for replay in _replay_all(proposed, replays, silent).values():
            for entry, score, stood in replay:
                if score:
                    score.save()
                Submission.objects.filter(pk=entry.pk).update(score=score, stood=stood)
        Score.objects.filter(submission__validation=validation, current_for=None).update(resampled=None)
        proposed.revision = current.revision + 1
        proposed.save(update_fields=["outcomes_hash", "outcomes_name", "rows", "retired_ids", "revision"])
        undecided = validation.submissions.filter(score__isnull=False, stood=None)
        for team in {entry.team_id for entry in undecided.select_related("phase") if entry.is_on_ladder}:
            ladder.advance(team, proposed)
        leases.finish(job)


def _with(correction: dict[str, str] | None, validation: ValidationSet) -> ValidationSet:
    """An unsaved copy of the set with the corrected outcomes."""
    proposed = ValidationSet.objects.get(pk=validation.pk)
    if correction is None:
        return proposed
    known = {*proposed.outcomes().ids, *proposed.retired_ids}
    proposed.outcomes_hash, proposed.outcomes_name = correction["file_hash"], correction["name"]
    ids = set(proposed.outcomes().ids)
    if added := sorted(ids - set(validation.outcomes().ids)):
        raise InputError(
            f"A correction cannot add patients, since no entry predicts them: {', '.join(added[:5])} "
            f"({len(added)} in all).",
            source=correction["name"],
        )
    proposed.rows, proposed.retired_ids = len(ids), sorted(known - ids)
    return proposed


def _replay_all(validation: ValidationSet, done: dict[int, Replay], progress: Progress) -> dict[int, Replay]:
    by_team = defaultdict(list)
    for entry in validation.submissions.filter(score__isnull=False).select_related("phase").order_by("rung"):
        by_team[entry.team_id].append(entry)
    replays = {}
    for count, (team, entries) in enumerate(by_team.items()):
        progress("Scoring entries", count / len(by_team))
        earlier = done.get(team, [])
        unchanged = [(e.pk, e.stood) for e, _, _ in earlier] == [(e.pk, e.stood) for e in entries]
        replays[team] = earlier if unchanged else _replay(entries, validation)
    files.require_excluded([entry for each in replays.values() for entry, score, _ in each if score is None])
    return replays


def _replay(entries: list[Submission], validation: ValidationSet) -> Replay:
    from submissions.marking import compute

    replay: Replay = []
    standing = None
    for entry in entries:
        try:
            score = compute(entry, validation)
        except files.LostFileError:
            replay.append((entry, None, None))  # Its old score is no bar for scores on a new basis.
            continue
        # An entry that was excluded after its turn keeps that turn, and so the bar that it set.
        stood = None if entry.stood is None else ladder.stands(entry, score, standing, validation)
        if stood:
            standing = score
        elif stood is False or not entry.is_on_ladder:
            score.resampled = None
        replay.append((entry, score, stood))
    return replay
