"""Choosing a baseline: the checks that every door shares, and asking a worker to fit it."""

from functools import lru_cache
from itertools import count
from typing import TYPE_CHECKING, Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models.signals import post_save
from django.dispatch import receiver
from django.utils.text import slugify

from baselines.model_file import ModelFile, read_toml
from challenge import audit, membership, storage
from challenge.data_files import Download, Role
from challenge.errors import ConflictError
from challenge.models import Challenge, DataFile, Team, ValidationSet
from scoring.errors import InputError
from scoring.inputs.outcomes import GROUP_ROLES
from scoring.inputs.problems import listed
from scoring.inputs.table import Table, read_table
from scoring.settings import checked
from submissions import failures, house, jobs
from submissions.models import Baseline, Job

if TYPE_CHECKING:
    from baselines.fitted import Fitted

NO_RISK = "This model ranks patients but gives no probability, so it cannot be a risk calculator."


def model_of(baseline: Baseline, training: Table | None = None) -> ModelFile:
    """Where the model file names no columns, it takes the challenge's."""
    challenge = baseline.challenge
    shared = {
        role: name
        for role, name in challenge.outcome_columns.model_dump(exclude_defaults=True).items()
        if role not in GROUP_ROLES or (training is not None and name in training)
    }
    values = read_toml(baseline.model_file.encode(), baseline.name)
    return checked(ModelFile, shared | values, source=baseline.name)


def training_table(baseline: Baseline) -> Table | None:
    if (file := baseline.training) is None:
        return None
    return read_table(storage.load(file.file_hash), file.name, expect=[baseline.challenge.outcome_columns.id])


def feature_tables(challenge: Challenge, validation: ValidationSet) -> list[Table]:
    """This set's rows, from each of the participants' downloads that has them all."""
    columns, ids = challenge.outcome_columns, set(validation.outcomes().ids)
    tables = (Download.of(file).table(columns) for file in challenge.files.filter(role=Role.FEATURES))
    return [
        table.take(table.frame.iloc[:, table.index(columns.id)].isin(ids).to_numpy())
        for table in tables
        if table and ids <= set(table.column(columns.id).cells)
    ]


def file_name(baseline: Baseline) -> str:
    """Of its entries, which tells them from files that an organiser uploaded for the same row."""
    return f"{baseline.slug}.fitted.csv"


def source_of(baseline: Baseline) -> str:
    """Changes whenever the fit would."""
    training = baseline.training.file_hash if baseline.training else ""
    return storage.digest(f"{training}\n{baseline.model_file}".encode())


def check(baseline: Baseline) -> None:
    """Refuse what can be seen to fail before any fitting. Fills in the training download."""
    from baselines.fitted import fit_model
    from baselines.training import read_training

    challenge = baseline.challenge
    if baseline.pk is None:
        _check_place(baseline)
    if baseline.training and baseline.training.challenge_id != challenge.pk:
        raise InputError("That download belongs to another challenge.")
    method = read_toml(baseline.model_file.encode(), baseline.name).get("method")
    if baseline.training is None and method != "published":
        baseline.training = _only_training_file(challenge)
    training = training_table(baseline)
    model, kind = model_of(baseline, training), challenge.settings.type
    if model.kind != kind:
        raise InputError(f"This model predicts a {model.kind} outcome, but the challenge's type is {kind}.")
    if model.needs_training and training is not None:
        require_unseen(training, challenge)
        read_training(model, training)
    elif not fit_model(model, None).gives_risk and baseline.has_calculator:
        raise InputError(NO_RISK)
    if not any(feature_tables(challenge, each) for each in challenge.validation_sets.all()):
        raise InputError(
            "No download holds the features of a validation set, so there is nothing to predict."
        )


def require_unseen(training: Table, challenge: Challenge) -> None:
    ids = set(training.column(challenge.outcome_columns.id).cells)
    for validation in challenge.validation_sets.all():
        if not ids.isdisjoint(validation.outcomes().ids):
            raise InputError(
                f"It holds patients of the set {validation}. A model may not learn from those it predicts.",
                source=training.source,
            )


