"""What the studies share: cohorts, keeping a patient on one side, and the figures of one validation."""

from collections.abc import Collection

import numpy as np

from baselines.logistic.equation import Sample
from baselines.model_file import ModelFile
from scoring.binary.delong import delong
from scoring.binary.summary import binary_summary
from scoring.data import Flags, Floats, Ints, Outcomes
from scoring.errors import InputError, TooLargeError
from scoring.intervals import Z_95
from scoring.pooling import Pooled
from scoring.undefined import Result

MAX_COHORTS = 50


def check_method(model: ModelFile, study: str, methods: Collection[str]) -> None:
    if model.method not in methods or model.kind == "survival":
        wanted = " or ".join(f'"{method}"' for method in methods)
        raise InputError(
            f"The {study} study needs a model of a binary or class outcome with method = {wanted}."
        )


def cohort_rows(outcomes: Outcomes, least: int) -> dict[str, Flags]:
    """Each cohort's rows, by name."""
    if outcomes.cohort is None:
        if least > 1:
            raise InputError('This study compares cohorts. Name their column, as in cohort = "hospital".')
        return {"All": np.ones(len(outcomes), dtype=bool)}
    names = sorted(set(outcomes.cohort), key=str.casefold)
    if len(names) < least:
        raise InputError(f"This study needs at least {least} cohorts, but the data have {len(names)}.")
    if len(names) > MAX_COHORTS:
        raise TooLargeError(
            f"The cohort column has {len(names):,} values; a study takes up to {MAX_COHORTS}."
        )
    return {name: outcomes.cohort == name for name in names}


def other_patients(outcomes: Outcomes, tested: Flags) -> Flags:
    """The rows that a model may learn from: none of a patient whom it will be tested on."""
    if outcomes.patient is None:
        return ~tested
    held_out = set(outcomes.patient[tested])
    return np.array([patient not in held_out for patient in outcomes.patient])


def has_both(event: Flags) -> bool:
    return bool(event.any() and not event.all())


def validate(event: Flags, risks: Floats, patient: Ints | None) -> Result:
    """Discrimination and calibration, on rows that have both outcomes."""
    result = {"n": len(event), "events": int(event.sum()), **binary_summary(event, risks, patient)}
    centre = result["calibration_in_the_large"]
    # A patient's rows err together, so their errors are added before they are squared.
    errors = risks - event - centre
    errors = errors if patient is None else np.bincount(patient, errors)
    reach = Z_95 * float(np.sqrt(errors @ errors * len(errors) / max(len(errors) - 1, 1))) / len(event)
    result["calibration_in_the_large_ci"] = [centre - reach, centre + reach]
    result["auc_variance"] = delong(event, risks, patient).variance
    return result


def pooled_result(pooled: Pooled) -> Result:
    return vars(pooled) | {
        "ci": list(pooled.ci),
        "prediction_interval": list(pooled.prediction_interval),
        "weights": pooled.weights.tolist(),
    }


def describe_cohort(sample: Sample) -> Result:
    """Size, events, and for each predictor the share known and, if it is continuous, its quartiles."""
    predictors = {}
    for feature, values in zip(sample.features, sample.values, strict=True):
        known = values[~np.isnan(values)]
        predictors[feature.name] = summary = {"known": len(known) / len(values)}
        if len(known) and feature.is_binary:
            summary["share"] = float(known.mean())
        elif len(known) and not feature.is_category:
            summary |= dict(
                zip(("q1", "median", "q3"), np.percentile(known, [25, 50, 75]).tolist(), strict=True)
            )
    return {"n": len(sample.y), "events": int(sample.y.sum()), "predictors": predictors}


def heading(study: str, model: ModelFile) -> Result:
    """The keys that every study's results begin with."""
    labels = {
        name: (factor.label or name) + (f" ({factor.unit})" if factor.unit else "")
        for name, factor in model.factors.items()
    }
    outcome = model.endpoint_label(model.settings.endpoint_classes)
    return {"study": study, "title": model.title, "outcome": outcome, "labels": labels, "seed": model.seed}
