"""Groups of patients, coarsened or withheld."""

from collections.abc import Mapping
from itertools import takewhile

from reporting.public.rules import CHI2, ROUGH, P, about, floor, keep, same, size, whole_months
from scoring.undefined import Result

WITHHELD = (
    "withheld from the public report, so that no patient's outcome can be worked out. A group is shown "
    "only if it "
    "has at least ten patients, with and without the event, and subtraction would not give away one "
    "that has not."
)
GROUP = {
    "n": same,
    "events": about,
    "event_rate": ROUGH,
    "ci": ROUGH,
    "mean_rank": ROUGH,
    "median": whole_months,
    "median_ci": whole_months,
    "follow_up": dict.fromkeys(("median", "q1", "q3"), whole_months),
}
TESTS = {"logrank_chi2": CHI2, "logrank_p": P, "chi2": CHI2, "p": P}


def is_safe(n: int, events: int, least: int, *, all_had_event: bool = False) -> bool:
    """Knowing that a patient is in the group does not tell their outcome, unless the set's totals do."""
    return n >= least and events > 0 and (events < n or all_had_event)


def to_withhold(groups: Mapping[str, Result], least: int) -> set[str]:
    """The unsafe groups, and enough others that subtracting the rest from the totals shows nothing."""
    all_had_event = all(group["events"] == group["n"] for group in groups.values())

    def safe(*names: str) -> bool:
        n, events = (sum(groups[name][key] for name in names) for key in ("n", "events"))
        return is_safe(n, events, least, all_had_event=all_had_event)

    hidden = {name for name in groups if not safe(name)}
    for name in sorted(groups.keys() - hidden, key=lambda name: (groups[name]["n"], name)):
        if hidden and not safe(*hidden):
            hidden.add(name)
    return hidden


def public_groups(groups: Mapping[str, Result], axis: list[int], least: int) -> dict[str, Result]:
    hidden = to_withhold(groups, least)
    return {
        name: {"n": size(group["n"]), "withheld": WITHHELD} if name in hidden else _group(group, axis, least)
        for name, group in groups.items()
    }


def public_comparison(comparison: Result, axis: list[int]) -> Result:
    groups = public_groups(comparison["groups"], axis, floor(comparison))
    whole = not any("withheld" in group for group in groups.values())
    return {"groups": groups, **(keep(comparison, TESTS) if whole else {})}


def _group(group: Result, axis: list[int], least: int) -> Result:
    public = keep(group, GROUP)
    if "curve" not in group:
        return public
    monthly = group["curve"]["monthly"]
    months = len(list(takewhile(lambda count: count >= least, monthly["at_risk"])))
    steps = {key: keep(monthly[key][:months], ROUGH) for key in ("survival", "lower", "upper")}
    at_risk = [group["n"], *(about(monthly["at_risk"][month]) for month in axis[1:])]
    public["curve"] = {"steps": {"month": list(range(months)), **steps}, "at_risk": at_risk}
    for key, month in (("survival_1y", 12), ("survival_2y", 24)):
        public[key] = steps["survival"][month] if month < months else None
    return public
