"""The worker's job for one upload: only what the leaderboard needs."""

from functools import lru_cache

from django.db import transaction

from challenge.models import ValidationSet
from scoring.compare import interval
from scoring.data import Outcomes
from scoring.scorer import Scorer
from scoring.settings import Settings
from submissions import ladder, leases
from submissions.basis import basis_of
from submissions.files import predictions_of
from submissions.models import Score, Submission


def mark(entry: Submission) -> None:
    validation = entry.validation
    while True:
        score = compute(entry, validation)
        if not entry.is_on_ladder:
            score.resampled = None
        with transaction.atomic():
            score.save()  # Before the lock, for which all the set's entries queue.
            validation = validation.locked()
            if score.basis != basis_of(validation):
                transaction.set_rollback(True)
                continue  # A re-score swapped the outcomes meanwhile.
            leases.finish(entry, score=score)
            if entry.is_on_ladder:
                ladder.advance(entry.team_id, validation)
            return


def compute(entry: Submission, validation: ValidationSet) -> Score:
    """The entry's unsaved score."""
    scorer = _scorer(validation.outcomes(), validation.settings)
    models = [predictions_of(entry, validation)]
    resampled = scorer.bootstrap(models)[:, 0]
    low, high = interval(resampled)
    outcomes_hash, settings_hash, seed, scorer_version = basis_of(validation)
    return Score(
        submission=entry,
        value=float(scorer.scores(models)[0]),
        low=float(low),
        high=float(high),
        resampled=resampled.astype("<f8").tobytes(),
        file_hash=entry.file_hash,
        outcomes_hash=outcomes_hash,
        settings_hash=settings_hash,
        seed=seed,
        scorer_version=scorer_version,
    )


@lru_cache(maxsize=8)
def _scorer(outcomes: Outcomes, settings: Settings) -> Scorer:
    return Scorer(outcomes, settings, one_by_one=True)
