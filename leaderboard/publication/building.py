"""The jobs that compute a report. Its files are stored first; then one transaction makes it appear."""

from django.db import transaction
from django.db.models import F
from django.urls import reverse
from django.utils import timezone

from challenge import audit, mail, storage
from challenge.errors import ConflictError
from challenge.models import Challenge, Phase, Registration
from leaderboard.models import Preview, Publication
from leaderboard.publication import boards, contents, handouts, publishing
from leaderboard.publication.inputs import report_inputs
from leaderboard.publication.options import Options
from reporting.archive import make_archive
from reporting.pieces import in_pieces
from reporting.public import public_form
from reporting.report import Report
from reporting.results import build_results
from reporting.results_file import results_json
from reporting.zipping import zipped
from scoring.errors import InputError
from scoring.progress import Progress
from scoring.undefined import Result
from submissions import discarding, leases
from submissions.models import Job, Submission

CHANGED = "Nothing was published, because these changed while the report was being made: {}. Publish again."


def preview_results(found: contents.Contents, progress: Progress) -> Result:
    version = found.challenge.publications.count() + 1
    today = timezone.now().date().isoformat()
    inputs = report_inputs(found, version=version, date=today, note="A preview: this is not published.")
    return build_results(inputs, progress)


def preview(job: Job, progress: Progress) -> None:
    found = publishing.read_for_preview(job.challenge, Options.model_validate(job.arguments["options"]))
    results = preview_results(found, progress)
    fields = _edition(found, results, public_form(results))
    with transaction.atomic():
        discarding.release(Preview.objects.filter(challenge=job.challenge))
        Preview.objects.update_or_create(challenge=job.challenge, defaults=fields)
        leases.finish(job)


def publish(job: Job, progress: Progress) -> None:
    note, options = job.arguments["note"], Options.model_validate(job.arguments["options"])
    found = contents.read(job.challenge, options)
    version, now = publishing.require_ready(found, note, job), timezone.now()
    if version != job.arguments["version"]:
        raise ConflictError("Another version has been published since this one was asked for.")
    inputs = report_inputs(found, version=version, date=now.date().isoformat(), note=note)
    results = build_results(inputs, progress)
    public = public_form(results)
    publication = Publication(
        challenge=job.challenge,
        version=version,
        published_at=now,
        note=note,
        **_edition(found, results, public),
    )
    document, figures = Report(public).document(progress)
    publication.public_document_hash = storage.store(document)
    publication.figures_hash = storage.store(zipped({f"{key}.svg": svg for key, svg in figures.items()}))
    exact = Report(results).document(lambda stage, share: progress("Drawing the exact figures", share))[0]
    publication.exact_document_hash = storage.store(exact)
    progress("Packing the archive", 0)
    forms = map(storage.load, (publication.results_hash, publication.public_hash))
    publication.archive_hash = storage.store(make_archive(inputs, *forms))
    publication.predictions_hash = storage.store(handouts.all_predictions(found))
    publication.outcomes_hash = storage.store(handouts.outcomes(found))
    _commit(job, publication, results)


def _edition(found: contents.Contents, results: Result, public: Result) -> dict[str, object]:
    return {
        "options": found.options.model_dump(),
        "facts": found.facts(),
        "results_hash": storage.store(results_json(results)),
        "public_hash": storage.store(results_json(public)),
        "results_pieces_hash": storage.store(in_pieces(results)),
        "public_pieces_hash": storage.store(in_pieces(public)),
    }


@transaction.atomic
def _commit(job: Job, publication: Publication, results: Result) -> None:
    challenge = job.challenge
    # In the order in which uploads and scoring take them.
    for phase in challenge.phases.order_by("pk"):
        phase.locked()
    for validation in challenge.validation_sets.all():
        validation.locked()
    found = contents.read(challenge, Options.model_validate(publication.options))
    if changes := found.changes_since(publication.facts):
        raise InputError(CHANGED.format("; ".join(changes)))
    if publishing.require_ready(found, publication.note, job) != publication.version:
        raise ConflictError("Another version was published meanwhile.")

    publication.save()
    publication.phases.set(found.phases)
    phases = Phase.objects.filter(pk__in=[phase.pk for phase in found.phases])
    phases.filter(published_at=None).update(published_at=publication.published_at)
    Submission.objects.filter(phase__in=phases).update(published_score=F("score"))
    boards.write(found, results)
    detail = f"Version {publication.version}. {publication.note}".strip()
    audit.record(challenge, job.requested_by, "Published the results", detail)
    if found.options.patient_points:
        audit.record(challenge, job.requested_by, "Released single patients' principal components", detail)
    _announce(challenge, publication)
    leases.finish(job)


def _announce(challenge: Challenge, publication: Publication) -> None:
    participants = challenge.registrations.filter(status=Registration.Status.APPROVED)
    news = (
        "the results are" if publication.version == 1 else f"version {publication.version} of the results is"
    )
    mail.notify(
        participants.values_list("user__email", flat=True),
        f"{challenge.title}: {news} published",
        f"{news.capitalize()} published. {publication.note}".strip(),
        reverse("results", args=[challenge.slug]),
    )
