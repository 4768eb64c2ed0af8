"""Predictions and outcomes for release, written afresh so that nothing else in their files goes along."""

import io
import zipfile
from typing import Any

import numpy as np
from django.utils.text import slugify

from challenge import storage
from challenge.models import Team
from leaderboard.models import Publication
from leaderboard.publication.contents import LATE, Contents, Counted
from reporting.zipping import zipped
from scoring.data import DAYS_PER_MONTH
from scoring.inputs.writing import csv_bytes
from submissions.files import predictions_of
from submissions.models import WriteUp

README = f"""\
Predictions of the teams that consent to their release. There are no outcomes here.

Each team has a folder, with one file an entry, in the order of the ids. A higher score means a higher risk.
timeToEvent is in days; a month is {DAYS_PER_MONTH} days.
"""


def outcomes(found: Contents) -> bytes:
    members = {}
    for part, _ in found.sets:
        known, settings = part.validation.outcomes(), part.validation.settings
        columns: dict[str, Any] = {
            "id": known.ids,
            "cohort": known.cohort,
            "patient": known.patient,
            "year": known.year,
        }
        if known.label is not None:
            columns["outcome"] = np.array(settings.classes)[known.label]
        elif known.time is None:
            columns["outcome"] = known.event.astype(int)
        else:
            columns |= {"time": known.time, "event": known.event.astype(int)}
        given = {name: values.tolist() for name, values in columns.items() if values is not None}
        members[f"{part.validation.name}.csv"] = csv_bytes(list(given), zip(*given.values(), strict=True))
    return zipped(members)


def all_predictions(found: Contents) -> bytes:
    """Never served whole: a folder's name starts with its team's key, by which consent is looked up."""
    members = {}
    for part, counted in found.sets:
        for each in counted:
            if each.kind in (Team.Kind.TEAM, LATE):
                entry = each.entry
                entry.validation = part.validation
                name = part.validation.name + (f"-late-{entry.number}" if each.kind == LATE else "")
                members[f"{entry.team_id}-{slugify(entry.team.name) or 'team'}/{name}.csv"] = _csv(each)
    return zipped(members)


def consenting(publication: Publication) -> frozenset[int]:
    """The teams that consent at this moment."""
    agreed = WriteUp.objects.filter(team__challenge=publication.challenge_id, shares_predictions=True)
    return frozenset(agreed.values_list("team", flat=True))


def predictions_of_teams(file_hash: str, teams: frozenset[int]) -> bytes:
    with zipfile.ZipFile(io.BytesIO(storage.load(file_hash))) as archive:
        names = [name for name in archive.namelist() if int(name.partition("-")[0]) in teams]
        return zipped({"README.txt": README.encode(), **{name: archive.read(name) for name in names}})


def _csv(counted: Counted) -> bytes:
    validation = counted.entry.validation
    predictions = predictions_of(counted.entry, validation)
    columns = [("score", predictions.score)]
    if predictions.probabilities is not None:
        columns = list(zip(validation.settings.classes, predictions.probabilities.T, strict=True))
    columns += [(f"riskScore{month}", values) for month, values in predictions.landmarks.items()]
    columns += [(f"survival{month}", values) for month, values in predictions.survival.items()]
    if predictions.time_to_event is not None:
        columns.append(("timeToEvent", predictions.time_to_event))
    return csv_bytes(
        [validation.challenge.outcome_columns.id, *(name for name, _ in columns)],
        zip(validation.outcomes().ids, *(values.tolist() for _, values in columns), strict=True),
    )
