"""The community ensemble, and its score as members are added."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from scoring.compare import interval
from scoring.data import Floats, Outcomes, Predictions
from scoring.evaluate import Evaluation
from scoring.midranks import midranks
from scoring.ranking import NO_RESAMPLES, head_to_head
from scoring.undefined import Result, leave_undefined

RANDOM_ORDERS = 20
MOST_SIZES = 60
"""With more teams than this, the growth is scored at sizes spaced evenly on a log scale."""


def community_ensemble(
    outcomes: Outcomes,
    models: Mapping[str, Predictions],
    evaluation: Evaluation,
    *,
    picked_on: Mapping[str, float] | None = None,
) -> Result | None:
    """The mean of all models but the reference; None if that leaves fewer than two.

    It averages normalised ranks, or probabilities where the primary score needs them. `picked_on` holds the
    models' scores on another validation set, and sets the order in which they join.
    """
    scorer = evaluation.scorer
    members = sorted(name for name in models if name != evaluation.results["reference"])
    if len(members) < 2:
        return None
    known = {name: score for name, score in (picked_on or {}).items() if name in members}
    members.sort(key=lambda name: -scorer.metric.oriented(known[name]) if name in known else np.inf)

    by_rank = scorer.metric.name not in ("brier", "log_loss")
    parts = [_contribution(models[name], by_rank) for name in members]
    sizes = list(range(1, len(members) + 1))
    if len(sizes) > MOST_SIZES:
        sizes = np.unique(np.geomspace(1, len(members), MOST_SIZES).round().astype(int)).tolist()

    def grown(order: Sequence[int], sizes: Collection[int]) -> list[Predictions]:
        total, ensembles = np.zeros_like(parts[0]), []
        for size, member in enumerate(order, start=1):
            total += parts[member]  # midranks add up exactly, so ties stay ties
            if size in sizes:
                mean = total / (size * len(outcomes) if by_rank else size)
                # The multi-class losses read only the classes' probabilities.
                ensembles.append(
                    Predictions(mean) if mean.ndim == 1 else Predictions(mean[:, -1], probabilities=mean)
                )
        return ensembles

    result: Result = {"method": "ranks" if by_rank else "probabilities", "members": members}
    result.update(_standing(grown(range(len(members)), [len(members)]), evaluation))
    if known:
        scores = scorer.scores(grown(range(len(members)), sizes)).tolist()
        note = "Teams join in the order of their scores on another validation set, best first."
        if len(known) < len(members):
            note += f" Those without such a score ({len(members) - len(known)}) join last, by name."
        growth = [
            {"members": size, "added": members[size - 1], "score": score, "low": None, "high": None}
            for size, score in zip(sizes, scores, strict=True)
        ]
        return result | {"order": "other_set", "note": note, "growth": growth}

    random = np.random.default_rng(scorer.settings.seed)
    orders = [random.permutation(len(members)).tolist() for _ in range(RANDOM_ORDERS)]
    table = np.array([scorer.scores(grown(order, sizes)) for order in orders])
    note = (
        "No scores from another validation set were given, and picking the best teams on this one would "
        f"flatter the ensemble. So teams join in {RANDOM_ORDERS} random orders; the mean and range are shown."
    )
    growth = [
        {"members": size, "added": None, "score": float(np.mean(row)), "low": min(row), "high": max(row)}
        for size, row in zip(sizes, table.T.tolist(), strict=True)
    ]
    return result | {"order": "random", "note": note, "growth": growth}


def _contribution(model: Predictions, by_rank: bool) -> Floats:
    if by_rank:
        return midranks(model.score)
    return model.score if model.probabilities is None else model.probabilities


def _standing(ensemble: list[Predictions], evaluation: Evaluation) -> Result:
    """The score of the one model in `ensemble`, and how it compares with the leader."""
    scorer = evaluation.scorer
    result: Result = {"score": float(scorer.scores(ensemble)[0])}
    if not len(evaluation.resampled):
        leave_undefined(result, NO_RESAMPLES, "ci", "bayes_factor", "difference")
        return result
    resampled = scorer.bootstrap(ensemble)[:, 0]
    leader = evaluation.names.index(evaluation.results["models"][0]["name"])
    result["ci"] = list(interval(resampled))
    result["bayes_factor"], result["difference"] = head_to_head(
        result["score"] - evaluation.scores[leader], resampled, evaluation.resampled[:, leader], scorer.metric
    )
    return result
