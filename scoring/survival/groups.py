"""The survival of one group of patients, in the figures that a paper gives."""

from scoring.data import DAYS_PER_YEAR, Flags, Floats, Ints
from scoring.survival.kaplan_meier import kaplan_meier
from scoring.undefined import Result, leave_undefined, or_none

BEYOND_FOLLOW_UP = "No patient of the group was followed for this long."


def describe_group(time: Floats, event: Flags, patient: Ints | None = None) -> Result:
    """Size, events, median, 1-year and 2-year survival, and follow-up. Times are days."""
    curve = kaplan_meier(time, event, patient)
    one_year, two_years = curve.at([DAYS_PER_YEAR, 2 * DAYS_PER_YEAR])[0]
    group: Result = {
        "n": len(time),
        "events": int(event.sum()),
        "median": curve.time_to(0.5),
        "median_ci": curve.median_interval(),
        "survival_1y": or_none(one_year),
        "survival_2y": or_none(two_years),
        "follow_up": follow_up(time, event),
    }
    if group["median"] is None:
        leave_undefined(group, "Not reached: survival stays above one half.", "median")
    leave_undefined(
        group, BEYOND_FOLLOW_UP, *(key for key in ("survival_1y", "survival_2y") if group[key] is None)
    )
    return group


def follow_up(time: Floats, event: Flags) -> Result:
    """Quartiles of the reverse Kaplan-Meier curve, in which censoring is the event."""
    curve = kaplan_meier(time, ~event)
    result: Result = {"median": curve.time_to(0.5), "q1": curve.time_to(0.75), "q3": curve.time_to(0.25)}
    missing = [key for key, value in result.items() if value is None]
    leave_undefined(result, "Not reached: too few patients were censored.", *missing)
    return result
