"""Making a challenge from a bundle: everything is checked first, then saved in one transaction."""

import json
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath

import tomli_w
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction

from challenge import audit, storage
from challenge.bundle.contents import Contents, contents_of
from challenge.bundle.manifest import BaselineEntry, Manifest, PredictionsEntry
from challenge.bundle.reading import MANIFEST, Bundle, located
from challenge.errors import ConflictError
from challenge.models import Challenge, Phase, ValidationSet
from challenge.models.validation import new_seed
from challenge.review import Review
from scoring.errors import InputError
from scoring.progress import Progress, silent
from submissions import baselines, discarding, house
from submissions.intake import Upload
from submissions.models import Baseline


def import_bundle(
    bundle: Bundle,
    actor: User | None,
    *,
    organiser: User | None = None,
    progress: Progress = silent,
    notify: Callable[[str], object] = lambda notice: None,
) -> Challenge:
    """The challenge is open at once unless the bundle is a draft. Its references are queued for scoring."""
    require_free(bundle.manifest.slug)
    progress("Reading and checking the files", 0)
    contents = contents_of(bundle)
    for notice in contents.notices:
        notify(notice)
    progress("Checking the sets", 0.4)
    if problems := list(_objections(contents.review(), bundle.manifest)):
        raise InputError(*problems, source="The bundle")
    progress("Saving", 0.9)
    return save_bundle(bundle, contents, actor, organiser or actor)


def save_bundle(bundle: Bundle, contents: Contents, actor: User | None, organiser: User | None) -> Challenge:
    """For contents that have passed their review."""
    files = [*bundle.files.values(), *(download.data for download in contents.downloads)]
    try:
        with discarding.if_refused(files), transaction.atomic():
            return _save(bundle, contents, actor, organiser)
    except IntegrityError:
        require_free(bundle.manifest.slug)  # Another import may have come first.
        raise


def require_free(slug: str) -> None:
    if Challenge.objects.filter(slug__iexact=slug).exists():
        raise ConflictError(f"This site already has a challenge called {slug}. Choose another slug.")


def _objections(review: Review, manifest: Manifest) -> Iterator[str]:
    yield from review.faults
    if manifest.draft:
        return
    for question in review.unanswered:
        if question.thin_set:
            yield f"{question.text} To open it as it is, add to its [[validation]]: allow_few_events = true"
        else:
            yield question.text
    if keys := [question.key for question in review.unanswered if not question.thin_set]:
        line = json.dumps([*manifest.acknowledged, *keys], ensure_ascii=False)
        yield f"If participants may see all of that, add at the top of {MANIFEST}: acknowledged = {line}"


def _save(bundle: Bundle, contents: Contents, actor: User | None, organiser: User | None) -> Challenge:
    manifest = bundle.manifest
    challenge = Challenge.objects.create(
        slug=manifest.slug,
        title=manifest.title,
        summary=manifest.summary,
        description=bundle.text(manifest.description) if manifest.description else "",
        credit=manifest.credit,
        is_simulated=manifest.simulated,
        is_draft=manifest.draft,
        invitation_only=manifest.invitation_only,
        needs_approval=manifest.needs_approval,
        columns=contents.columns.model_dump(mode="json", exclude_defaults=True),
        # Defaults are written out, so that a later version's cannot change a challenge's rules.
        scoring=contents.settings.model_dump(mode="json", exclude={"seed"}, exclude_none=True),
        variables=contents.variables,
        acknowledged=list(manifest.acknowledged),
        id_key_hash=storage.store(bundle.files[manifest.id_key]) if manifest.id_key else "",
    )
    if organiser:
        challenge.organisers.add(organiser)
    audit.record(
        challenge, actor, "Created a draft" if manifest.draft else "Created and opened the challenge"
    )
    for key in manifest.acknowledged:
        audit.record(challenge, actor, "Acknowledged a question of the opening check", key)
    for version, path in enumerate(manifest.terms, 1):
        challenge.terms.create(version=version, text=bundle.text(path))
    for position, page in enumerate(manifest.page):
        challenge.pages.create(
            slug=page.slug, title=page.title, text=bundle.text(page.text), position=position
        )
    for download in contents.downloads:
        download.save(challenge)
    sets = _save_sets(challenge, bundle, contents)
    _save_phases(challenge, manifest, sets)
    for entry in manifest.validation:
        if entry.reference:
            house.enter(
                house.reference_team(challenge), sets[entry.name], _upload(bundle, entry.reference), actor
            )
        for name, file in entry.baselines.items():
            house.enter(house.baseline_team(challenge, name), sets[entry.name], _upload(bundle, file), actor)
    for model in manifest.baseline:
        _save_baseline(challenge, bundle, model, actor)
    return challenge


def _save_baseline(challenge: Challenge, bundle: Bundle, entry: BaselineEntry, actor: User | None) -> None:
    inline = entry.model.model_dump(exclude_unset=True, exclude_none=True, mode="json") if entry.model else {}
    baseline = Baseline(
        challenge=challenge,
        name=entry.name,
        is_reference=entry.reference,
        has_calculator=entry.calculator,
        model_file=bundle.files[entry.file].decode("utf-8-sig") if entry.file else tomli_w.dumps(inline),
        training=challenge.files.filter(name=entry.training).first(),
    )
    try:
        baselines.save(baseline, actor, saved_fit=bundle.files.get(entry.fit or ""), replace=False)
    except InputError as error:
        raise InputError(*located(error), source=f"The baseline {entry.name}") from error


def _save_sets(challenge: Challenge, bundle: Bundle, contents: Contents) -> dict[str, ValidationSet]:
    has_shared_seed = "seed" in bundle.manifest.scoring.model_fields_set
    return {
        entry.name: challenge.validation_sets.create(
            name=entry.name,
            outcomes_name=PurePosixPath(entry.outcomes).name,
            outcomes_hash=storage.store(bundle.files[entry.outcomes]),
            rows=len(hidden.outcomes),
            months=entry.months or "",
            allow_few_events=entry.allow_few_events,
            seed=hidden.settings.seed if has_shared_seed or entry.seed is not None else new_seed(),
            retired_ids=list(entry.retired_ids),
        )
        for entry, hidden in zip(bundle.manifest.validation, contents.sets, strict=True)
    }


def _save_phases(challenge: Challenge, manifest: Manifest, sets: dict[str, ValidationSet]) -> None:
    problems = []
    for number, entry in enumerate(manifest.phase, 1):
        fields = entry.model_dump(exclude={"validation"}, exclude_none=True)
        phase = Phase(challenge=challenge, validation=sets[entry.validation], **fields)
        try:
            phase.clean()
            phase.save()
        except ValidationError as error:
            problems += [f"phase.{number} ({entry.slug}): {message}" for message in error.messages]
    if problems:
        raise InputError(*problems, source=MANIFEST)


def _upload(bundle: Bundle, file: PredictionsEntry) -> Upload:
    return Upload(bundle.files[file.path], PurePosixPath(file.path).name, file.score_column)
