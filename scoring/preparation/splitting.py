"""Decides which rows train, which feed the leaderboard and which are kept for the final phase."""

from typing import Literal

import numpy as np
from pydantic import Field

from scoring.data import Flags, Ints, Outcomes, Texts
from scoring.errors import InputError
from scoring.inputs.cells import code_key
from scoring.inputs.problems import listed
from scoring.settings import Strict

TRAINING, LEADERBOARD, FINAL = "training", "leaderboard", "final"


class Split(Strict):
    by: Literal["cohort", "year", "random"] = "random"
    hidden_cohorts: tuple[str, ...] = ()
    first_hidden_year: int | None = None
    hidden_share: float = Field(default=0.3, gt=0, lt=1)
    """Of all patients, when they are hidden at random."""
    leaderboard_share: float = Field(default=1 / 3, ge=0, le=1)
    """Of the hidden patients; the rest are the final set."""
    seed: int = Field(default=0, ge=0, lt=2**63)


def assign_sets(outcomes: Outcomes, split: Split) -> Texts:
    """Each row's set. If one of a patient's rows is to be hidden, they all are."""
    rng = np.random.default_rng(split.seed)
    patient = _codes(outcomes.ids if outcomes.patient is None else outcomes.patient)
    strata = _strata(outcomes, patient)
    if split.by == "random":
        hidden = _draw(strata, split.hidden_share, rng)
    else:
        hidden = np.bincount(patient, weights=_chosen_rows(outcomes, split)) > 0
    if hidden.all() or not hidden.any():
        raise InputError(
            "This choice hides every patient, and leaves none to train on."
            if hidden.all()
            else "This choice hides no patient."
        )
    sets = np.full(len(strata), TRAINING, dtype=object)
    on_board = _draw(strata[hidden], split.leaderboard_share, rng)
    if 0 < split.leaderboard_share < 1 and on_board.all() == on_board.any():
        raise InputError("Too few patients are hidden to make both a leaderboard set and a final set.")
    sets[hidden] = np.where(on_board, LEADERBOARD, FINAL)
    return sets[patient]


def _codes(labels: Texts) -> Ints:
    code = {label: at for at, label in enumerate(sorted(set(labels)))}
    return np.array([code[label] for label in labels], dtype=np.int64)


def _strata(outcomes: Outcomes, patient: Ints) -> Ints:
    """One for each patient, ordered by their gravest outcome and then by cohort."""
    cohort = np.zeros_like(patient) if outcomes.cohort is None else _codes(outcomes.cohort)
    outcome = outcomes.event.astype(np.int64) if outcomes.label is None else outcomes.label
    strata = np.zeros(patient.max() + 1, dtype=np.int64)
    np.maximum.at(strata, patient, outcome * (cohort.max() + 1) + cohort)
    return strata


def _draw(strata: Ints, share: float, rng: np.random.Generator) -> Flags:
    """A systematic sample along the shuffled strata: each gives its share to within one patient."""
    order = np.lexsort((rng.random(len(strata)), strata))
    taken = np.floor(np.arange(len(strata) + 1) * share + 0.5)
    drawn = np.zeros(len(strata), dtype=bool)
    drawn[order] = np.diff(taken) > 0
    return drawn


def _chosen_rows(outcomes: Outcomes, split: Split) -> Flags:
    if split.by == "year":
        if outcomes.year is None or split.first_hidden_year is None:
            raise InputError("To hide patients by year, name the year column and the first year to hide.")
        return outcomes.year >= split.first_hidden_year
    if outcomes.cohort is None or not split.hidden_cohorts:
        raise InputError("To hide patients by cohort, name the cohort column and the cohorts to hide.")
    known = {code_key(name): name for name in sorted(set(outcomes.cohort))}
    if unknown := [name for name in split.hidden_cohorts if code_key(name) not in known]:
        raise InputError(
            f"There is no cohort {listed(unknown)}. The cohorts are {listed([*known.values()], most=12)}."
        )
    chosen = {known[code_key(name)] for name in split.hidden_cohorts}
    return np.array([name in chosen for name in outcomes.cohort])
