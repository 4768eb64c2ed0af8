"""The resampled scores behind the live boards, kept in a worker's memory with their comparisons."""

from datetime import datetime
from itertools import islice
from typing import NamedTuple

from scoring.compare import Contender
from scoring.metrics import Metric
from submissions.models import Score

MOST_KEPT = 4000
LEADERS_PER_GROUP = 3
"""Tie groups often go back to a recent leader, so that many for each group keep their comparisons."""
Key = tuple[int, datetime]
"""A score's key and its time."""


class _Needs(NamedTuple):
    """The scores that a board's next rebuild is likely to use."""

    standing: frozenset[Key] = frozenset()
    leaders: tuple[Key, ...] = ()
    """Of tie groups, the latest first. Only these are compared with many others."""


_kept: dict[Key, Contender] = {}
_needs: dict[int, _Needs] = {}
"""By phase."""


class SwappedError(Exception):
    """A re-score replaced the scores while they were being read, or is about to."""


def fetch(keys: list[Key], metric: Metric) -> list[Contender]:
    """A score never changes, so each is fetched once, and each pair is compared once."""
    found = {key: _kept.pop(key) for key in keys if key in _kept}
    for score in Score.objects.in_bulk([key[0] for key in keys if key not in found]).values():
        if score.resampled is None:
            raise SwappedError
        found[score.pk, score.created_at] = Contender(score.resamples, metric)
    _kept.update(found)
    for key in list(islice(_kept, max(0, len(_kept) - MOST_KEPT))):
        del _kept[key]
    return [found[key] for key in keys]


def remember(phase_id: int, keys: list[Key], leaders: list[Key]) -> None:
    """Keep what this board has just used."""
    standing, before = frozenset(keys), _needs.get(phase_id, _Needs())
    recent = [key for key in dict.fromkeys((*leaders, *before.leaders)) if key in standing]
    _keep_only(phase_id, _Needs(standing, tuple(recent[: LEADERS_PER_GROUP * len(leaders)])))


def forget(phase_id: int) -> None:
    _keep_only(phase_id, _Needs())


def forget_all_but(phase_ids: list[int]) -> None:
    for ended in _needs.keys() - phase_ids:
        forget(ended)


def _keep_only(phase_id: int, needs: _Needs) -> None:
    """Let go of what this board no longer needs, unless another does: rounds share standing entries."""
    before = _needs.pop(phase_id, _Needs())
    if needs.standing:
        _needs[phase_id] = needs
    others = list(_needs.values())
    for key in before.standing - needs.standing:
        if not any(key in board.standing for board in others):
            _kept.pop(key, None)
    for key in set(before.leaders).difference(*(board.leaders for board in others)):
        if former := _kept.get(key):
            former.forget()
