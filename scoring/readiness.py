"""Whether a validation set can carry a challenge: the organiser's check before opening."""

from dataclasses import dataclass

import numpy as np

from scoring.data import Floats, Outcomes, Predictions
from scoring.scorer import Scorer, is_usable
from scoring.settings import Settings
from scoring.window import ENOUGH, month_times, suggest_window, window_counts, window_text

_PAIRS = 8
_SEPARATION = 0.95
"""Cases score this many SD above controls in the simulated models, for an AUC of 0.75."""
_STANDARD_ERRORS = 1.96 + 0.84
"""A difference this large has a 95% interval that excludes zero four times in five."""
_PAIR_RESAMPLES = 1_000
"""Over all pairs, these give the standard error to about 1%."""
_CELLS = 50_000_000
"""Rows × resamples to spend. Sets of up to 5,000 rows get the default 10,000."""


@dataclass(frozen=True)
class Readiness:
    patients: int
    rows: int
    events: int
    fewest_cases: int
    """Patients, at any time in the window, in the cohorts that are scored."""
    fewest_controls: int
    suggested_months: str | None
    """Survival: the widest window with enough cases and controls throughout, if there is one."""
    unusable_share: float
    detectable_difference: float | None
    """About the smallest true difference in the primary score that the set shows four times in five."""
    notices: tuple[str, ...]

    @property
    def is_thin(self) -> bool:
        """Intervals will be too narrow, so opening takes the organiser's consent."""
        return min(self.fewest_cases, self.fewest_controls) < ENOUGH

    @property
    def is_usable(self) -> bool:
        """If not, no entry can be scored on this set."""
        return is_usable(self.unusable_share)


def readiness(outcomes: Outcomes, settings: Settings) -> Readiness:
    """Raises InputError if the set cannot be scored at all, as with a window beyond its follow-up."""
    resamples = min(settings.bootstraps or 2000, max(200, _CELLS // max(1, len(outcomes))))
    scorer = Scorer(outcomes, settings)
    models = _simulated_models(outcomes, settings)
    unusable_share = float(np.isnan(scorer.all_resamples(models[:1], draws=resamples)).mean())
    difference = None
    if is_usable(unusable_share):
        difference = _detectable(scorer.all_resamples(models, draws=min(resamples, _PAIR_RESAMPLES)))

    scored = outcomes
    if scorer.left_out and outcomes.cohort is not None:
        scored = outcomes.take(np.array([name not in scorer.left_out for name in outcomes.cohort]))
    cases, controls, months = scored.patients_among(scored.event), scored.patients_among(~scored.event), None
    if scored.time is not None:
        counts = window_counts(
            scored.time, scored.event, month_times(settings.month_grid), scored.patient_numbers
        )
        cases, controls = counts[0].min(), counts[1].min()
        months = suggest_window(scored.time, scored.event, patient=scored.patient_numbers)
    return Readiness(
        patients=outcomes.patients,
        rows=len(outcomes),
        events=int(outcomes.event.sum()),
        fewest_cases=int(cases),
        fewest_controls=int(controls),
        suggested_months=window_text(months) if months else None,
        unusable_share=unusable_share,
        detectable_difference=difference,
        notices=scorer.notices,
    )


def _detectable(resampled: Floats) -> float | None:
    usable = resampled[~np.isnan(resampled[:, 0])]
    if len(usable) < 2:
        return None
    variance = (usable[:, ::2] - usable[:, 1::2]).var(axis=0, ddof=1).mean()
    return float(_STANDARD_ERRORS * np.sqrt(variance))


def _signal(outcomes: Outcomes, settings: Settings) -> Floats:
    """From ½ for a case to −½ for a control; for survival, the mean of that over the window."""
    if outcomes.time is None:
        return np.where(outcomes.event, 0.5, -0.5)
    times = month_times(settings.month_grid)
    as_case = outcomes.event * (len(times) - np.searchsorted(times, outcomes.time, side="right"))
    return (as_case - np.searchsorted(times, outcomes.time)) / (2 * len(times))


def _simulated_models(outcomes: Outcomes, settings: Settings) -> list[Predictions]:
    """Pairs of equally good, calibrated models. Each shares half of its error's variance with its partner."""
    random = np.random.default_rng(0)
    signal = _SEPARATION * _signal(outcomes, settings)
    models = []
    for _ in range(_PAIRS):
        shared = random.normal(size=len(outcomes))
        for own in random.normal(size=(2, len(outcomes))):
            models.append(_predict(signal + (shared + own) / np.sqrt(2), outcomes))
    return models


def _predict(marker: Floats, outcomes: Outcomes) -> Predictions:
    if outcomes.time is not None:
        return Predictions(marker)
    prevalence = outcomes.event.mean()
    risk = prevalence / (prevalence + (1 - prevalence) * np.exp(-_SEPARATION * marker))
    if outcomes.label is None:
        return Predictions(risk)
    # Classes on the same side of the endpoint share that side's probability by their frequency.
    inside = np.bincount(outcomes.label, outcomes.event) / outcomes.event.sum()
    outside = np.bincount(outcomes.label, ~outcomes.event) / (~outcomes.event).sum()
    return Predictions(risk, probabilities=np.outer(risk, inside) + np.outer(1 - risk, outside))
