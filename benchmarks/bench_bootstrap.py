"""The paired bootstrap beside scikit-survival and scikit-learn in a loop, and what is built on it.

A peer is timed on a sample of its calls, on rows already resampled, and scaled to resamples × models.
Our times hold everything from the arrays on: checks, sorting and drawing the resamples.
"""

import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray

from benchmarks.simulated import binary_set, noisy_models, survival_set
from benchmarks.timing import duration, print_table, seconds, verdict, with_peak_megabytes
from scoring import compare
from scoring.auc import iauc
from scoring.data import Floats, Outcomes, Predictions
from scoring.metrics import METRICS
from scoring.readiness import readiness
from scoring.scorer import Scorer, bootstrap_iauc, warm_up
from scoring.settings import MetricName, Settings
from scoring.window import month_times

TIMES = month_times(range(6, 31))
PEER_SECONDS = 1.5

Row = tuple[object, ...]
Call = Callable[[], object]


def simulate(patients: int, models: int, *, survival: bool) -> tuple[Outcomes, Floats]:
    random = np.random.default_rng(0)
    outcomes, risk = (survival_set if survival else binary_set)(patients, random)
    return outcomes, noisy_models(risk, models, random)


def peer_call(metric: MetricName, outcomes: Outcomes, score: Floats) -> Call:
    if outcomes.time is not None:
        from sksurv.metrics import cumulative_dynamic_auc

        # It refuses a censoring curve that reaches zero at an event, which has no bearing on the window.
        patients = np.rec.fromarrays([outcomes.event & (outcomes.time < outcomes.time.max()), outcomes.time])
        return partial(cumulative_dynamic_auc, patients, patients, score, TIMES)
    from sklearn import metrics

    name = {"auc": "roc_auc_score", "brier": "brier_score_loss", "log_loss": "log_loss"}.get(metric)
    return partial(getattr(metrics, name or "average_precision_score"), outcomes.event, score)


def peer_seconds(metric: MetricName, outcomes: Outcomes, scores: Floats) -> float:
    """The median time of one call on one resample."""
    random = np.random.default_rng(1)
    taken: list[float] = []
    deadline = time.perf_counter() + PEER_SECONDS
    while len(taken) < 5 or time.perf_counter() < deadline:
        rows: NDArray[np.int64] = random.integers(len(outcomes), size=len(outcomes))
        taken.append(
            seconds(peer_call(metric, outcomes.take(rows), scores[len(taken) % len(scores), rows]), 1)
        )
    return statistics.median(taken)


def time_survival(patients: int, models: int, resamples: int) -> float:
    outcomes, scores = simulate(patients, models, survival=True)
    assert outcomes.time is not None
    warm_up()
    return seconds(partial(bootstrap_iauc, outcomes.time, outcomes.event, scores, TIMES, resamples=resamples))


def survival_rows() -> Iterator[Row]:
    sizes = [(313, 51, 10_000, 7000, 10_000), (3130, 51, 10_000, 3000, 5000), (100_000, 2, 1000, 400, 800)]
    for patients, models, resamples, least, aim in sizes:
        ours, megabytes = with_peak_megabytes(time_survival, patients, models, resamples)
        peer = peer_seconds("iauc", *simulate(patients, models, survival=True)) * models * resamples
        yield (
            f"{patients:,} × {models} × {resamples:,}",
            duration(ours),
            duration(peer),
            f"{peer / ours:,.0f}×",
            f"{least:,}×: {verdict(peer / ours >= least)}",
            f"{aim:,}×: {verdict(peer / ours >= aim)}",
            f"{megabytes:.0f} MB: {verdict(megabytes < 1000)}",
        )


def score_and_resample(outcomes: Outcomes, scores: Floats, settings: Settings) -> None:
    scorer, models = Scorer(outcomes, settings), [Predictions(score) for score in scores]
    scorer.scores(models)
    scorer.bootstrap(models)


def metric_rows() -> Iterator[Row]:
    jobs: list[tuple[MetricName, int, int]] = [("auc", 2400, 50), ("auc", 24_000, 50), ("iauc", 313, 1)]
    for metric, patients, models in jobs + [(name, 20_000, 1) for name in METRICS]:
        outcomes, scores = simulate(patients, models, survival=metric == "iauc")
        settings = Settings(type="survival" if metric == "iauc" else "binary", metric=metric)
        ours = seconds(partial(score_and_resample, outcomes, scores, settings), 1 if patients > 20_000 else 3)
        peer = peer_seconds(metric, outcomes, scores) * models * settings.bootstraps
        targets = {2400: f"500×: {verdict(peer / ours >= 500)}", 20_000: f"3 s: {verdict(ours <= 3)}"}
        size = f"{patients:,} × {models}"
        speed_up = f"{peer / ours:,.0f}×"
        yield METRICS[metric].label, size, duration(ours), duration(peer), speed_up, targets.get(patients, "")


def other_rows() -> Iterator[Row]:
    for patients in (313, 3130):
        outcomes, scores = simulate(patients, 51, survival=True)
        assert outcomes.time is not None
        scorer, call = Scorer(outcomes, Settings()), peer_seconds("iauc", outcomes, scores)
        jobs: list[tuple[str, Call, int]] = [
            ("iAUC of 51 models", partial(iauc, outcomes.time, outcomes.event, scores, TIMES), 51),
            ("Check before opening", partial(readiness, outcomes, Settings()), 0),
        ]
        for kind, table in (("without ties", scores), ("with ties", scores.round(2))):
            shuffle = partial(scorer.permutation_p, [Predictions(score) for score in table])
            jobs.append((f"10,000 shuffles of 51 models {kind}", shuffle, 51 * 10_000))
        for name, work, calls in jobs:
            yield (
                name,
                f"{patients:,} patients",
                duration(seconds(work, 1 if patients > 1000 and calls > 51 else 3)),
                duration(call * calls) if calls else "",
            )
    for models in (200, 2000):
        random = np.random.default_rng(0)
        points = random.uniform(0.5, 0.8, models)
        resampled = points + random.normal(0, 0.015, (10_000, models))
        for name, work in (
            ("Tie groups", partial(compare.tie_groups, points, resampled, METRICS["iauc"])),
            ("Rank intervals", partial(compare.rank_intervals, resampled, METRICS["iauc"])),
        ):
            yield name, f"{models:,} models × 10,000", duration(seconds(work)), ""


def main() -> None:
    warm_up()
    print_table(
        "Bootstrapped iAUC (the peer's time is scaled from a sample of calls)",
        [
            "Patients × models × resamples",
            "riskboard",
            "scikit-survival",
            "Speed-up",
            "At least",
            "Aim",
            "Under 1 GB",
        ],
        survival_rows(),
    )
    print_table(
        "Score and 10,000 resamples (peer: scikit-learn or scikit-survival, scaled likewise)",
        ["Score", "Patients × models", "riskboard", "Peer", "Speed-up", "Target"],
        metric_rows(),
    )
    print_table("Around the bootstrap", ["Job", "Size", "riskboard", "scikit-survival, scaled"], other_rows())


if __name__ == "__main__":
    main()
