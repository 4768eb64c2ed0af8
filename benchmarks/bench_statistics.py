"""The descriptive statistics beside lifelines, scikit-survival, scikit-learn, statsmodels and SciPy.

All data are simulated. The target is twice the speed of the best peer.
"""

from collections.abc import Callable, Iterator

import numpy as np

from benchmarks.timing import duration, print_table, seconds, verdict, with_peak_megabytes
from scoring.binary.calibration import calibration_slope
from scoring.binary.curves import precision_recall_curve, roc_curve
from scoring.binary.delong import delong
from scoring.binary.hosmer_lemeshow import calibration_curve
from scoring.data import Flags, Floats, Outcomes, Predictions
from scoring.evaluate import evaluate
from scoring.intervals import Z_95
from scoring.meta.clusters import meta_analysis
from scoring.meta.ensemble import community_ensemble
from scoring.settings import Settings
from scoring.survival.brier import weighted_brier
from scoring.survival.concordance import concordance
from scoring.survival.hazard_ratio import hazard_ratio
from scoring.survival.kaplan_meier import kaplan_meier
from scoring.survival.logrank import logrank

Work = Callable[[], object]
Contest = tuple[str, Work, dict[str, Work]]
TARGET = 2


def survival_set(n: int, teams: int) -> tuple[Outcomes, dict[str, Predictions]]:
    random = np.random.default_rng(0)
    risk = random.normal(size=n)
    death, censoring = random.exponential(600 * np.exp(-risk)), random.uniform(1, 1500, n)
    ids = np.array([f"P{row:07}" for row in range(n)], dtype=object)
    models = {f"team{team}": Predictions(risk + random.normal(size=n)) for team in range(teams)}
    return Outcomes(ids, death <= censoring, np.ceil(np.minimum(death, censoring))), models


def binary_set(n: int) -> tuple[Flags, Floats]:
    random = np.random.default_rng(0)
    p = random.beta(2, 5, n)
    return random.random(n) < p, p


def survival_contests(n: int) -> Iterator[Contest]:
    import lifelines
    import pandas as pd
    from lifelines.statistics import logrank_test
    from sksurv import compare, linear_model, metrics, nonparametric
    from statsmodels.duration.hazard_regression import PHReg
    from statsmodels.duration.survfunc import SurvfuncRight, survdiff

    outcomes, models = survival_set(n, 1)
    time, event, score = np.asarray(outcomes.time), outcomes.event, models["team0"].score
    high, predicted = score > 0, np.exp(-np.exp(score))
    y, x = np.rec.fromarrays([event, time]), high[:, None].astype(float)
    frame = pd.DataFrame({"time": time, "event": event, "high": high})

    def with_statsmodels() -> object:
        """It gives standard errors; the other two draw the log-log band themselves."""
        curve = SurvfuncRight(time, event)
        survival = curve.surv_prob
        with np.errstate(divide="ignore", invalid="ignore"):
            power = np.exp(Z_95 * curve.surv_prob_se / survival / -np.log(survival))
            return survival**power, survival ** (1 / power)

    peers: dict[str, Work] = {
        "lifelines": lambda: lifelines.KaplanMeierFitter().fit(time, event),
        "scikit-survival": lambda: nonparametric.kaplan_meier_estimator(event, time, conf_type="log-log"),
        "statsmodels (band added)": with_statsmodels,
    }
    yield "Kaplan-Meier with band", lambda: kaplan_meier(time, event), peers
    peers = {
        "lifelines": lambda: logrank_test(time[high], time[~high], event[high], event[~high]),
        "scikit-survival": lambda: compare.compare_survival(y, high),
        "statsmodels": lambda: survdiff(time, event, high),
    }
    yield "Log-rank test", lambda: logrank(time, event, high), peers
    peers = {
        "lifelines": lambda: lifelines.CoxPHFitter().fit(frame, "time", "event"),
        "scikit-survival": lambda: linear_model.CoxPHSurvivalAnalysis(ties="efron").fit(x, y),
        "statsmodels": lambda: PHReg(time, x, status=event, ties="efron").fit(),
    }
    yield "Hazard ratio", lambda: hazard_ratio(time, event, high), peers
    peers = {
        "lifelines": lambda: lifelines.utils.concordance_index(time, -score, event),
        "scikit-survival": lambda: metrics.concordance_index_censored(event, time, score),
    }
    yield "C-index", lambda: concordance(time, event, score), peers
    peers = {"scikit-survival": lambda: metrics.brier_score(y, y, predicted, [549])}
    yield "Weighted Brier score", lambda: weighted_brier(time, event, predicted, 549), peers


