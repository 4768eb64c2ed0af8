"""Simulated bundles of each outcome type, on the patients of tests.simulated."""

import io
import zipfile

import numpy as np

from tests import simulated

CLASSES = ("none", "low", "high")
SIZES = {**simulated.SIZES, "train": 400}
MANIFEST = """format = 1
slug = "{slug}"
title = "Simulated {slug}"
type = "{kind}"
simulated = true
description = "description.md"
terms = "terms.md"
files = ["training.csv", "open-features.csv", "final-features.csv"]
scoring = {{ {scoring} }}
{extra}
{sets_and_phases}"""
SET = """[[validation]]
name = "{name}"
outcomes = "hidden/{name}.csv"
reference = "reference/{name}.csv"
"""
PHASE = """[[phase]]
slug = "{name}"
kind = "{kind}"
validation = "{name}"
opens = 2020-01-01T00:00:00Z
"""
KINDS = {"open": "leaderboard", "final": "final"}


def sets_and_phases(rules=""):
    """The end of a manifest. `rules` is TOML for each phase."""
    sets = [SET.format(name=name) for name in KINDS]
    return "\n".join(sets + [PHASE.format(name=name, kind=kind) + rules for name, kind in KINDS.items()])


def patients(kind, name, size=None):
    """The columns of a set's features, and those of its outcome."""
    ids, risk, time, event = simulated.cohort(name, size or SIZES[name])
    rng = np.random.default_rng([1, *name.encode()])
    features = {
        "id": ids,
        "age": np.round(68 + 4 * risk + 6 * rng.normal(size=len(ids))).astype(int),
        "psa": np.round(np.exp(2 + 0.6 * risk + 0.6 * rng.normal(size=len(ids))), 2),
    }
    grade = np.digitize(risk + rng.logistic(size=len(ids)), [0, 1.3])
    outcome = {
        "survival": {"time": time, "event": event},
        "binary": {"outcome": (grade > 0).astype(int)},
        "categories": {"outcome": np.array(CLASSES)[grade]},
    }
    return features, outcome[kind]


def csv(columns):
    return simulated.table(",".join(columns), *columns.values())


def predictions(kind, ids, marker):
    if kind == "survival":
        return csv({"id": ids, "score": np.round(marker, 6)})
    any_grade, high = (np.round(1 / (1 + np.exp(cut - marker)), 6) for cut in (0, 1.3))
    if kind == "binary":
        return csv({"id": ids, "probability": any_grade})
    shares = np.round([1 - any_grade, any_grade - high, high], 6)
    return csv({"id": ids, **dict(zip(CLASSES, shares, strict=True))})


def predictions_file(kind, name="open", skill=0.8, seed=0):
    ids, risk, _, _ = simulated.cohort(name)
    noise = np.random.default_rng(seed).normal(size=len(ids))
    return predictions(kind, ids, skill * risk + np.sqrt(1 - skill**2) * noise)


def bundle_files(kind="survival", slug="trial", extra="", bootstraps=None):
    """`extra` is TOML for the manifest's top level."""
    scoring = [f"bootstraps = {bootstraps}, permutations = {bootstraps}"] if bootstraps else []
    if kind == "categories":
        scoring.append('classes = ["none", "low", "high"]')
    features, outcome = patients(kind, "train")
    files = {
        "challenge.toml": MANIFEST.format(
            slug=slug, kind=kind, extra=extra, scoring=", ".join(scoring), sets_and_phases=sets_and_phases()
        ).encode(),
        "description.md": b"Predict what happens to **simulated** patients.\n",
        "terms.md": b"Do not pass the data on.\n",
        "training.csv": csv(features | outcome),
    }
    for name in simulated.SIZES:
        features, outcome = patients(kind, name)
        files[f"{name}-features.csv"] = csv(features)
        files[f"hidden/{name}.csv"] = csv({"id": features["id"], **outcome})
        files[f"reference/{name}.csv"] = predictions_file(kind, name, skill=0.6, seed=999)
    return files


def write_files(folder, files):
    for path, data in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(data)
    return folder


def write_bundle(folder, kind="survival", slug="trial", extra="", bootstraps=None):
    return write_files(folder, bundle_files(kind, slug, extra, bootstraps))


def edited(files, old, new):
    """The files, with the first `old` in the manifest replaced."""
    assert old.encode() in files["challenge.toml"]
    return files | {"challenge.toml": files["challenge.toml"].replace(old.encode(), new.encode(), 1)}


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, data in files.items():
            archive.writestr(path, data)
    return packed.getvalue()


def features_with(column, name="open"):
    """A survival set's features file, with the column `extra` made from its times."""
    features, outcome = patients("survival", name)
    return csv(features | {"extra": column(outcome["time"])})


def blurred(time):
    """Close enough to the follow-up time to be asked about, but no copy of it."""
    return np.round(time * np.random.default_rng(0).uniform(0.85, 1.15, len(time)), 1)
