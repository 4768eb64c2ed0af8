"""Opening a challenge, and adding to an open one. Each door to those passes the same review."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from django.db import transaction

from challenge import audit, storage
from challenge.access import Visitor
from challenge.bundle.manifest import FileEntry, ValidationEntry
from challenge.data_files import Download, template
from challenge.errors import ConflictError
from challenge.models import Challenge, DataFile, Phase, ValidationSet
from challenge.review import (
    HiddenSet,
    Question,
    Review,
    overlaps,
    review_all,
    review_downloads,
    review_ids,
    review_set,
)
from scoring.errors import InputError
from scoring.inputs.limits import check_size
from scoring.inputs.outcomes import read_outcomes
from scoring.settings import checked


def review(challenge: Challenge) -> Review:
    return review_all(
        challenge.outcome_columns, _sets(challenge), _downloads(challenge), challenge.acknowledged
    )


def open_challenge(challenge: Challenge, actor: Visitor | None, *, answers: Collection[str] = ()) -> None:
    """Make a draft public. `answers` are the keys of the questions that the organiser has just ticked."""
    found = review(challenge)
    fresh = [question for question in found.unanswered if question.key in answers]
    found.answered.update(answers)
    found.require_passed()
    with transaction.atomic():
        _acknowledge(challenge, fresh, actor)
        if Challenge.objects.filter(pk=challenge.pk, is_draft=True).update(is_draft=False):
            audit.record(challenge, actor, "Opened the challenge")
    challenge.is_draft = False


def add_file(
    challenge: Challenge,
    name: str,
    data: bytes,
    role: str,
    actor: Visitor | None,
    *,
    description: str = "",
    acknowledge: bool = False,
) -> DataFile:
    """Add or replace a download. A draft takes any: its review comes when it opens."""
    download = _download(name, data, role, description)
    if earlier := challenge.files.filter(name=name).first():
        download = replace(download, id_column=earlier.id_column, day_column=earlier.day_column)
    found = Review(answered=set(challenge.acknowledged))
    if not challenge.is_draft:
        review_downloads(found, challenge.outcome_columns, _sets(challenge), [download])
    fresh = _pass(found, acknowledge)
    with transaction.atomic():
        _acknowledge(challenge, fresh, actor)
        file = download.save(challenge)
        audit.record(challenge, actor, "Replaced a download" if earlier else "Added a download", name)
    return file


def add_validation_set(
    challenge: Challenge,
    name: str,
    outcomes: tuple[bytes, str],
    actor: Visitor | None,
    *,
    months: str = "",
    allow_few_events: bool = False,
    downloads: Sequence[tuple[str, bytes, str]] = (),
    acknowledge: bool = False,
) -> ValidationSet:
    """Add a sealed set from its file's bytes and name, with downloads (name, bytes, role) and a template."""
    entry = checked(
        ValidationEntry, {"name": name, "outcomes": "-", **({"months": months} if months else {})}
    )
    if challenge.validation_sets.filter(name__iexact=name).exists():
        raise ConflictError(f"This challenge already has a set called {name}.")
    validation = ValidationSet(challenge=challenge, name=name, months=entry.months or "")
    columns, settings = challenge.outcome_columns, validation.settings
    hidden = HiddenSet(name, read_outcomes(*outcomes, columns, settings), settings, allow_few_events, True)
    new = [*(_download(*parts) for parts in downloads), template(name, hidden.outcomes, columns, settings)]
    if clash := challenge.files.filter(name__in=[download.name for download in new]).first():
        raise ConflictError(f"This challenge already has a download called {clash.name}.")

    found = Review(answered=set(challenge.acknowledged))
    review_set(found, hidden)
    review_ids(found, [hidden])
    found.faults += [fault for other in _sets(challenge) for fault in overlaps([other, hidden])]
    review_downloads(found, columns, [hidden], _downloads(challenge))
    review_downloads(found, columns, [*_sets(challenge), hidden], new)
    fresh = _pass(found, acknowledge)

    validation.outcomes_hash, validation.outcomes_name = storage.store(outcomes[0]), outcomes[1][-200:]
    validation.rows = len(hidden.outcomes)
    validation.allow_few_events = allow_few_events or any(question.thin_set for question in fresh)
    with transaction.atomic():
        validation.save()
        _acknowledge(challenge, fresh, actor)
        for download in new:
            download.save(challenge)
        audit.record(
            challenge, actor, "Added a validation set", f"{name}, outcomes {validation.outcomes_hash}"
        )
    return validation


def check_phase(phase: Phase) -> None:
    """Refuse a new or changed phase that would let one set's scores give a sealed set's outcomes away."""
    phases = [*phase.challenge.phases.exclude(pk=phase.pk), phase]
    if faults := list(overlaps(_sets(phase.challenge, phases=phases))):
        raise InputError(*faults)


def check_correction(corrected: ValidationSet, actor: Visitor | None, *, acknowledge: bool = False) -> None:
    """Review a set with its new, unsaved outcomes. They hold no new ids, so no new overlap can arise."""
    challenge = corrected.challenge
    if challenge.is_draft:
        return
    hidden = _hidden(corrected, list(corrected.phases.all()))
    found = Review(answered=set(challenge.acknowledged))
    review_set(found, hidden)
    review_ids(found, [hidden])
    review_downloads(found, challenge.outcome_columns, [hidden], _downloads(challenge))
    fresh = _pass(found, acknowledge)
    with transaction.atomic():
        _acknowledge(challenge, fresh, actor)


def _sets(challenge: Challenge, *, phases: Sequence[Phase] = ()) -> list[HiddenSet]:
    phases = phases or list(challenge.phases.all())
    return [
        _hidden(validation, [phase for phase in phases if phase.validation_id == validation.pk])
        for validation in challenge.validation_sets.all()
    ]


def _hidden(validation: ValidationSet, phases: Sequence[Phase]) -> HiddenSet:
    ranked = [phase for phase in phases if phase.kind != Phase.Kind.LATE]
    is_over = all(phase.has_ended for phase in phases)
    return HiddenSet(
        validation.name,
        validation.outcomes(),
        validation.settings,
        validation.allow_few_events,
        is_sealed=any(phase.is_sealed for phase in ranked),
        shows_scores=any(not phase.is_sealed for phase in ranked),
        is_published=bool(ranked) and is_over and all(phase.published_at for phase in ranked),
    )


def _downloads(challenge: Challenge) -> list[Download]:
    return [Download.of(file) for file in challenge.files.all()]


def _download(name: str, data: bytes, role: str, description: str = "") -> Download:
    check_size(len(data), name)
    entry = checked(FileEntry, {"path": "-", "name": name, "role": str(role), "description": description})
    return Download(name, data, role, entry.description)


def _pass(found: Review, acknowledge: bool) -> list[Question]:
    """Raise unless the review is passed. Returns the questions that `acknowledge` has answered."""
    fresh = found.unanswered
    if acknowledge:
        found.answered.update(question.key for question in fresh)
    found.require_passed()
    return fresh


def _acknowledge(challenge: Challenge, questions: Sequence[Question], actor: Visitor | None) -> None:
    current = Challenge.objects.select_for_update(no_key=True).get(pk=challenge.pk)
    for question in questions:
        if question.thin_set:
            challenge.validation_sets.filter(name=question.thin_set).update(allow_few_events=True)
        elif question.key not in current.acknowledged:
            current.acknowledged.append(question.key)
        audit.record(
            challenge,
            actor,
            "Acknowledged a question of the opening check",
            f"{question.key}: {question.text}",
        )
    current.save(update_fields=["acknowledged"])
    challenge.acknowledged = current.acknowledged