def binary_contests(n: int) -> Iterator[Contest]:
    import statsmodels.api as sm
    from scipy.special import logit
    from sklearn import calibration, linear_model, metrics

    event, p = binary_set(n)
    peers: dict[str, Work] = {"scikit-learn (AUC only)": lambda: metrics.roc_auc_score(event, p)}
    yield "AUC with DeLong interval", lambda: delong(event, p), peers
    yield "ROC curve", lambda: roc_curve(event, p), {"scikit-learn": lambda: metrics.roc_curve(event, p)}
    peers = {"scikit-learn": lambda: metrics.precision_recall_curve(event, p)}
    yield "Precision-recall curve", lambda: precision_recall_curve(event, p), peers
    peers = {"scikit-learn": lambda: calibration.calibration_curve(event, p, n_bins=10, strategy="quantile")}
    yield "Calibration curve", lambda: calibration_curve(event, p), peers
    peers = {
        "statsmodels": lambda: sm.Logit(event, sm.add_constant(logit(p))).fit(disp=0),
        "scikit-learn": lambda: linear_model.LogisticRegression(C=np.inf).fit(logit(p)[:, None], event),
    }
    yield "Calibration slope", lambda: calibration_slope(event, p), peers


def cluster_contests(n: int, teams: int) -> Iterator[Contest]:
    from scipy.cluster.hierarchy import fcluster, leaves_list, linkage
    from scipy.stats import rankdata
    from statsmodels.duration.survfunc import SurvfuncRight, survdiff

    outcomes, models = survival_set(n, teams)

    time, event = np.asarray(outcomes.time), outcomes.event

    def describe(rows: Flags) -> object:
        curve, follow_up = SurvfuncRight(time[rows], event[rows]), SurvfuncRight(time[rows], ~event[rows])
        with np.errstate(divide="ignore", invalid="ignore"):  # where the curve reaches 0
            interval = curve.quantile_ci(0.5)
        return curve.quantile(0.5), interval, [follow_up.quantile(q) for q in (0.25, 0.5, 0.75)]

    def with_scipy() -> object:
        ranks = rankdata([model.score for model in models.values()], axis=1) / n
        trees = [linkage(side, "average") for side in (ranks, ranks.T)]
        alike, groups = (fcluster(tree, 3, "maxclust") for tree in trees)
        described = [describe(groups == group) for group in np.unique(groups)]
        return (
            alike,
            list(map(leaves_list, trees)),
            np.corrcoef(ranks),
            described,
            survdiff(time, event, groups),
        )

    yield (
        f"Clusters from {teams} models, each one's survival, and their log-rank test",
        lambda: meta_analysis(outcomes, models, Settings()),
        {"SciPy and statsmodels": with_scipy},
    )


def warm_seconds(work: Work) -> float:
    first = seconds(work, repeats=1)
    return seconds(work, repeats=15 if first < 0.02 else 3 if first < 0.5 else 1)


def against_peers() -> Iterator[list[str]]:
    groups = [(n, survival_contests(n)) for n in (313, 3130)]
    groups += [(n, binary_contests(n)) for n in (2400, 24_000)]
    groups += [(n, cluster_contests(n, teams)) for n, teams in ((313, 51), (3130, 500))]
    for n, contests in groups:
        for name, ours, peers in contests:
            own = warm_seconds(ours)
            best, peer = min((warm_seconds(work), peer) for peer, work in peers.items())
            ratio = best / own
            yield [
                name,
                f"{n:,}",
                duration(own),
                peer,
                duration(best),
                f"{ratio:,.1f}×",
                verdict(ratio >= TARGET),
            ]


def whole_set(n: int, teams: int) -> list[str]:
    outcomes, models = survival_set(n, teams)
    settings = Settings(bootstraps=0, permutations=0)
    evaluation = evaluate(outcomes, models, settings)
    steps: list[Work] = [
        lambda: evaluate(outcomes, models, settings),
        lambda: meta_analysis(outcomes, models, settings),
        lambda: community_ensemble(outcomes, models, evaluation),
    ]
    return [duration(seconds(step, repeats=1)) for step in steps]


def whole_sets() -> Iterator[list[str]]:
    for n, teams in ((313, 51), (3130, 500), (100_000, 10)):
        times, megabytes = with_peak_megabytes(whole_set, n, teams)
        yield [f"{n:,} × {teams}", *times, f"{megabytes:,.0f} MB"]


def million_delong() -> float:
    event, p = binary_set(1_000_000)
    return seconds(lambda: delong(event, p))


def main() -> None:
    taken, megabytes = with_peak_megabytes(million_delong)
    print_table(
        "DeLong interval on a million rows",
        ["Time", "Peak memory", "Under 1 GB"],
        [[duration(taken), f"{megabytes:,.0f} MB", verdict(megabytes < 1000)]],
    )
    print_table(
        "A whole validation set, without resampling",
        ["Patients × models", "Every model's figures", "Clusters", "Ensemble growth", "Peak memory"],
        whole_sets(),
    )
    print_table(
        "Descriptive statistics beside the fastest peer",
        ["Statistic", "Patients", "riskboard", "Fastest peer", "Its time", "Speed-up", f"At least {TARGET}×"],
        against_peers(),
    )


if __name__ == "__main__":
    main()
