"""Where each model stands among the others, as plain results."""

from dataclasses import asdict

from scoring import compare
from scoring.data import Floats
from scoring.metrics import DECIMALS, Metric
from scoring.undefined import Result, leave_undefined

NO_RESAMPLES = "No bootstrap resamples were drawn."
_AGAINST_REFERENCE = ("bayes_factor", "difference")
_AGAINST_LEADER = ("leader_bayes_factor", "leader_difference")


def head_to_head(gap: float, a: Floats, b: Floats, metric: Metric) -> tuple[Result, Result]:
    """The Bayes factor of a over b, and the difference of their scores with its paired interval."""
    difference = {"value": round(float(gap), DECIMALS), "ci": list(compare.paired_difference(a, b))}
    return asdict(compare.bayes_factor(a, b, metric)), difference


def rank_models(
    scores: Floats, resampled: Floats, metric: Metric, *, leader: int, reference: int | None
) -> list[Result]:
    """Score, rank, tie group and the comparisons with the reference and the leader, for each model."""
    results: list[Result] = [
        {"score": score, "rank": rank}
        for score, rank in zip(scores.tolist(), compare.ranks(scores, metric).tolist(), strict=True)
    ]
    if not len(resampled):
        for result in results:
            keys = ("ci", "rank_ci", "tie_group", *_AGAINST_REFERENCE, *_AGAINST_LEADER)
            leave_undefined(result, NO_RESAMPLES, *keys)
        return results

    columns = {
        "ci": compare.intervals(resampled).tolist(),
        "rank_ci": compare.rank_intervals(resampled, metric).tolist(),
        "tie_group": compare.tie_groups(scores, resampled, metric).tolist(),
    }
    together = (
        [] if reference is None else compare.simultaneous_intervals(scores, resampled, reference).tolist()
    )
    own = resampled.T.copy()
    for index, result in enumerate(results):
        result.update({key: values[index] for key, values in columns.items()})
        if reference is None:
            leave_undefined(result, "There is no reference model.", *_AGAINST_REFERENCE)
        else:
            factor, gap = head_to_head(scores[index] - scores[reference], own[index], own[reference], metric)
            result.update(bayes_factor=factor, difference=gap | {"simultaneous_ci": together[index]})
        if index == leader:
            leave_undefined(result, "This model is the leader.", *_AGAINST_LEADER)
        else:
            factor, gap = head_to_head(scores[leader] - scores[index], own[leader], own[index], metric)
            result.update(leader_bayes_factor=factor, leader_difference=gap)
    return results
