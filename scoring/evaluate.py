"""Everything that is known about a set of models on one validation set."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from scoring.binary.summary import binary_summary, class_summary
from scoring.compare import BayesFactor, intervals
from scoring.data import Floats, Outcomes, Predictions
from scoring.errors import InputError
from scoring.metrics import DECIMALS
from scoring.progress import Progress, silent
from scoring.ranking import NO_RESAMPLES, rank_models
from scoring.repeats import is_lopsided
from scoring.scorer import Scorer
from scoring.settings import Settings
from scoring.strata.by_cohort import by_cohort
from scoring.strata.by_year import by_year
from scoring.strata.stratum import stratum_metric
from scoring.survival.summary import survival_summaries
from scoring.undefined import Result, extend, leave_undefined
from scoring.window import ENOUGH, TOO_NARROW, month_times, window_advice, window_counts


@dataclass(frozen=True, eq=False)
class Evaluation:
    results: Result
    """JSON data. Its `models` run from the best down, and by name where scores are equal."""
    names: list[str]
    """In the order given, which is also that of `scores` and of the columns of `resampled`."""
    scores: Floats
    resampled: Floats
    scorer: Scorer

    def model(self, name: str) -> Result:
        return next(model for model in self.results["models"] if model["name"] == name)


def evaluate(
    outcomes: Outcomes,
    models: Mapping[str, Predictions],
    settings: Settings,
    *,
    reference: str | None = None,
    progress: Progress = silent,
) -> Evaluation:
    """Score, rank and describe the models. What is undefined is None, with its reason under `undefined`."""
    names, predictions = list(models), list(models.values())
    if not names:
        raise InputError("There are no predictions to score.")
    if reference is not None and reference not in models:
        listed = ", ".join(names[:10]) + (" and more" if len(names) > 10 else "")
        raise InputError(f"The reference {reference} is not one of the models, which are {listed}.")

    scorer = Scorer(outcomes, settings)
    scores, resampled = scorer.scores(predictions), scorer.bootstrap(predictions, progress)
    merit = scorer.metric.oriented(scores)
    order = sorted(range(len(names)), key=lambda index: (-merit[index], names[index]))
    ranked = rank_models(
        scores,
        resampled,
        scorer.metric,
        leader=order[0],
        reference=None if reference is None else names.index(reference),
    )
    entries: list[Result] = [
        {"name": name, "is_reference": name == reference, "notices": list(models[name].notices), **standing}
        for name, standing in zip(names, ranked, strict=True)
    ]
    for entry, p in zip(entries, scorer.permutation_p(predictions, progress).tolist(), strict=True):
        entry["permutation_p"] = p
        if not settings.permutations:
            leave_undefined(entry, "No shuffles were drawn.", "permutation_p")
    _add_descriptions(entries, predictions, scorer, progress)

    results = _describe_set(scorer) | {"reference": reference, "usable_bootstraps": len(resampled)}
    factors = [BayesFactor(**entry["bayes_factor"]) for entry in entries if entry["bayes_factor"]]
    results["beat_reference"] = sum(factor.is_ahead for factor in factors) if factors else None
    for common, own in _strata(outcomes, predictions, settings, progress):
        results.update(common)
        for entry, figures in zip(entries, own, strict=True):
            extend(entry, figures)
    for entry in entries:
        if "undefined" in entry:
            entry["undefined"] = entry.pop("undefined")  # last, where a reader expects footnotes
    results["models"] = [entries[index] for index in order]
    return Evaluation(results, names, scores, resampled, scorer)


def _describe_set(scorer: Scorer) -> Result:
    outcomes, settings = scorer.outcomes, scorer.settings
    results: Result = {
        "type": settings.type,
        "metric": scorer.metric.name,
        "higher_is_better": scorer.metric.higher_is_better,
        "within_cohorts": scorer.is_within_cohorts,
        "n": len(outcomes),
        "patients": outcomes.patients,
        "events": int(outcomes.event.sum()),
        "seed": settings.seed,
        "bootstraps": settings.bootstraps,
        "permutations": settings.permutations,
        "notices": list(scorer.notices),
    }
    if outcomes.time is not None:
        months = settings.month_grid
        cases, controls = window_counts(outcomes.time, outcomes.event, month_times(months))
        results.update(months=settings.months, month_grid=list(months))
        results.update(cases=cases.tolist(), controls=controls.tolist())
        patient = outcomes.patient_numbers
        fewest = np.min(window_counts(outcomes.time, outcomes.event, month_times(months), patient))
        if settings.bootstraps and fewest < ENOUGH:
            results["notices"].append(
                f"Some months have fewer than {ENOUGH} cases or controls, {TOO_NARROW} "
                + window_advice(outcomes.time, outcomes.event, patient)
            )
    sides = [outcomes.event] if outcomes.time is not None else [outcomes.event, ~outcomes.event]
    if settings.bootstraps and min(map(outcomes.patients_among, sides)) < ENOUGH:
        kind = "have the outcome, or lack it" if outcomes.time is None else "have the event"
        results["notices"].append(f"Fewer than {ENOUGH} patients {kind}, {TOO_NARROW}")
    if is_lopsided(outcomes.patient_numbers):
        results["notices"].append(
            f"A few patients hold much of the data, {TOO_NARROW} Check the patient column."
        )
    if settings.classes:
        results.update(classes=list(settings.classes), endpoint=list(settings.endpoint_classes))
    return results


def _add_descriptions(
    entries: list[Result], models: Sequence[Predictions], scorer: Scorer, progress: Progress
) -> None:
    key = stratum_metric(scorer.settings)
    for done, (entry, summary) in enumerate(zip(entries, _summaries(models, scorer), strict=True), start=1):
        extend(entry, summary)
        entry["overall"] = round(entry[key], DECIMALS) if scorer.is_within_cohorts else entry["score"]
        entry["reversed"] = round(entry["score" if scorer.metric.name == key else key], DECIMALS) < 0.5
        progress("Describing each model", done / len(entries))
    if key == "iauc":
        _add_iauc_intervals(entries, models, scorer, progress)


def _add_iauc_intervals(
    entries: list[Result], models: Sequence[Predictions], scorer: Scorer, progress: Progress
) -> None:
    """`iauc` is over all patients, so a within-cohort score's interval is not its interval."""
    if not scorer.settings.bootstraps:
        for entry in entries:
            leave_undefined(entry, NO_RESAMPLES, "iauc_ci")
        return
    bounds = [entry["ci"] for entry in entries]
    if scorer.is_within_cohorts:
        overall = Scorer(scorer.outcomes, scorer.settings.model_copy(update={"within_cohorts": False}))
        resampled = overall.bootstrap(models, lambda _, share: progress("Resampling all cohorts", share))
        bounds = intervals(resampled).tolist()
    for entry, interval in zip(entries, bounds, strict=True):
        entry["iauc_ci"] = list(interval)


def _summaries(models: Sequence[Predictions], scorer: Scorer) -> Iterator[Result]:
    outcomes, settings = scorer.outcomes, scorer.settings
    if outcomes.time is not None:
        yield from survival_summaries(
            outcomes.time, outcomes.event, models, settings.month_grid, outcomes.patient_numbers
        )
        return
    for model in models:
        summary = binary_summary(outcomes.event, model.score, outcomes.patient_numbers)
        if outcomes.label is not None and model.probabilities is not None:
            summary.update(
                class_summary(outcomes.label, model.probabilities, settings.classes, outcomes.patient_numbers)
            )
        yield summary


def _strata(
    outcomes: Outcomes, models: Sequence[Predictions], settings: Settings, progress: Progress
) -> Iterator[tuple[Result, list[Result]]]:
    if outcomes.cohort is not None and len(set(outcomes.cohort)) > 1:
        yield by_cohort(outcomes, outcomes.cohort, models, settings, progress)
    if outcomes.year is not None:
        yield by_year(outcomes, outcomes.year, models, settings, progress)
