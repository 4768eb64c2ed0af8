"""Which phases a report covers, and which others concern the same patients."""

from collections.abc import Iterable
from dataclasses import dataclass

from challenge.models import Challenge, Phase, ValidationSet
from scoring.errors import InputError


@dataclass(frozen=True)
class Part:
    """One validation set of the report."""

    ranked: Phase
    phases: list[Phase]
    """Every phase on the set, in order."""

    @property
    def validation(self) -> ValidationSet:
        return self.ranked.validation

    @property
    def late(self) -> list[Phase]:
        return [phase for phase in self.phases if phase.kind == Phase.Kind.LATE]


def phases_of(challenge: Challenge) -> list[Phase]:
    return list(challenge.phases.select_related("validation__challenge"))


def parts_of(challenge: Challenge, *, preview: bool = False) -> list[Part]:
    """The main set, then each further one. Those that still take entries are only previewed."""
    phases = phases_of(challenge)

    def of_kind(kind: str) -> list[Phase]:
        return [phase for phase in phases if phase.kind == kind]

    main = of_kind(Phase.Kind.FINAL) or of_kind(Phase.Kind.LEADERBOARD)
    if not main:
        raise InputError("The challenge has no final phase or leaderboard round.")
    further = [phase for phase in of_kind(Phase.Kind.FURTHER) if preview or phase.has_ended]
    return [
        Part(ranked, [phase for phase in phases if phase.validation_id == ranked.validation_id])
        for ranked in (main[-1], *further)
    ]


def taking_entries(challenge: Challenge, sets: Iterable[ValidationSet]) -> list[Phase]:
    """The phases, open or still to come, that share a patient with one of `sets`."""
    from scoring.preparation.leaks import check_overlap

    def shares(own: ValidationSet, other: ValidationSet) -> bool:
        return own == other or any(check_overlap(own.name, own.outcomes(), other.name, other.outcomes()))

    sets = list(sets)
    return [
        phase
        for phase in phases_of(challenge)
        if not phase.has_ended and any(shares(phase.validation, other) for other in sets)
    ]
