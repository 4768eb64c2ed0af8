"""Deriving standings from scored entries, and keeping the snapshots current."""

from typing import Any

import numpy as np
from django.db import transaction
from django.db.models import F, Q, QuerySet

from challenge.models import Phase, Team, ValidationSet
from challenge.prepared import Prepared, Slot
from leaderboard import contenders
from leaderboard.models.board import Board, Row
from scoring import compare
from submissions import gate
from submissions.models import Submission
from submissions.models.submission import BASIS
from submissions.standing import standing_in_round

_IS_LIVE = Q(kind=Phase.Kind.LEADERBOARD, published_at=None)
_FIELDS = (
    *(f"score__{name}" for name in (*BASIS, "created_at", "value", "low", "high")),
    *(f"team__{name}" for name in ("name", "kind", "is_simulated")),
    *("score_id", "team_id", "phase_id", "created_at"),
)


def public_rows(phase: Phase) -> list[Row]:
    """What anyone may see of a phase's standings."""
    if not gate.shows_board(phase):
        return []
    return Board.objects.filter(phase=phase).values_list("rows", flat=True).first() or []


def refresh() -> int:
    """Rebuild the leaderboards whose standings have changed; return how many sets that was."""
    stale = _stale()
    for validation in stale:
        try:
            boards = {phase: derive(phase) for phase in _live_rounds(validation.pk)}
        except contenders.SwappedError:
            continue
        with transaction.atomic():
            behind = ValidationSet.objects.filter(pk=validation.pk, shown_revision__lt=validation.revision)
            if behind.update(shown_revision=validation.revision):
                for phase in boards.keys() & _live_rounds(validation.pk):  # Unless published since.
                    Board(phase=phase, rows=boards[phase]).save()
    if stale:
        contenders.forget_all_but(_all_live_rounds())
    return len(stale)


@Prepared
def _stale() -> QuerySet[ValidationSet]:
    return ValidationSet.objects.filter(revision__gt=F("shown_revision"))


@Prepared
def _live_rounds(validation: Slot) -> QuerySet[Phase]:
    return Phase.objects.filter(_IS_LIVE, validation=validation).select_related("challenge")


@Prepared
def _all_live_rounds() -> QuerySet[Phase, int]:
    return Phase.objects.filter(_IS_LIVE).values_list("pk", flat=True)


@Prepared
def _standing(validation: Slot, opens: Slot) -> QuerySet[Submission, Any]:
    """Plain rows, since model instances would take a third of the time, and every upload waits for this."""
    return standing_in_round(validation, opens).values_list(*_FIELDS, named=True)


def derive(phase: Phase) -> list[Row]:
    """A leaderboard round's rows, best first."""
    standing = _standing(phase.validation_id, phase.opens)
    if not standing:
        contenders.forget(phase.pk)
        return []
    if len({entry[: len(BASIS)] for entry in standing}) > 1:
        raise contenders.SwappedError
    metric = phase.challenge.metric
    keys = [(entry.score_id, entry.score__created_at) for entry in standing]
    models = contenders.fetch(keys, metric)
    ranks = compare.ranks(np.array([entry.score__value for entry in standing]), metric)
    groups, leaders = compare.groups_of(models, ranks)
    reference = next((i for i, entry in enumerate(standing) if entry.team__kind == Team.Kind.REFERENCE), None)
    # The reference is compared with everyone too.
    contenders.remember(phase.pk, keys, [keys[i] for i in (*leaders, reference) if i is not None])
    rows = [
        Row(
            rank=int(ranks[i]),
            team=entry.team__name,
            team_id=entry.team_id,
            score=gate.shown(entry.score__value, phase, sent_in=entry.phase_id),
            ci=[
                gate.shown(end, phase, sent_in=entry.phase_id)
                for end in (entry.score__low, entry.score__high)
            ],
            tie_group=int(groups[i]),
            verdict=None if reference is None or reference == i else models[i].verdict(models[reference]),
            is_reference=reference == i,
            is_baseline=entry.team__kind == Team.Kind.BASELINE,
            is_simulated=entry.team__is_simulated,
            submitted_at=entry.created_at.isoformat(timespec="seconds"),
        )
        for i, entry in enumerate(standing)
    ]
    return sorted(rows, key=lambda row: (row["rank"], row["submitted_at"], row["team"]))
