"""A phase's public standings, kept in memory with their drawn pages until the board changes."""

from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache

from django.db.models import QuerySet
from django.utils.safestring import SafeString

from challenge.models import Phase
from challenge.prepared import Prepared, Slot
from leaderboard import table
from leaderboard.models.board import Board, Row
from leaderboard.standings import public_rows
from scoring.metrics import Metric
from submissions import gate

ROWS_A_PAGE = 100
NEIGHBOURS = 2


@dataclass(frozen=True)
class Snapshot:
    rows: list[Row]
    metric: Metric
    places: dict[int, int]
    """Each team's index in `rows`."""
    reference: Row | None
    _pages: dict[int, str] = field(default_factory=dict)

    def row_of(self, team_id: int | None) -> Row | None:
        return self.rows[self.places[team_id]] if team_id in self.places else None

    def page(self, number: int, own_team: int | None) -> SafeString:
        if number not in self._pages:
            rows = self.rows[(number - 1) * ROWS_A_PAGE : number * ROWS_A_PAGE]
            self._pages[number] = table.render(rows, self.metric, reference=self.reference)
        return table.with_own_team(self._pages[number], own_team)

    def page_of(self, team_id: int) -> int:
        return self.places[team_id] // ROWS_A_PAGE + 1

    def around(self, team_id: int, own_team: int | None) -> SafeString:
        """A team's row and its neighbours', with the leader and the reference."""
        place = self.places[team_id]
        places = {0, *range(max(0, place - NEIGHBOURS), min(len(self.rows), place + NEIGHBOURS + 1))}
        if self.reference:
            places.add(self.places[self.reference["team_id"]])
        rows = [self.rows[index] for index in sorted(places)]
        return table.with_own_team(table.render(rows, self.metric, reference=self.reference), own_team)


def version_of(phase: Phase, built_at: datetime | None) -> str:
    """Differs whenever what the public sees of the standings may."""
    if not gate.shows_board(phase):
        return "sealed"
    return f"{built_at:%Y%m%d%H%M%S%f}" if built_at else "empty"


def current_version(phase: Phase) -> str:
    return version_of(phase, _built_at.first(phase.pk))


@Prepared
def _built_at(phase: Slot) -> QuerySet[Board, datetime]:
    return Board.objects.filter(phase=phase).values_list("built_at", flat=True)


def latest(phase: Phase) -> Snapshot:
    """Call it after fetching entries, so that it holds every one that counts as scored."""
    return snapshot(phase, current_version(phase))


@lru_cache(maxsize=16)
def snapshot(phase: Phase, version: str) -> Snapshot:
    """Read `version` first: the rows are then at least as new, and a reader's next poll catches up."""
    rows = public_rows(phase)
    return Snapshot(
        rows,
        phase.challenge.metric,
        {row["team_id"]: index for index, row in enumerate(rows)},
        next((row for row in rows if row["is_reference"]), None),
    )
