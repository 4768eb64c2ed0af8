"""The job that fits a baseline and enters its predictions. It sees only what participants can download."""

from django.db import transaction

from baselines.fitted import Fitted, fit_model
from challenge import storage
from challenge.models import ValidationSet
from scoring.errors import InputError, TooLargeError
from scoring.progress import Progress
from submissions import baselines, house, leases
from submissions.intake import Upload
from submissions.models import Baseline, Job, WriteUp

METHODS = {
    "cox": "A Cox proportional-hazards model",
    "adaptive-lasso-cox": "A Cox model with an adaptive LASSO penalty",
    "epcr": "An ensemble of penalised Cox regressions with pairwise interactions (ePCR)",
    "logistic": "A logistic regression",
    "recalibrated": "An existing model with a recalibration",
    "published": "A published model with its coefficients unchanged",
}


def run(job: Job, progress: Progress) -> None:
    rows = Baseline.objects.filter(pk=job.arguments["baseline"])
    baseline = rows.first()
    if baseline is None:
        leases.finish(job)
        return
    source = baselines.source_of(baseline)
    fitted = _fit(baseline, progress)
    uploads, notices = _predict(baseline, fitted, progress)
    try:
        fit_hash = storage.store(fitted.to_json().encode())
    except TooLargeError as error:
        if baseline.has_calculator:
            raise
        fit_hash = ""
        notices.append(f"The fit is not kept, so it is repeated for each new set. {error}")

    with transaction.atomic():
        current = rows.select_for_update().first()
        # If it was changed meanwhile, another job is on its way.
        if current and baselines.source_of(current) == source:
            rows.update(fit_hash=fit_hash, fitted_from=source, notices=[*fitted.notices, *notices])
            for validation, upload in uploads.items():
                if _is_due(baseline, validation, upload, replace=job.arguments["replace"]):
                    house.enter(baseline.team, validation, upload, job.requested_by)
            _write_up(baseline, fitted)
        leases.finish(job)


def _fit(baseline: Baseline, progress: Progress) -> Fitted:
    if baseline.fit_hash and baseline.fitted_from == baselines.source_of(baseline):
        fitted = baselines.fitted(baseline)
    else:
        training = baselines.training_table(baseline)
        if training is not None:
            baselines.require_unseen(training, baseline.challenge)
        fitted = fit_model(baselines.model_of(baseline, training), training, progress)
    if baseline.has_calculator and not fitted.gives_risk:
        raise InputError(baselines.NO_RISK)
    return fitted


def _predict(
    baseline: Baseline, fitted: Fitted, progress: Progress
) -> tuple[dict[ValidationSet, Upload], list[str]]:
    uploads, notices = {}, []
    sets = list(baseline.challenge.validation_sets.all())
    for done, validation in enumerate(sets):
        progress(f"Predicting the set {validation}", done / len(sets))
        if tables := baselines.feature_tables(baseline.challenge, validation):
            table = min(tables, key=lambda table: len(fitted.prediction_notices(table)))
            uploads[validation] = Upload(fitted.predictions_csv(table), baselines.file_name(baseline))
            notices += fitted.prediction_notices(table)
        else:
            notices.append(
                f"The set {validation} is not predicted: no download has all its patients' features."
            )
    return uploads, notices


def _is_due(baseline: Baseline, validation: ValidationSet, upload: Upload, *, replace: bool) -> bool:
    entries = baseline.team.submissions.filter(validation=validation).order_by("rung")
    last = entries.last()
    if last is None:
        return True
    is_same = last.file_hash == storage.digest(upload.data)
    if replace:
        return not is_same or bool(last.excluded_because)
    return not is_same and last.file_name == upload.name


def _write_up(baseline: Baseline, fitted: Fitted) -> None:
    spelling = {name.casefold(): name for name in baseline.challenge.variables}
    training = baseline.training if fitted.model.needs_training else None
    text = f"{baseline.name}. {METHODS[fitted.model.method]}"
    text += f", fitted by the organisers on {training.name} alone." if training else "."
    variables = [spelling.get(name.casefold(), name) for name in fitted.variables]
    WriteUp.objects.update_or_create(team=baseline.team, defaults={"text": text, "variables": variables})
