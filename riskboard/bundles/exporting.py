"""A challenge as a bundle: its rules, texts and data, without its participants or their entries."""

import io
import re
import zipfile
from typing import Any

import tomli_w
from django.contrib.auth.models import User

from challenge import audit, storage
from challenge.bundle.manifest import Manifest, PhaseEntry
from challenge.bundle.reading import ANY_SHRINKAGE_UP_TO, MANIFEST, Bundle
from challenge.models import Challenge, Phase, Team, ValidationSet
from scoring.settings import checked
from submissions import baselines
from submissions.models import Baseline, Submission


class Files(dict[str, bytes]):
    def add(self, folder: str, name: str, data: bytes) -> str:
        """Returns the file's path, which is safe on any system and differs from the others in any case."""
        name = re.sub(r"[^\w.-]+", "_", name)[-100:].strip(".") or "file"
        taken, path, copy = {path.casefold() for path in self}, f"{folder}/{name}", 1
        while path.casefold() in taken:
            copy += 1
            path = f"{folder}/{copy}-{name}"
        self[path] = data
        return path


def export_bundle(challenge: Challenge, actor: User | None) -> bytes:
    """A zip that holds the hidden outcomes and the seeds."""
    bundle = bundle_of(challenge)
    audit.record(challenge, actor, "Viewed hidden data", "Exported the bundle, with outcomes and seeds")
    values = bundle.manifest.model_dump(exclude_unset=True, exclude_none=True)
    del values["scoring"]["type"]
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(MANIFEST, tomli_w.dumps(values))
        for path, data in bundle.files.items():
            # Packed, a large and repetitive file would pass for a zip bomb on import.
            archive.writestr(path, data, zipfile.ZIP_STORED if len(data) > ANY_SHRINKAGE_UP_TO else None)
    return packed.getvalue()


def bundle_of(challenge: Challenge) -> Bundle:
    files = Files()
    values: dict[str, Any] = {
        "format": 1,
        "slug": challenge.slug,
        "title": challenge.title,
        "type": challenge.settings.type,
        "summary": challenge.summary,
        "credit": challenge.credit,
        "draft": challenge.is_draft,
        "simulated": challenge.is_simulated,
        "invitation_only": challenge.invitation_only,
        "needs_approval": challenge.needs_approval,
        "variables": challenge.variables,
        "acknowledged": challenge.acknowledged,
        "columns": challenge.columns,
        "scoring": {key: value for key, value in challenge.scoring.items() if key not in ("type", "seed")},
        "terms": [
            files.add("texts", f"terms-{terms.version}.md", terms.text.encode())
            for terms in challenge.terms.order_by("version")
        ],
        "page": [
            {"slug": p.slug, "title": p.title, "text": files.add("pages", f"{p.slug}.md", p.text.encode())}
            for p in challenge.pages.all()
        ],
        "files": [
            {
                "path": files.add("downloads", file.name, storage.load(file.file_hash)),
                "name": file.name,
                "role": file.role,
                "description": file.description,
                **({"id": file.id_column, "day": file.day_column} if file.day_column else {}),
            }
            for file in challenge.files.all()
        ],
        "validation": [_validation(validation, files) for validation in challenge.validation_sets.all()],
        "baseline": [_baseline(baseline, files) for baseline in challenge.baselines.all()],
        # Late entries follow published results, which a bundle does not hold.
        "phase": [
            {key: getattr(phase, key) for key in PhaseEntry.model_fields if getattr(phase, key) is not None}
            | {"validation": phase.validation.name}
            for phase in challenge.phases.exclude(kind=Phase.Kind.LATE)
        ],
    }
    if challenge.description:
        values["description"] = files.add("texts", "description.md", challenge.description.encode())
    if challenge.id_key_hash:
        values["id_key"] = files.add("hidden", "id-key.csv", storage.load(challenge.id_key_hash))
    return Bundle(checked(Manifest, values), files)


def _baseline(baseline: Baseline, files: Files) -> dict[str, Any]:
    values: dict[str, Any] = {
        "name": baseline.name,
        "reference": baseline.is_reference,
        "calculator": baseline.has_calculator,
        "file": files.add("models", f"{baseline.slug}.toml", baseline.model_file.encode()),
        "training": baseline.training and baseline.training.name,
    }
    if baseline.fit_hash and baseline.fitted_from == baselines.source_of(baseline):
        values["fit"] = files.add("models", f"{baseline.slug}.json", storage.load(baseline.fit_hash))
    return values


def _validation(validation: ValidationSet, files: Files) -> dict[str, Any]:
    folder = f"hidden/{validation.name}"
    values: dict[str, Any] = {
        "name": validation.name,
        "outcomes": files.add(folder, validation.outcomes_name, storage.load(validation.outcomes_hash)),
        "seed": validation.seed,
        "allow_few_events": validation.allow_few_events,
        **({"months": validation.months} if validation.months else {}),
        **({"retired_ids": validation.retired_ids} if validation.retired_ids else {}),
    }
    entries = validation.submissions.filter(phase=None, excluded_because="").select_related("team")
    latest = {
        entry.team: entry for entry in entries.exclude(status=Submission.Status.FAILED).order_by("rung")
    }
    fitted = {each.team_id: baselines.file_name(each) for each in validation.challenge.baselines.all()}
    for team, entry in latest.items():
        if fitted.get(team.pk) == entry.file_name:
            continue  # The import predicts these again.
        file = {
            "path": files.add(f"models/{validation.name}", entry.file_name, storage.load(entry.file_hash))
        }
        if entry.score_column:
            file["score_column"] = entry.score_column
        if team.kind == Team.Kind.REFERENCE:
            values["reference"] = file
        else:
            values.setdefault("baselines", {})[team.name] = file
    return values
