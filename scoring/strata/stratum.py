"""Which parts of a validation set can be scored, and each model's figures in one of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

from scoring.auc import TimeAuc
from scoring.binary.delong import NO_INTERVAL, delong
from scoring.binary.summary import probabilities_or_none, probability_figures
from scoring.data import Ints, Outcomes, Predictions, Texts, rows_of_groups
from scoring.settings import Settings
from scoring.undefined import Result, extend, leave_undefined
from scoring.window import month_times, suggest_window, window_text

LEAST = 5
"""A stratum needs this many cases, and this many controls."""


@dataclass(frozen=True, eq=False)
class Stratum:
    rows: Ints
    outcomes: Outcomes
    months: range | None
    """Survival: the window that all scored strata share."""
    reason: str | None
    """Why the stratum is not scored."""

    @property
    def counts(self) -> Result:
        return {"n": len(self.rows), "events": int(self.outcomes.event.sum())}


def stratum_metric(settings: Settings) -> str:
    return "iauc" if settings.type == "survival" else "auc"


def cohort_rows(cohort: Texts) -> dict[str, Ints]:
    """The rows of each cohort, by name."""
    return {
        str(cohort[rows[0]]): rows
        for rows in sorted(rows_of_groups(cohort), key=lambda rows: cohort[rows[0]])
    }


def make_strata(outcomes: Outcomes, parts: Sequence[Ints], settings: Settings) -> list[Stratum]:
    own = [outcomes.take(rows) for rows in parts]
    if outcomes.time is None:
        return [Stratum(rows, part, None, _too_few(part)) for rows, part in zip(parts, own, strict=True)]

    supported = [_supported_months(part, settings.month_grid) for part in own]
    months = common_window(supported, settings.month_grid)
    reason = (
        f"Too small to score: it lacks {LEAST} cases and {LEAST} controls at some of the months "
        f"{window_text(months or settings.month_grid)}."
    )
    return [
        Stratum(rows, part, months, None if months and _holds(window, months) else reason)
        for rows, part, window in zip(parts, own, supported, strict=True)
    ]


def common_window(supported: Sequence[range], whole: range) -> range | None:
    """The window that most strata support, and of those the widest.

    It keeps a third of the `whole` window if any stratum does, so that one short stratum cannot shrink it to
    a point for all the others.
    """
    windows = [window for window in supported if window]
    if not windows:
        return None
    shortest = min(len(whole) / 3, max(map(len, windows)))
    starts, stops = sorted({one.start for one in windows}), sorted({one.stop for one in windows})
    candidates = [range(start, stop) for start, stop in product(starts, stops) if stop - start >= shortest]
    return max(candidates, key=lambda months: (sum(_holds(one, months) for one in windows), len(months)))


def score_stratum(
    stratum: Stratum, models: Sequence[Predictions], calibration: Sequence[str]
) -> tuple[list[Result], list[float | None]]:
    """Each model's figures, and the DeLong variance of its AUC. `calibration` names binary figures to add."""
    time, event = stratum.outcomes.time, stratum.outcomes.event
    patient = stratum.outcomes.patient_numbers
    results = [stratum.counts for _ in models]
    variances: list[float | None] = [None] * len(models)
    if stratum.reason:
        for result in results:
            leave_undefined(
                result, stratum.reason, *(("auc", "ci", *calibration) if time is None else ("iauc",))
            )
    elif time is not None and stratum.months:
        time_auc = TimeAuc(time, event, month_times(stratum.months))
        for result, model in zip(results, models, strict=True):
            result["iauc"] = float(time_auc.integrated(model.score[stratum.rows])[0])
    else:
        for index, (result, model) in enumerate(zip(results, models, strict=True)):
            result["auc"], variances[index], result["ci"] = delong(event, model.score[stratum.rows], patient)
            if result["ci"] is None:
                leave_undefined(result, NO_INTERVAL, "ci")
            p = probabilities_or_none(model.score)
            extend(
                result,
                probability_figures(event, None if p is None else p[stratum.rows], patient, calibration),
            )
    return results, variances


def _too_few(outcomes: Outcomes) -> str | None:
    cases, controls = outcomes.patients_among(outcomes.event), outcomes.patients_among(~outcomes.event)
    if min(cases, controls) >= LEAST:
        return None
    return (
        f"Too small to score: {cases:,} with the outcome and {controls:,} without; it needs {LEAST} of each."
    )


def _supported_months(outcomes: Outcomes, whole: range) -> range:
    own = (
        None
        if outcomes.time is None
        else suggest_window(outcomes.time, outcomes.event, LEAST, outcomes.patient_numbers)
    )
    return range(max(own.start, whole.start), min(own.stop, whole.stop)) if own else range(0)


def _holds(window: range, months: range) -> bool:
    return months[0] in window and months[-1] in window
