"""All that the database says about a report, read without opening an entry's file."""

import json
from dataclasses import dataclass
from typing import Any

from django.db.models import Q

from challenge import storage
from challenge.models import Challenge, DataFile, Phase, Team
from leaderboard.publication.options import Options
from leaderboard.publication.scope import Part, parts_of, phases_of
from reporting.results_file import FORMAT
from submissions import gate
from submissions.basis import basis_of
from submissions.models import Submission, WriteUp
from submissions.models.submission import BASIS
from submissions.standing import standing_entries

LATE = "late"
_USED = (
    *("phase", "validation", "number", "created_at", "file_name", "file_hash", "score_column"),
    *(f"team__{name}" for name in ("name", "kind", "is_simulated")),
    *(f"score__{name}" for name in BASIS),
)
"""Of an entry. The organiser's page reads thousands at each visit."""


@dataclass(frozen=True)
class Counted:
    """An entry that the report shows, under a name that no other on its set has."""

    entry: Submission
    name: str
    kind: str


@dataclass(frozen=True)
class Contents:
    challenge: Challenge
    options: Options
    sets: list[tuple[Part, list[Counted]]]
    write_ups: dict[int, WriteUp]
    leaderboard_scores: dict[int, float]
    leaderboard_moves: bool
    """The round behind `leaderboard_scores` is still open, on other patients."""
    excluded: list[tuple[str, str]]
    cohort_files: list[DataFile]

    @property
    def phases(self) -> list[Phase]:
        return [phase for part, _ in self.sets for phase in part.phases]

    def facts(self) -> dict[str, str]:
        """A digest of each kind of input, under the words that tell an organiser of a change in it."""
        challenge = self.challenge
        counted = [each for _, entries in self.sets for each in entries]
        teams = sorted({each.entry.team_id for each in counted} & self.write_ups.keys())
        write_ups = [self.write_ups[team] for team in teams]
        facts: dict[str, Any] = {
            "the phases": sorted(phase.pk for phase in self.phases),
            "the outcomes or scoring rules": [basis_of(part.validation) for part, _ in self.sets],
            "the entries that count": sorted(str(each.entry.pk) for each in counted),
            "teams' names": sorted({(each.name, each.entry.team.is_simulated) for each in counted}),
            "write-ups": [
                (each.team_id, each.text, each.code_url, each.variables)
                for each in write_ups
                if each.text or each.code_url or each.variables
            ],
            "exclusions and disqualifications": self.excluded,
            "leaderboard scores": None if self.leaderboard_moves else sorted(self.leaderboard_scores.items()),
            "the downloads that describe the cohorts": [(f.name, f.file_hash) for f in self.cohort_files],
            "the title or credit": [challenge.title, challenge.credit, challenge.is_simulated],
            "the report's options": self.options.model_dump(),
            "riskboard's methods": FORMAT,
        }
        return {name: storage.digest(json.dumps(fact).encode()) for name, fact in facts.items()}

    def changes_since(self, earlier: dict[str, str]) -> list[str]:
        return [name for name, digest in self.facts().items() if earlier.get(name) != digest]


def read(
    challenge: Challenge, options: Options, *, preview: bool = False, reusing: Contents | None = None
) -> Contents:
    """With `reusing`, the entries and write-ups that were read a moment ago are not read again."""
    challenge = Challenge.objects.get(pk=challenge.pk)
    known = {part.ranked: counted for part, counted in reusing.sets} if reusing else {}
    parts = parts_of(challenge, preview=preview)
    main, *further = ((part, known.get(part.ranked) or _counted(part)) for part in parts)
    sets = [main, *(each for each in further if has_team(each[1]))]
    rounds = [phase for phase in phases_of(challenge) if phase.has_live_board and phase.state != "upcoming"]
    last_round = rounds[-1] if rounds and not main[0].ranked.has_live_board else None
    described = challenge.files.filter(role__in=[DataFile.Role.TRAINING, DataFile.Role.FEATURES])
    write_ups = WriteUp.objects.filter(team__challenge=challenge)
    return Contents(
        challenge,
        options,
        sets,
        write_ups=reusing.write_ups if reusing else {each.team_id: each for each in write_ups},
        leaderboard_scores=reusing.leaderboard_scores if reusing else _scores_in(last_round),
        leaderboard_moves=last_round is not None and not last_round.has_ended,
        excluded=_excluded([phase for part, _ in sets for phase in part.phases]),
        cohort_files=list(described) if options.cohorts else [],
    )


def has_team(entries: list[Counted]) -> bool:
    return any(each.kind == Team.Kind.TEAM for each in entries)


def _counted(part: Part) -> list[Counted]:
    ranked = sorted(
        standing_entries(part.ranked).only(*_USED), key=lambda entry: (entry.created_at, entry.team_id)
    )
    counted = [Counted(entry, entry.team.name, entry.team.kind) for entry in ranked]
    taken = {each.name for each in counted}
    for number, phase in enumerate(part.late, 1):
        label = "late" if number == 1 else f"late, round {number}"
        for entry in sorted(standing_entries(phase), key=lambda entry: entry.team_id):
            if entry.phase_id:
                name = f"{entry.team.name} ({label})"
                while name in taken:
                    name += "′"
                taken.add(name)
                counted.append(Counted(entry, name, LATE))
    return counted


def _scores_in(phase: Phase | None) -> dict[int, float]:
    if phase is None:
        return {}
    scores = standing_entries(phase).values_list("team", "phase", "score__value")
    return {team: gate.shown(value, phase, sent_in=sent_in) for team, sent_in, value in scores}


def _excluded(phases: list[Phase]) -> list[tuple[str, str]]:
    entries = (
        Submission.objects.filter(validation__in={phase.validation_id for phase in phases})
        .filter(~Q(excluded_because="") | ~Q(team__disqualified_because=""))
        .select_related("team", "validation")
        .order_by("team__name", "validation", "number")
    )
    return list(
        dict.fromkeys(
            (entry.team.name, f"Disqualified: {entry.team.disqualified_because}")
            if entry.team.disqualified_because
            else (str(entry), entry.excluded_because)
            for entry in entries
        )
    )
