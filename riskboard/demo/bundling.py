"""A demo's tables as a bundle in memory."""

import io
from collections.abc import Mapping
from typing import Any

import pandas as pd

from challenge.bundle.manifest import Manifest
from challenge.bundle.reading import Bundle
from riskboard.demo.tables import shipped
from riskboard.demo.teams import Workbench
from scoring.preparation.release import Release
from scoring.preparation.splitting import TRAINING
from scoring.settings import checked

TERMS = b"This challenge is a demonstration. Use its data for practice, and never for a patient's care.\n"


def workbench(release: Release) -> Workbench:
    """From the downloads, so that no simulated team can see a hidden outcome."""

    def read(name: str) -> pd.DataFrame:
        return pd.read_csv(io.BytesIO(release.downloads[name]))

    sets = {name: read(f"{name}-features.csv") for name in release.hidden}
    return Workbench(read(f"{TRAINING}.csv"), sets, release.columns.id)


def bundle_of(
    release: Release, description: str, values: Mapping[str, Any], samples: Mapping[str, bytes] = {}
) -> Bundle:
    """`values` are the manifest's own keys. A set that no phase names is left out, with its downloads."""
    sets = list(dict.fromkeys(phase["validation"] for phase in values["phase"]))
    downloads = [name for name in release.downloads if name.startswith((TRAINING, *sets))]
    sample = {"role": "other", "description": "A simple model's predictions, ready to upload."}
    manifest = checked(
        Manifest,
        {
            "format": 1,
            "type": release.settings.type,
            "description": "description.md",
            "terms": "terms.md",
            "columns": release.columns,
            "scoring": release.settings.model_dump(exclude_defaults=True, exclude={"type"}),
            "files": [*downloads, *({"path": name, **sample} for name in samples)],
            "validation": [{"name": name, "outcomes": f"hidden/{name}.csv"} for name in sets],
            **values,
        },
    )
    made = {
        **release.downloads,
        **samples,
        **{f"hidden/{name}.csv": data for name, data in release.outcome_files.items()},
        "description.md": description.encode(),
        "terms.md": TERMS,
    }
    return Bundle(manifest, {path: made.get(path) or shipped(path) for _, path in manifest.paths()})
