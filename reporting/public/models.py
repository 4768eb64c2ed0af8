"""One validation set and its models, in the public form."""

from functools import partial

import numpy as np

from reporting.formatting import listed
from reporting.public.groups import public_groups, to_withhold
from reporting.public.rules import (
    CHI2,
    COUNT_STEP,
    FACTOR,
    ROUGH,
    SCORE,
    P,
    about,
    decimals,
    each,
    floor,
    keep,
    same,
    size,
    unchanged,
)
from scoring.binary.curves import decision_curve, precision_recall_curve, roc_curve
from scoring.intervals import wilson_interval
from scoring.undefined import Result, leave_undefined
from scoring.window import TOO_NARROW

FEWEST_POINTS = 3
PATIENTS_PER_COUNT = 4
"""Each published count of events is an equation in the outcomes, so patients should far outnumber them."""
TOO_FEW = "It has too few patients with or without the event."
NO_CURVES = (
    "Curves and calibration are withheld from the public report: this model's scores do not give three "
    "groups that each have ten patients with the outcome and ten without."
)

BAYES_FACTOR = {"value": FACTOR, "is_bound": same}
DIFFERENCE = dict.fromkeys(("value", "ci", "simultaneous_ci"), SCORE)
HOSMER_LEMESHOW = {"chi2": CHI2, "groups": same, "p": P}
QUANTILES = ("min", "q1", "median", "q3", "max")
SPREAD = {"n": same, **dict.fromkeys(QUANTILES, SCORE)}
POOLED = {
    **dict.fromkeys(("auc", "iauc", "ci", "tau2", "prediction_interval"), SCORE),
    **{"i2": ROUGH, "q": CHI2, "q_p": P, "cohorts": same},
}
STRATUM = {
    **unchanged("cohort", "years", "first", "last"),
    **dict.fromkeys(("auc", "iauc", "ci"), SCORE),
    **{"n": size, "hosmer_lemeshow": HOSMER_LEMESHOW},
}
MODEL = {
    **unchanged("name", "kind", "simulated", "write_up", "code_url", "variables", "is_reference"),
    **unchanged("rank", "rank_ci", "tie_group", "reversed", "constant", "same_order_as"),
    **dict.fromkeys(("score", "ci", "overall", "leaderboard_score"), SCORE),
    **dict.fromkeys(("bayes_factor", "leader_bayes_factor"), BAYES_FACTOR),
    **dict.fromkeys(("difference", "leader_difference"), DIFFERENCE),
    **dict.fromkeys(("pooled_auc", "pooled_iauc"), POOLED),
    "permutation_p": P,
    "cohort_spread": SPREAD,
    "year_spread": {
        "auc": SPREAD,
        "iauc": SPREAD,
        "hosmer_lemeshow": {"n": same, **dict.fromkeys(QUANTILES, CHI2)},
    },
}
SPLIT = {"logrank_chi2": CHI2, "logrank_p": P, "hazard_ratio": ROUGH, "hazard_ratio_ci": ROUGH}
SURVIVAL = {
    **dict.fromkeys(("iauc", "iauc_ci", "c_index"), SCORE),
    "time_rmse": decimals(0),
    "median_split": SPLIT,
}
BINARY = {
    **dict.fromkeys(("auc", "auc_ci", "average_precision", "brier", "log_loss"), SCORE),
    **dict.fromkeys(("calibration_in_the_large", "multiclass_brier", "multiclass_log_loss"), SCORE),
    **dict.fromkeys(("calibration_intercept", "calibration_slope"), ROUGH),
    **{"brier_calibration": decimals(4), "hosmer_lemeshow": HOSMER_LEMESHOW},
}
CLASS = dict.fromkeys(("auc", "auc_ci", "mean_predicted", "observed"), SCORE)
SET = {
    **unchanged("name", "type", "metric", "higher_is_better", "within_cohorts", "n", "reference", "scorer"),
    **unchanged("bootstraps", "usable_bootstraps", "permutations", "beat_reference", "teams", "patients"),
    **unchanged("months", "month_grid", "time_axis", "classes", "endpoint", "cohort_months", "year_months"),
    **{"events": same, "cases": about, "controls": about, "treat_all": SCORE, "rank_shares": SCORE},
    "pairs": {"bayes_factor": FACTOR, "bounded": same, "difference": SCORE, "lower": SCORE},
}


def public_set(results: Result) -> Result:
    public = keep(results, SET) | {"notices": []}
    if "floor" in results:
        public["notices"].append(
            "Some patients have several records, and counts are of records. So wherever this report asks "
            f"for ten patients before it shows a figure, it takes {floor(results):,} records."
        )
    cautions = (notice.partition(TOO_NARROW) for notice in results["notices"])
    public["notices"] += [cause + TOO_NARROW for cause, is_caution, _ in cautions if is_caution]
    if results["left_out"]:
        public["notices"].append(f"Too small to count in the primary score: {listed(results['left_out'])}.")
    return public | {"models": [_model(model, results) for model in results["models"]]}


