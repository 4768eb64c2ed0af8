"""One validation set, read and scored."""

import hashlib
from dataclasses import dataclass

import numpy as np

from reporting.inputs import Entry, ReportInputs, ValidationSet
from reporting.results.curves import floor_of, model_curves, set_curves
from scoring import compare
from scoring.data import Floats, Outcomes, Predictions
from scoring.errors import InputError
from scoring.evaluate import Evaluation, evaluate
from scoring.inputs.outcomes import outcomes_from, read_outcomes_table, with_classes
from scoring.inputs.predictions import read_predictions, read_wide
from scoring.metrics import DECIMALS, METRICS, SCORER_VERSION, Metric
from scoring.midranks import midranks
from scoring.progress import Progress
from scoring.settings import Settings
from scoring.undefined import Result

ABOUT_ENTRY = {"kind", "simulated", "write_up", "code_url", "variables", "leaderboard_score"}
PAIR_DIGITS = 6


@dataclass(frozen=True, eq=False)
class Scored:
    given: ValidationSet
    settings: Settings
    outcomes: Outcomes
    ranked: dict[str, Predictions]
    evaluation: Evaluation
    """Of the ranked entries."""
    results: Result


def score_set(given: ValidationSet, progress: Progress) -> Scored:
    table = read_outcomes_table(given.outcomes.data, given.outcomes.name, given.columns)
    settings = with_classes(table, given.columns, given.settings)
    outcomes = outcomes_from(table, given.columns, settings)
    entries = {entry.name: entry for entry in given.entries}
    predictions = _read_entries(given, outcomes, settings, progress)
    reference = next((entry.name for entry in given.entries if entry.kind == "reference"), None)

    ranked = {name: found for name, found in predictions.items() if entries[name].kind != "late"}
    evaluation = evaluate(outcomes, ranked, settings, reference=reference, progress=progress)
    models = [dict(model) for model in evaluation.results["models"]]
    resampled = dict(zip(evaluation.names, evaluation.resampled.T, strict=True))
    if len(ranked) < len(predictions):
        # Apart, so that a late entry changes no rank, tie group or simultaneous interval.
        late = {name: found for name, found in predictions.items() if name not in ranked or name == reference}
        after = evaluate(outcomes, late, settings, reference=reference, progress=progress)
        resampled |= zip(after.names, after.resampled.T, strict=True)
        models += [_unranked(model) for model in after.results["models"] if model["name"] != reference]

    results = evaluation.results | set_curves(outcomes) | floor_of(outcomes)
    first_with_order: dict[bytes, str] = {}
    for done, model in enumerate(models, 1):
        name, score = model["name"], predictions[model["name"]].score
        twin = first_with_order.setdefault(hashlib.sha256(midranks(score).tobytes()).digest(), name)
        constant = bool(score.min() == score.max())
        model |= entries[name].model_dump(mode="json", include=ABOUT_ENTRY)
        model |= {"constant": constant, "same_order_as": None if twin == name or constant else twin}
        model |= model_curves(outcomes, score, model, results)
        progress("Tracing curves", done / len(models))

    teams = [model for model in models if model["kind"] == "team"]
    results |= {"name": given.name, "scorer": SCORER_VERSION, "models": models, "teams": len(teams)}
    results |= {"pairs": None, "rank_shares": None, "left_out": list(evaluation.scorer.left_out)}
    if results["beat_reference"] is not None:
        results["beat_reference"] = sum(
            compare.BayesFactor(**model["bayes_factor"]).is_ahead for model in teams
        )
    if len(evaluation.resampled) and len(models) > 1:
        metric, by_model = (
            METRICS[settings.metric_name],
            np.array([resampled[model["name"]] for model in models]),
        )
        results["pairs"] = _pairs(np.array([model["score"] for model in models]), by_model, metric, progress)
        results["rank_shares"] = (
            compare.rank_stability(by_model[: len(ranked)].T, metric).round(PAIR_DIGITS).tolist()
        )
    return Scored(given, settings, outcomes, ranked, evaluation, results)


def _read_entries(
    given: ValidationSet, outcomes: Outcomes, settings: Settings, progress: Progress
) -> dict[str, Predictions]:
    others = frozenset(given.other_ids)
    wide: dict[str, dict[str, Predictions]] = {}

    def read(entry: Entry) -> Predictions:
        file = entry.file
        if not entry.wide:
            return read_predictions(
                file.data, file.name, outcomes, settings, other_ids=others, score_column=entry.score_column
            )
        if file.sha256 not in wide:
            wide[file.sha256] = read_wide(file.data, file.name, outcomes, settings, other_ids=others)
        column = entry.score_column or entry.name
        if column not in wide[file.sha256]:
            raise InputError(f"There is no column {column}.", source=file.name)
        return wide[file.sha256][column]

    predictions = {}
    for done, entry in enumerate(given.entries, 1):
        predictions[entry.name] = read(entry)
        progress("Reading predictions", done / len(given.entries))
    return predictions


def _unranked(model: Result) -> Result:
    difference = model["difference"] and model["difference"] | {"simultaneous_ci": None}
    ranking = ("rank", "rank_ci", "tie_group", "leader_bayes_factor", "leader_difference")
    return model | dict.fromkeys(ranking) | {"difference": difference}


def _pairs(scores: Floats, by_model: Floats, metric: Metric, progress: Progress) -> Result:
    """Matrices of row against column. An interval's upper end is minus its mirror image's lower end."""
    progress("Comparing every pair", 0)
    lower = compare.paired_difference_matrix(by_model.T)[:, :, 0]
    factors = compare.bayes_factor_matrix(by_model.T, metric)
    return {
        "bayes_factor": [[round(factor.value, PAIR_DIGITS) for factor in row] for row in factors],
        "bounded": [[at for at, factor in enumerate(row) if factor.is_bound] for row in factors],
        "difference": (scores[:, None] - scores).round(DECIMALS).tolist(),
        "lower": lower.round(DECIMALS).tolist(),
    }


def sources(inputs: ReportInputs) -> list[Result]:
    files = []
    for given in (inputs.validation, *inputs.further):
        suffix = f" ({given.name})" if given.name else ""
        files.append((f"Outcomes{suffix}", given.outcomes))
        files += [(entry.name + suffix, entry.file) for entry in given.entries]
    files += [("Baseline variables", file) for file in (inputs.cohorts.files if inputs.cohorts else ())]
    return [{"role": role, "file": file.name, "sha256": file.sha256} for role, file in files]
