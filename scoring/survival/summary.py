"""Every descriptive figure of models that predict a time to an event."""

from collections.abc import Iterator, Sequence

from scoring.auc import TimeAuc
from scoring.data import DAYS_PER_MONTH, Flags, Floats, Ints, Predictions
from scoring.survival.brier import weighted_brier
from scoring.survival.calibration import calibration
from scoring.survival.concordance import concordance
from scoring.survival.median_split import median_split
from scoring.survival.time_error import time_rmse
from scoring.undefined import Result, leave_undefined, record
from scoring.window import month_times, quadrature_weights

LANDMARKS = (12, 18, 24)


def survival_summaries(
    time: Floats, event: Flags, models: Sequence[Predictions], months: range, patient: Ints | None
) -> Iterator[Result]:
    """One result for each model, over all patients whatever their cohort."""
    times = month_times(months)
    time_auc, quadrature = TimeAuc(time, event, times), quadrature_weights(times)
    landmarks = {month: months.index(month) for month in LANDMARKS if month in months}
    for model in models:
        curve = time_auc.curves(model.score)[0]
        summary: Result = {
            "iauc": min(float(curve @ quadrature), 1.0),
            "auc": curve.tolist(),
            "landmarks": {},
        }
        for month, index in landmarks.items():
            own = time_auc.curves(model.landmarks[month])[0] if month in model.landmarks else curve
            summary["landmarks"][str(month)] = float(own[index])
        record(summary, "c_index", concordance, time, event, model.score)
        record(summary, "median_split", median_split, time, event, model.score, patient)

        summary.update(calibration={}, brier={})
        for month, predicted in sorted(model.survival.items()):
            day = month * DAYS_PER_MONTH
            summary["calibration"][str(month)] = calibration(time, event, predicted, day, patient)
            record(summary["brier"], str(month), weighted_brier, time, event, predicted, day)
        if model.time_to_event is None:
            leave_undefined(summary, "The file predicts no times to the event.", "time_rmse")
        else:
            record(summary, "time_rmse", time_rmse, time, event, model.time_to_event)
        yield summary
