"""Deriving standings from scored entries, and keeping the snapshots current."""

from datetime import datetime
from itertools import islice
from typing import NamedTuple

import numpy as np
from django.db import transaction
from django.db.models import F, Q

from challenge.models import Phase, Team, ValidationSet
from leaderboard.models.board import Board, Row
from scoring import compare
from scoring.metrics import METRICS, Metric
from submissions import gate
from submissions.models import Score
from submissions.models.submission import BASIS
from submissions.standing import standing_entries

KEPT_CONTENDERS = 4000
LEADERS_PER_GROUP = 3
"""Tie groups often go back to a recent leader, so so many for each group keep their comparisons."""
_IS_LIVE = Q(kind=Phase.Kind.LEADERBOARD, published_at=None)
_FIELDS = (
    *(f"score__{name}" for name in (*BASIS, "created_at", "value", "low", "high")),
    *(f"team__{name}" for name in ("name", "kind", "is_simulated")),
    *("score_id", "team_id", "phase_id", "created_at"),
)
_Key = tuple[int, datetime]


class _Needs(NamedTuple):
    """The scores that a board's next rebuild is likely to use."""

    standing: frozenset[_Key] = frozenset()
    leaders: tuple[_Key, ...] = ()
    """Of tie groups, the latest first. Only these are compared with many others."""


_kept: dict[_Key, compare.Contender] = {}
_needs: dict[int, _Needs] = {}
"""By phase."""


class _SwappedError(Exception):
    """A re-score replaced the scores while they were being read, or is about to."""


def public_rows(phase: Phase) -> list[Row]:
    """What anyone may see of a phase's standings."""
    if not gate.shows_board(phase):
        return []
    return Board.objects.filter(phase=phase).values_list("rows", flat=True).first() or []


def refresh() -> int:
    """Rebuild the leaderboards whose standings have changed; return how many sets that was."""
    stale = list(ValidationSet.objects.filter(revision__gt=F("shown_revision")).select_related("challenge"))
    for validation in stale:
        live = validation.phases.filter(_IS_LIVE)
        try:
            boards = {phase: derive(phase) for phase in live}
        except _SwappedError:
            continue
        with transaction.atomic():
            behind = ValidationSet.objects.filter(pk=validation.pk, shown_revision__lt=validation.revision)
            if behind.update(shown_revision=validation.revision):
                for phase in live.filter(pk__in=[phase.pk for phase in boards]):  # Unless published since.
                    Board(phase=phase, rows=boards[phase]).save()
    if stale and len(_needs) > 1:  # A lone board is spared the query.
        for ended in set(_needs).difference(Phase.objects.filter(_IS_LIVE).values_list("pk", flat=True)):
            _keep_only(ended, _Needs())
    return len(stale)


def derive(phase: Phase) -> list[Row]:
    """A leaderboard round's rows, best first."""
    # Plain rows, since model instances would take a third of the time, and every upload waits for this.
    standing = list(standing_entries(phase).values_list(*_FIELDS, named=True))
    if not standing:
        _keep_only(phase.pk, _Needs())
        return []
    if len({entry[: len(BASIS)] for entry in standing}) > 1:
        raise _SwappedError
    metric = METRICS[phase.validation.settings.metric_name]
    keys = [(entry.score_id, entry.score__created_at) for entry in standing]
    models = _contenders(keys, metric)
    ranks = compare.ranks(np.array([entry.score__value for entry in standing]), metric)
    groups, leaders = compare.groups_of(models, ranks)
    reference = next((i for i, entry in enumerate(standing) if entry.team__kind == Team.Kind.REFERENCE), None)
    # The reference is compared with everyone too.
    _remember(phase.pk, keys, [keys[i] for i in (*leaders, reference) if i is not None])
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


def _contenders(keys: list[_Key], metric: Metric) -> list[compare.Contender]:
    """A score never changes, so each is fetched once, and each pair is compared once."""
    found = {key: _kept.pop(key) for key in keys if key in _kept}
    for score in Score.objects.in_bulk([key[0] for key in keys if key not in found]).values():
        if score.resampled is None:
            raise _SwappedError
        found[score.pk, score.created_at] = compare.Contender(score.resamples, metric)
    _kept.update(found)
    for key in list(islice(_kept, max(0, len(_kept) - KEPT_CONTENDERS))):
        del _kept[key]
    return [found[key] for key in keys]


def _remember(phase_id: int, keys: list[_Key], leaders: list[_Key]) -> None:
    standing, before = frozenset(keys), _needs.get(phase_id, _Needs())
    recent = [key for key in dict.fromkeys((*leaders, *before.leaders)) if key in standing]
    _keep_only(phase_id, _Needs(standing, tuple(recent[: LEADERS_PER_GROUP * len(leaders)])))


def _keep_only(phase_id: int, needs: _Needs) -> None:
    """Let go of what this board no longer needs, unless another does: rounds share standing entries."""
    before = _needs.pop(phase_id, _Needs())
    if needs.standing:
        _needs[phase_id] = needs
    boards = list(_needs.values())
    for key in before.standing - needs.standing:
        if not any(key in board.standing for board in boards):
            _kept.pop(key, None)
    for key in set(before.leaders).difference(*(board.leaders for board in boards)):
        if former := _kept.get(key):
            former.forget()
