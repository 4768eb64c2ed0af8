"""The definitions written out pair by pair, on copied rows. Shares no code with the kernels."""

import numpy as np
from scipy.integrate import simpson
from sklearn import metrics


def censoring_before(time, event, moment):
    survival = 1.0
    for day in np.unique(time[~event & (time < moment)]):
        censored = np.sum(~event & (time == day))
        survival *= 1 - censored / (np.sum(time >= day) - np.sum(event & (time == day)))
    return survival


def auc_curve(time, event, score, times):
    """NaN where a time lacks a case or a control."""
    weight = np.array([1 / censoring_before(time, event, moment) for moment in time])
    wins = (score[:, None] > score) + 0.5 * (score[:, None] == score)
    curve = []
    for moment in times:
        pairs = np.outer(weight * (event & (time < moment)), time > moment)
        curve.append((pairs * wins).sum() / pairs.sum() if pairs.any() else np.nan)
    return np.array(curve)


def iauc(time, event, score, times):
    curve = auc_curve(time, event, score, times)
    if np.isnan(curve).any() or len(times) == 1:
        return curve.sum()
    grid = np.linspace(times[0], times[-1], 513)
    return simpson(np.interp(grid, times, curve), x=grid) / (times[-1] - times[0])


def _overall(outcomes, model, settings):
    event, name = outcomes.event, settings.metric_name
    if name == "iauc":
        return iauc(outcomes.time, event, model.score, np.array(settings.month_grid) * 30.5)
    if event.all() or not event.any():
        return np.nan
    if name == "auc":
        gaps = model.score[event][:, None] - model.score[~event]
        return (np.sign(gaps).mean() + 1) / 2
    if name == "average_precision":
        return metrics.average_precision_score(event, model.score)
    loss = metrics.brier_score_loss if name == "brier" else metrics.log_loss
    if outcomes.label is None:
        return loss(event, model.score)
    return loss(outcomes.label, model.probabilities, labels=range(len(settings.classes)))


def primary_score(outcomes, model, settings):
    """NaN where the rows cannot be scored."""
    if outcomes.cohort is None or not settings.within_cohorts or "auc" not in settings.metric_name:
        return _overall(outcomes, model, settings)
    total = size = 0
    for name in sorted(set(outcomes.cohort)):
        rows = outcomes.cohort == name
        value = _overall(outcomes.take(rows), model.take(rows), settings)
        if not np.isnan(value):
            total, size = total + value * rows.sum(), size + rows.sum()
    return total / size if size >= len(outcomes) / 2 else np.nan
