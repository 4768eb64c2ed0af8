"""Reads a model's predictions. Participants see these messages, so only the outcomes' ids are looked at."""

import re
from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from scoring.data import Floats, Outcomes, Predictions
from scoring.errors import AmbiguousColumnError, InputError
from scoring.inputs.cells import Column, is_missing, number_share, to_numbers
from scoring.inputs.header import name_key
from scoring.inputs.matching import Matched, match_rows
from scoring.inputs.problems import listed, quoted
from scoring.settings import MAX_MONTH, Settings

SCORE_NAMES = ("riskScoreGlobal", "score", "risk", "probability")
SCORE_KEYS = tuple(map(name_key, SCORE_NAMES))
OPTIONAL = re.compile(r"(riskscore|survival)([1-9][0-9]{0,3})|timetoevent")
CLASS_PREFIXES = ("", "p", "prob", "probability", "pred", "class", "x")
"""As in `prob_high`, tidymodels' `.pred_high` and R's `X1`."""
ROUNDING = 0.005
"""How far a probability may be off when it is rounded to two decimals."""


def read_predictions(
    data: bytes,
    name: str,
    outcomes: Outcomes,
    settings: Settings,
    *,
    other_ids: Collection[str] = (),
    score_column: str | None = None,
) -> Predictions:
    """In the row order of `outcomes`. Rows whose ids are in `other_ids` are passed over, with a notice."""
    names = settings.classes or (*SCORE_NAMES, *filter(None, [score_column]))
    matched = match_rows(data, name, outcomes, other_ids, names)
    found: dict[str, Any] = {}
    if settings.type == "categories":
        used = _class_places(matched, settings.classes)
        found = _read_classes(matched, used, settings)
    else:
        used = [_score_place(matched, score_column)]
        found["score"] = _read(matched, used[0], _score_reader(settings))
        if settings.type == "survival":
            used += _read_optional(matched, used[0], found)
    matched.problems.raise_any()
    if unused := [matched.table.header[at] for at in matched.value_places if at not in used]:
        matched.notices.append(f"These columns were not used: {listed(unused)}.")
    return Predictions(**found, notices=tuple(matched.notices)).take(matched.order)


def read_wide(
    data: bytes, name: str, outcomes: Outcomes, settings: Settings, *, other_ids: Collection[str] = ()
) -> dict[str, Predictions]:
    """One model a column, by the column's name."""
    if settings.type == "categories":
        raise InputError(
            "A model of categories has one column a class, so each needs its own file.", source=name
        )
    matched = match_rows(data, name, outcomes, other_ids, ())
    scores = {}
    for place in matched.value_places:
        model = matched.table.header[place]
        if model in scores:
            matched.problems.add(f"Two columns are called {quoted(model)}. Give each model its own name.")
        scores[model] = _read(matched, place, _score_reader(settings))
    if not scores:
        matched.problems.add("The file has ids but no column of scores.")
    matched.problems.raise_any()
    notices = tuple(matched.notices)
    return {model: Predictions(score[matched.order], notices=notices) for model, score in scores.items()}


def _read(matched: Matched, place: int, reader: Callable[[Column], Floats]) -> Floats:
    """A column's values; or NaN, once its problems are noted."""
    with matched.problems.collect():
        return reader(matched.column(place))
    return np.full(len(matched.table), np.nan)


def _score_reader(settings: Settings) -> Callable[[Column], Floats]:
    return _probabilities if settings.needs_probabilities else to_numbers


def _probabilities(column: Column) -> Floats:
    values = to_numbers(column)
    outside = (values < 0) | (values > 1)
    like_percentages = values.min() >= 0 and 2 < values.max() <= 100 and outside.mean() > 0.25
    advice = "These look like percentages: divide them by 100." if like_percentages else ""
    column.refuse(outside, "is not a probability between 0 and 1", advice)
    return values


def _durations(column: Column) -> Floats:
    days = to_numbers(column)
    column.refuse(days < 0, "is negative", "It is a time in days.")
    return days


