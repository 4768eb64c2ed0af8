"""One entry's exact figures, beside the reference model's. Only organisers see them."""

from typing import Any
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.html import format_html

from challenge import access, audit
from challenge.errors import NotAllowedError
from challenge.models import Team
from reporting.formatting import bayes_factor, estimate, number, p_phrase
from riskboard.admin.display import lines, noted, shown
from riskboard.admin.site import site
from scoring.progress import Progress
from submissions import jobs, leases
from submissions.files import predictions_of
from submissions.models import Job, Submission
from submissions.views.progress import is_poll, progress_of

KIND = "figures"
DIGITS = 4
BINARY = {
    "average_precision": ("Average precision", "The area under the precision-recall curve."),
    "brier": ("Brier score", "The mean squared error of the probabilities. Lower is better."),
    "log_loss": ("Log loss", "Punishes confident mistakes. Lower is better."),
    "calibration_in_the_large": ("Calibration in the large", "Near 0 if the mean risk is right."),
    "calibration_slope": ("Calibration slope", "Near 1 if risks are neither too extreme nor too timid."),
}
EXPLAINED_IF_MISSING = {"c_index", "median_split", *BINARY}


@transaction.atomic
def request_for(entry: Submission, actor: User) -> Job:
    if entry.score_id is None:
        raise NotAllowedError("This entry has not been scored.")
    challenge = entry.validation.challenge
    audit.record(challenge, actor, "Viewed an entry's exact figures", str(entry))
    return jobs.start(KIND, challenge, f"All figures of {entry}", actor, entry=str(entry.pk))


def page(request: HttpRequest, job_id: UUID) -> HttpResponse:
    """Only for the organiser whom the audit log names."""
    own = Job.objects.filter(challenge__in=access.organised_by(request.user), requested_by=request.user.pk)
    job = get_object_or_404(own, kind=KIND, pk=job_id)
    if is_poll(request):
        return progress_of(request, job)
    entry = Submission.objects.get(pk=job.arguments["entry"])
    context = {
        **site.get_model_admin(Submission).place(job.challenge, entry),  # type: ignore[attr-defined]
        "title": "All figures",
        "intro": format_html("{}, as of {}.", entry, shown(job.finished_at or job.created_at)),
        "job": job,
        "notices": job.result.get("notices"),
        "facts": [
            (label, noted(lines(value.splitlines()), meaning))
            for label, value, meaning in job.result.get("rows", ())
        ],
    }
    return render(request, "organise/report.html", context)


def run(job: Job, progress: Progress) -> None:
    from scoring.evaluate import evaluate  # Loads the kernel.

    entry = Submission.objects.get(pk=job.arguments["entry"])
    validation = entry.validation
    references = validation.submissions.filter(
        team__kind=Team.Kind.REFERENCE, score__isnull=False, excluded_because=""
    )
    reference = references.order_by("number").last()
    entries = {"entry": entry, **({"reference": reference} if reference not in (None, entry) else {})}
    models = {name: predictions_of(each, validation) for name, each in entries.items() if each}
    against = "reference" if len(models) > 1 else None
    evaluation = evaluate(
        validation.outcomes(), models, validation.settings, reference=against, progress=progress
    )
    model, metric = evaluation.model("entry"), validation.challenge.metric
    rows = [
        (
            metric.label,
            estimate(model["score"], model["ci"], DIGITS),
            f"With its 95% interval. {metric.meaning}",
        ),
        (
            "Randomisation test",
            p_phrase(model["permutation_p"]),
            "How often shuffled predictions do as well.",
        ),
    ]
    if difference := model["difference"]:
        rows += [
            (
                "Difference from the reference",
                estimate(difference["value"], difference["ci"], DIGITS),
                "This entry minus the reference, with the paired 95% interval.",
            ),
            (
                "Bayes factor",
                bayes_factor(model["bayes_factor"]),
                "Resamples in which it beats the reference, over those in which it loses. Above 3 is ahead.",
            ),
        ]
    rows += _survival(model) if validation.settings.type == "survival" else _binary(model, metric.name)
    reasons = [text for key, text in model.get("undefined", {}).items() if key in EXPLAINED_IF_MISSING]
    notices = list(dict.fromkeys([*evaluation.results["notices"], *reasons]))
    leases.finish(job, result={"rows": rows, "notices": notices})


def _survival(model: dict[str, Any]) -> list[tuple[str, str, str]]:
    rows: list[tuple[str, str, str]] = [
        (
            f"AUC at {month} months",
            number(auc, DIGITS),
            "Tells who has had the event by then from who has not.",
        )
        for month, auc in model["landmarks"].items()
    ]
    rows.append(("C-index", number(model["c_index"], DIGITS), "The share of pairs put in the right order."))
    if split := model["median_split"]:
        ratio = estimate(split["hazard_ratio"], split["hazard_ratio_ci"], 2)
        groups = [
            f"{name.capitalize()} risk: {split[name]['events']:,} events (n = {split[name]['n']:,})"
            for name in ("high", "low")
        ]
        text = "\n".join([f"Hazard ratio {ratio}, log-rank {p_phrase(split['logrank_p'])}", *groups])
        rows.append(("Median split", text, "Patients above the median risk score against the rest."))
    return rows


def _binary(model: dict[str, Any], primary: str) -> list[tuple[str, str, str]]:
    auc = (
        "AUC, all patients",
        estimate(model["auc"], model["auc_ci"], DIGITS),
        "With DeLong's 95% interval.",
    )
    return [
        auc,
        *(
            (label, number(model[key], DIGITS), note)
            for key, (label, note) in BINARY.items()
            if key != primary
        ),
    ]
