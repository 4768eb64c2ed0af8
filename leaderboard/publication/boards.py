"""The standings of published phases. Only a new version writes them again."""

from challenge.models import Phase, Team
from leaderboard import standings
from leaderboard.models.board import Board, Row
from leaderboard.publication.contents import LATE, Contents, Counted
from scoring.compare import BayesFactor
from scoring.undefined import Result
from submissions import gate


def write(found: Contents, results: Result) -> None:
    for (part, counted), scored in zip(found.sets, [results, *results["further"]], strict=True):
        for phase in part.phases:
            rows = standings.derive(phase) if phase.has_live_board else _rows(phase, counted, scored)
            Board(phase=phase, rows=rows).save()


def _rows(phase: Phase, counted: list[Counted], scored: Result) -> list[Row]:
    by_name = {each.name: each for each in counted}
    models = scored["models"]
    reference = next((at for at, model in enumerate(models) if model["kind"] == Team.Kind.REFERENCE), None)
    is_ranked = phase.kind != Phase.Kind.LATE
    rows = []
    for at, model in enumerate(models):
        each = by_name[model["name"]]
        entry = each.entry
        if not (each.kind != LATE if is_ranked else entry.phase_id == phase.pk or at == reference):
            continue
        rows.append(
            Row(
                rank=model["rank"] if is_ranked else None,
                team=entry.team.name,
                team_id=entry.team_id,
                score=gate.shown(model["score"], phase, sent_in=entry.phase_id),
                ci=[gate.shown(end, phase, sent_in=entry.phase_id) for end in model["ci"]],
                tie_group=model["tie_group"] if is_ranked else None,
                verdict=None if reference is None or at == reference else _verdict(scored, at, reference),
                is_reference=at == reference,
                is_baseline=each.kind == Team.Kind.BASELINE,
                is_simulated=entry.team.is_simulated,
                submitted_at=entry.created_at.isoformat(timespec="seconds"),
            )
        )
    return sorted(rows, key=lambda row: (row["rank"] or 0, row["submitted_at"], row["team"]))


def _verdict(scored: Result, model: int, reference: int) -> str:
    def is_ahead(first: int, second: int) -> bool:
        return BayesFactor(scored["pairs"]["bayes_factor"][first][second], is_bound=False).is_ahead

    return "ahead" if is_ahead(model, reference) else "behind" if is_ahead(reference, model) else "level"