def _check_place(baseline: Baseline) -> None:
    challenge, name = baseline.challenge, membership.tidy_name(baseline.name)
    if baseline.is_reference and (other := challenge.baselines.filter(is_reference=True).first()):
        raise ConflictError(f"{other} is this challenge's reference. Change its model, or delete it first.")
    rivals = challenge.teams.filter(name__iexact=name).exclude(kind=Team.Kind.BASELINE)
    is_taken = rivals.exists() or name.casefold() == membership.REFERENCE_NAME.casefold()
    if challenge.baselines.filter(name__iexact=name).exists() or (is_taken and not baseline.is_reference):
        raise ConflictError(f"The name {name} is taken in this challenge.")


def _only_training_file(challenge: Challenge) -> DataFile:
    files = list(challenge.files.filter(role=Role.TRAINING))
    if len(files) != 1:
        names = listed([file.name for file in files]) if files else "none"
        raise InputError(f"Say which download to fit this model on. The training files are: {names}.")
    return files[0]


@transaction.atomic
def save(
    baseline: Baseline, actor: User | None, *, saved_fit: bytes | None = None, replace: bool = True
) -> Job:
    """Add or change a baseline. With `replace`, it also takes the place of files uploaded for its row."""
    check(baseline)
    challenge = baseline.challenge
    if baseline.pk is None:
        baseline.name = membership.tidy_name(baseline.name)
        baseline.team = (
            house.reference_team(challenge)
            if baseline.is_reference
            else house.baseline_team(challenge, baseline.name)
        )
        stem, taken = (
            slugify(baseline.name)[:90] or "model",
            challenge.baselines.values_list("slug", flat=True),
        )
        baseline.slug = next(
            slug for n in count(1) if (slug := f"{stem}-{n}" if n > 1 else stem) not in taken
        )
    if saved_fit is not None:
        _check_saved_fit(baseline, saved_fit)
        baseline.fit_hash, baseline.fitted_from = storage.store(saved_fit), source_of(baseline)
    baseline.save()
    audit.record(challenge, actor, "Chose a baseline", baseline.name)
    return _start(baseline, actor, replace=replace)


def _check_saved_fit(baseline: Baseline, data: bytes) -> None:
    from baselines.fitted import Fitted

    source = f"The saved fit of {baseline}"
    wanted, found = model_of(baseline, training_table(baseline)), Fitted.from_json(data, source).model
    # Fitting fills in the features and group columns that a model file leaves out.
    keys = [
        key for key in ModelFile.model_fields if getattr(wanted, key) or key not in ("features", *GROUP_ROLES)
    ]
    if different := [key for key in keys if getattr(wanted, key) != getattr(found, key)]:
        raise InputError(f"It differs from the model file in {listed(different)}.", source=source)


@transaction.atomic
def withdraw(baseline: Baseline, actor: User | None) -> None:
    """Its calculator goes, and its entries are excluded on the record."""
    # Each exclusion locks its set, and sets are always locked in this order.
    for entry in baseline.team.submissions.filter(excluded_because="").order_by("validation_id", "number"):
        failures.exclude(entry, "The organisers withdrew this model.", actor)
    audit.record(baseline.challenge, actor, "Withdrew a baseline", baseline.name)
    baseline.delete()


def fitted(baseline: Baseline) -> "Fitted":
    return _load(baseline.fit_hash)


@lru_cache(maxsize=16)
def _load(fit_hash: str) -> "Fitted":
    from baselines.fitted import Fitted

    return Fitted.from_json(storage.load(fit_hash))


def _start(baseline: Baseline, actor: User | None, *, replace: bool) -> Job:
    job = jobs.start(
        "baseline", baseline.challenge, f"Fit {baseline}", actor, baseline=baseline.pk, replace=replace
    )
    baseline.job = job
    baseline.save(update_fields=["job"])
    return job


@receiver(post_save, sender=DataFile)
@receiver(post_save, sender=ValidationSet)
def _catch_up(instance: DataFile | ValidationSet, created: bool, raw: bool, **_: Any) -> None:
    """New patients get predictions, and corrected training data a new fit, whichever door they came by."""
    if raw or not (created or isinstance(instance, DataFile)):
        return
    waiting = Baseline.objects.filter(challenge=instance.challenge_id)
    if isinstance(instance, DataFile) and instance.role != Role.FEATURES:
        waiting = waiting.filter(training=instance)
    for baseline in waiting:
        # The lock keeps a queued job from starting before this change can be seen.
        with transaction.atomic():
            queued = Job.objects.select_for_update().filter(status=Job.Status.QUEUED)
            if not (baseline.job_id and queued.filter(pk=baseline.job_id)):
                _start(baseline, None, replace=False)