def _score_place(matched: Matched, chosen: str | None) -> int:
    table, places = matched.table, matched.value_places
    if chosen:
        with matched.problems.collect():
            if (place := table.index(chosen)) != matched.id_place:
                return place
            matched.problems.add(f"Column {quoted(chosen)} holds the ids, so it cannot be the score.")
        matched.problems.raise_any()
    if len(places) == 1:
        return places[0]
    keys = {at: name_key(table.header[at]) for at in places}
    named = [at for at in places if keys[at] == SCORE_KEYS[0]] or [
        at for at in places if keys[at] in SCORE_KEYS
    ]
    if named and all((table.cells[:, at] == table.cells[:, named[0]]).all() for at in named[1:]):
        return named[0]
    numeric = named or [at for at in places if number_share(table.column(at))]
    if len(numeric) == 1:
        return numeric[0]
    if not numeric:
        raise InputError(
            *matched.problems.found, "The file has ids but no column of scores.", source=table.source
        )
    candidates = tuple(table.header[at] for at in numeric)
    raise AmbiguousColumnError(
        *matched.problems.found,
        f"It is not clear which column is the score: {listed(candidates, most=12)}. Choose one, or call that "
        f"column alone {', '.join(SCORE_NAMES[:-1])} or {SCORE_NAMES[-1]}.",
        source=table.source,
        candidates=candidates,
    )


def _read_optional(matched: Matched, score_place: int, found: dict[str, Any]) -> list[int]:
    """Add a survival model's other columns to `found`, and return their places. Empty ones do not count."""
    used: dict[str, int] = {}
    for place in matched.value_places:
        key = name_key(matched.table.header[place])
        match = OPTIONAL.fullmatch(key)
        if not match or place == score_place or int(match[2] or 0) > MAX_MONTH:
            continue
        if is_missing(matched.table.column(place)).all():
            continue
        if used.setdefault(key, place) != place:
            matched.problems.add(f"Two columns are called {quoted(matched.table.header[place])}.")
        elif match[1] == "riskscore":
            found.setdefault("landmarks", {})[int(match[2])] = _read(matched, place, to_numbers)
        elif match[1] == "survival":
            found.setdefault("survival", {})[int(match[2])] = _read(matched, place, _probabilities)
        else:
            found["time_to_event"] = _read(matched, place, _durations)
    return list(used.values())


def _class_places(matched: Matched, classes: tuple[str, ...]) -> list[int]:
    table = matched.table
    for prefix in CLASS_PREFIXES:
        if all(prefix + name in table for name in classes):
            return [table.index(prefix + name) for name in classes]
    problems = matched.problems
    problems.add(
        f"There is no column for the class {listed([name for name in classes if name not in table])}. "
        f"The file needs one column of probabilities for each of {listed(classes, most=12)}."
    )
    keys = set(map(name_key, classes))
    if unknown := [table.header[at] for at in matched.value_places if name_key(table.header[at]) not in keys]:
        problems.add(f"These columns are not known classes: {listed(unknown)}.")
    raise InputError(*problems.found, source=table.source)


def _read_classes(matched: Matched, places: list[int], settings: Settings) -> dict[str, Any]:
    probabilities = np.column_stack([_read(matched, place, _probabilities) for place in places])
    totals = probabilities.sum(axis=1)
    off = np.flatnonzero(np.abs(totals - 1) > ROUNDING * len(places) + 1e-9)
    if len(off):
        rows, ids = matched.table.rows, matched.table.cells[:, matched.id_place]
        where = listed(off, lambda at: f"row {rows[at]} (id {quoted(ids[at])}: {totals[at]:.4g})")
        matched.problems.add(f"The class probabilities do not sum to 1 in {where}.")
    endpoint = np.isin(settings.classes, settings.endpoint_classes)
    score = probabilities[:, endpoint].sum(axis=1)
    if endpoint.sum() > 1:  # so that 0.1 + 0.2 ties with 0.3 + 0
        score = np.minimum(score.round(15), 1)
    return {"score": score, "probabilities": probabilities}