def _model(model: Result, results: Result) -> Result:
    survival = results["type"] == "survival"
    public = keep(model, MODEL | (SURVIVAL if survival else BINARY))
    (_add_survival if survival else _add_binary)(public, model, results)
    if "cohorts" in model:
        public["cohorts"] = {name: _stratum(found, survival) for name, found in model["cohorts"].items()}
    if "years" in model:
        public["years"] = [_stratum(found, survival) for found in model["years"]]
    return public


def _stratum(stratum: Result, survival: bool) -> Result:
    """A stratum that was scored has ten patients and both outcomes. Others' reasons give counts."""
    metric = "iauc" if survival else "auc"
    if stratum[metric] is not None:
        return keep(stratum, STRATUM)
    public = keep(stratum, unchanged("cohort", "years", "first", "last") | {"n": size})
    leave_undefined(public, TOO_FEW, metric)
    return public


def _add_survival(public: Result, model: Result, results: Result) -> None:
    least = floor(results)
    counts = zip(results["month_grid"], results["cases"], results["controls"], strict=True)
    shown = {month for month, cases, controls in counts if min(cases, controls) >= least}
    aucs = zip(results["month_grid"], model["auc"], strict=True)
    public["auc"] = [keep(auc, ROUGH) if month in shown else None for month, auc in aucs]
    public["landmarks"] = {
        month: auc for month, auc in each(ROUGH)(model["landmarks"]).items() if int(month) in shown
    }
    public["brier"] = each(SCORE)(model["brier"])
    public["calibration"] = each(partial(_survival_point, least=least))(model["calibration"])
    if split := model["median_split"]:
        halves = {half: split[half] for half in ("low", "high")}
        tests = dict.fromkeys(SPLIT) if to_withhold(halves, least) else public["median_split"]
        public["median_split"] = tests | public_groups(halves, results["time_axis"], least)


def _survival_point(group: Result, least: int) -> Result:
    if group["n"] >= least and (group["observed"] is None or 0 < group["observed"] < 1):
        return keep(group, {"n": same, "predicted": ROUGH, "observed": ROUGH, "ci": ROUGH})
    point = {"n": size(group["n"]), "predicted": None}
    leave_undefined(
        point, "Groups of under ten patients, or with one outcome, are withheld.", "observed", "ci"
    )
    return point


def _add_binary(public: Result, model: Result, results: Result) -> None:
    if "classes" in model:
        public["classes"] = {
            name: keep(found, CLASS)
            if round(found["observed"] * results["n"]) >= floor(results)
            else dict.fromkeys(CLASS)
            for name, found in model["classes"].items()
        }
    groups = _risk_groups(model["deciles"], results)
    if len(groups) < FEWEST_POINTS:
        leave_undefined(public, NO_CURVES, "curves", "calibration")
        return
    # Every curve is traced from the same groups, so that no two of them cut out a smaller one between them.
    event = np.concatenate([np.arange(group["n"]) < group["events"] for group in groups])
    sizes = [group["n"] for group in groups]
    order = np.repeat(np.arange(len(groups), dtype=float), sizes)
    curves = {"roc": roc_curve(event, order), "precision_recall": precision_recall_curve(event, order)}
    public["calibration"] = None
    if model["calibration"]:
        starts = np.array([group["from"] for group in groups])
        curves["net_benefit"] = decision_curve(event, np.repeat(starts, sizes), starts[starts < 1])[:2]
        public["calibration"] = [_binary_point(group, results.get("design_effect", 1)) for group in groups]
    public["curves"] = {
        name: keep([side.tolist() for side in pair], SCORE if name == "net_benefit" else ROUGH)
        for name, pair in curves.items()
    }


def _risk_groups(deciles: list[Result], results: Result) -> list[Result]:
    """The more models, the wider the groups. Where that would leave no curve, counts are rounded further."""
    least, of_each = PATIENTS_PER_COUNT * len(results["models"]), floor(results)
    groups, step = _merged(deciles, least, of_each), COUNT_STEP
    for three_or_two_deciles in (0.28 * results["n"], 0.18 * results["n"]):
        if len(groups) < FEWEST_POINTS:
            groups, step = _merged(deciles, min(least, three_or_two_deciles), of_each), 2 * COUNT_STEP
    return [group | {"events": about(group["events"], step)} for group in groups]


def _merged(deciles: list[Result], least: float, of_each: int) -> list[Result]:
    def is_small(group: Result) -> bool:
        return group["n"] < least or min(group["events"], group["n"] - group["events"]) < of_each

    groups: list[Result] = []
    for decile in deciles:
        groups.append(dict(decile))
        if len(groups) > 1 and is_small(groups[-2]):
            _join_last(groups)
    if len(groups) > 1 and is_small(groups[-1]):
        _join_last(groups)
    return groups


def _join_last(groups: list[Result]) -> None:
    last = groups.pop()
    for key in last.keys() - {"from"}:
        groups[-1][key] += last[key]


def _binary_point(group: Result, design_effect: float) -> Result:
    n, events = group["n"], group["events"]
    point = {
        "predicted": group["expected"] / n,
        "observed": events / n,
        "ci": wilson_interval(events, n, design_effect),
    }
    return {"n": n} | each(ROUGH)(point)
