"""The description of the cohorts, in the public form."""

from reporting.formatting import SMALLEST_GROUP
from reporting.public.groups import public_comparison
from reporting.public.rules import ROUGH, SCORE, figures, keep, same, size
from scoring.undefined import Result

RARE = "Other"


def public_cohorts(data: Result) -> Result:
    outcomes, found = data["outcomes"], data["components"]
    return {
        "baseline": data["baseline"] and _baseline(data["baseline"]),
        "outcomes": outcomes
        and public_comparison(outcomes, outcomes["time_axis"]) | keep(outcomes, {"time_axis": same}),
        "components": found
        and {key: each and _components(each, data["release_patients"]) for key, each in found.items()},
    }


def _baseline(table: Result) -> Result:
    sizes = {name: n for name, n in table["n"].items() if size(n)}
    skipped = {name: "It has fewer than ten patients." for name in table["n"] if name not in sizes}
    return {
        "n": sizes,
        "variables": [_variable(variable, sizes) for variable in table["variables"]],
        "skipped": skipped,
    }


def _small(count: int) -> bool:
    return 0 < count < SMALLEST_GROUP


def _variable(variable: Result, sizes: dict[str, int]) -> Result:
    public = keep(variable, {"name": same, "kind": same})
    cells = {name: variable["cohorts"][name] for name in sizes}
    if variable["kind"] == "number":
        return public | {"cohorts": {name: _number(cell, sizes[name]) for name, cell in cells.items()}}
    # A rare level's very name may describe one patient.
    totals = {
        level: sum(cell["counts"].get(level, 0) for cell in cells.values()) for level in variable["levels"]
    }
    names = {level: level if total >= SMALLEST_GROUP else RARE for level, total in totals.items()}
    levels = sorted(dict.fromkeys(names.values()), key=lambda level: level == RARE)
    public |= {"levels": levels, "cohorts": {}}
    for name, cell in cells.items():
        counts = [
            sum(cell["counts"].get(old, 0) for old, new in names.items() if new == level) for level in levels
        ]
        counts.append(cell["missing"])
        rounded = any(map(_small, counts))
        *shown, missing = (
            None if _small(count) else round(count, -1) if rounded else count for count in counts
        )
        public["cohorts"][name] = {
            "counts": dict(zip(levels, shown, strict=True)),
            "missing": missing,
            "rounded": rounded,
        }
    return public


def _number(cell: Result, n: int) -> Result:
    missing, known = cell["missing"], n - cell["missing"]
    quartiles = {key: keep(cell[key], figures(4)) if size(known) else None for key in ("median", "q1", "q3")}
    return quartiles | {
        "missing": None if _small(missing) else round(missing, -1) if _small(known) else missing,
        "rounded": _small(known),
    }


def _components(found: Result, release_patients: bool) -> Result:
    rule = {"n": same, "centre": ROUGH, "covariance": SCORE} | (
        {"points": {"x": ROUGH, "y": ROUGH}} if release_patients else {}
    )
    cohorts = {name: keep(cohort, rule) for name, cohort in found["cohorts"].items() if size(cohort["n"])}
    return keep(found, {"explained": SCORE, "variables": same, "sampled": same}) | {"cohorts": cohorts}
