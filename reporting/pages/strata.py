"""Results cohort by cohort and year by year."""

from collections.abc import Iterator
from functools import partial

from reporting.blocks import Block, Figure, Link, Notice, Section, Spec, Table
from reporting.figures import theme
from reporting.figures.forest import ForestRow, forest
from reporting.figures.lines import lines
from reporting.figures.violin import violin
from reporting.formatting import Shown, count, estimate, number, p_phrase, p_value, patients, percent
from reporting.pages.view import View, reasons
from scoring.undefined import Result

MOST_VIOLINS = 15
POOLING = (
    "The pooled value is a random-effects mean (REML, Hartung-Knapp interval), and the prediction "
    "interval is "
    "where a new cohort is expected. I² is the share of the variation that is more than chance."
)


def strata_of(view: View) -> list[str]:
    return [word for word in ("cohort", "year") if f"{word}s" in view.leader]


def _name(view: View) -> str:
    return "iAUC" if view.survival else "AUC"


def _window(view: View, key: str) -> str:
    months = view.data.get(key)
    return f" All are scored over months {months.replace(':', ' to ')}, which they share." if months else ""


def _reason(view: View, stratum: Result) -> str:
    return stratum.get("undefined", {}).get(view.stratum_metric, "")


def model_strata(view: View, key: str, model: Result) -> list[Section]:
    return [
        Section("By cohort", list(_by_cohort(view, key, model)) if "cohorts" in model else []),
        Section("By year", list(_by_year(view, key, model)) if "years" in model else []),
    ]


def _calibration_cells(view: View, stratum: Result) -> list[str]:
    test = stratum.get("hosmer_lemeshow") or {}
    return [] if view.survival else [number(test.get("chi2"), 1), p_value(test.get("p"))]


def _strata_table(
    view: View, key: str, title: str, first: list[str], strata: list[tuple[list[str], Result]]
) -> Table:
    tests = [] if view.survival else ["Hosmer-Lemeshow χ²", "p"]
    header = [*first, view.units.capitalize(), _name(view), *tests]
    rows = [
        [
            *names,
            patients(stratum["n"]),
            estimate(stratum[view.stratum_metric], stratum.get("ci")),
            *_calibration_cells(view, stratum),
        ]
        for names, stratum in strata
    ]
    if any(why := [_reason(view, stratum) for _, stratum in strata]):
        header.append("Why it is not scored")
        rows = [[*row, reason] for row, reason in zip(rows, why, strict=True)]
    caption = (
        ""
        if view.survival
        else "A large χ², with a small p, means that predicted and observed risks disagree."
    )
    return Table(key, title, header, rows, caption)


def _by_cohort(view: View, key: str, model: Result) -> Iterator[Block]:
    metric = view.stratum_metric
    if any(cohort[metric] is not None for cohort in model["cohorts"].values()):
        caption = (
            f"(A) Each cohort with its 95% interval.{_window(view, 'cohort_months')} {POOLING} (B) Their "
            "spread: the box spans the quartiles."
        )
        yield Figure(
            f"{key}-by-cohort",
            f"{_name(view)} of {model['name']} by cohort",
            caption,
            partial(_forest, view, model),
        )
    yield from reasons(model, keys=(f"pooled_{metric}",))
    strata = [([name], cohort) for name, cohort in model["cohorts"].items()]
    yield _strata_table(view, f"{key}-by-cohort", f"{model['name']} by cohort", ["Cohort"], strata)


def _forest(view: View, model: Result) -> Spec:
    metric = view.stratum_metric
    rows = [
        ForestRow(name, cohort[metric], cohort.get("ci"), note="not scored" * (cohort[metric] is None))
        for name, cohort in model["cohorts"].items()
    ]
    spread = violin({"Cohorts": [row.value for row in rows]}, _name(view)) | {"width": 320}
    if pooled := model[f"pooled_{metric}"]:
        rows.append(ForestRow("Pooled", pooled[metric], pooled["ci"], "pooled"))
        if pooled["prediction_interval"]:
            rows.append(ForestRow("Prediction interval", None, pooled["prediction_interval"], "range"))
        heterogeneity = (
            f"I² {percent(pooled['i2'])}; τ² {number(pooled['tau2'])}; Q {number(pooled['q'], 1)}, "
            f"{p_phrase(pooled['q_p'])}"
        )
        rows.append(ForestRow("Heterogeneity", None, note=heterogeneity))
    estimates = forest(rows, _name(view), line=pooled[metric] if pooled else None)
    return theme.panels([("By cohort", estimates), ("Spread", spread)], columns=1)


def _by_year(view: View, key: str, model: Result) -> Iterator[Block]:
    if any(year[view.stratum_metric] is not None for year in model["years"]):
        caption = (
            "A drift over the years suggests that the model needs updating. Merged years are drawn at "
            f"their middle.{_window(view, 'year_months')}"
        )
        yield Figure(f"{key}-by-year", f"{model['name']} by year", caption, partial(_years, view, model))
    named = any(year["cohort"] is not None for year in model["years"])
    strata = [([year["cohort"] or "All cohorts"] * named + [year["years"]], year) for year in model["years"]]
    yield _strata_table(
        view, f"{key}-by-year", f"{model['name']} by year", ["Cohort"] * named + ["Years"], strata
    )


def _years(view: View, model: Result) -> Spec:
    scores: dict[str, list[tuple[float, float | None]]] = {}
    tests: dict[str, list[tuple[float, float | None]]] = {}
    for year in model["years"]:
        name, middle = year["cohort"] or "All cohorts", (year["first"] + year["last"]) / 2
        scores.setdefault(name, []).append((middle, year[view.stratum_metric]))
        tests.setdefault(name, []).append((middle, (year.get("hosmer_lemeshow") or {}).get("chi2")))
    span = (min(year["first"] for year in model["years"]), max(year["last"] for year in model["years"]))
    drawn = [("Discrimination", _name(view), scores)]
    if any(value is not None for pairs in tests.values() for _, value in pairs):
        drawn.append(("Calibration", "Hosmer-Lemeshow χ²", tests))
    return theme.panels(
        [
            (title, lines(series, "Year", axis, x_domain=span, points=True, whole_x=True) | {"width": 380})
            for title, axis, series in drawn
        ]
    )


def strata_sections(view: View) -> list[Section]:
    key = f"{view.prefix}strata"
    return [
        Section("By cohort", list(_all_cohorts(view, key)) if "cohorts" in view.leader else []),
        Section("By year", list(_all_years(view, key)) if "years" in view.leader else []),
    ]


def _range(spread: Result | None, digits: int = 3) -> Shown:
    return estimate(spread["median"], (spread["min"], spread["max"]), digits) if spread else number(None)


def _all_cohorts(view: View, key: str) -> Iterator[Block]:
    metric, name = view.stratum_metric, _name(view)
    for cohort, found in view.leader["cohorts"].items():
        if reason := _reason(view, found):
            yield Notice(f"{cohort} is not scored. {reason}")
    if not any(model["cohort_spread"] for model in view.models):
        return
    drawn = [model for at, model in enumerate(view.ranked) if at < MOST_VIOLINS or model["is_reference"]]
    values = {view.label(model): [cohort[metric] for cohort in model["cohorts"].values()] for model in drawn}
    caption = (
        "Each point is a cohort, and each box spans the quartiles. A narrow shape means that the model "
        f"travels well.{_window(view, 'cohort_months')}"
    )
    if len(drawn) < len(view.ranked):
        caption += f" Models below the first {MOST_VIOLINS} are drawn on their own pages."
    yield Figure(f"{key}-cohorts", f"{name} across cohorts", caption, partial(violin, values, name))
    rows: list[list[str | Link]] = []
    for model in view.models:
        pooled = model[f"pooled_{metric}"] or {}
        ends = pooled.get("prediction_interval") or (None, None)
        rows.append(
            [
                view.link(model),
                _range(model["cohort_spread"]),
                estimate(pooled.get(metric), pooled.get("ci")),
                number(ends[0]),
                number(ends[1]),
                percent(pooled.get("i2")),
                number(pooled.get("tau2")),
                number(pooled.get("q"), 1),
                count(pooled.get("cohorts")),
            ]
        )
    header = [
        "Model",
        "Median (range)",
        "Pooled (95% CI)",
        "Prediction interval from",
        "to",
        "I²",
        "τ²",
        "Q",
        "Cohorts",
    ]
    yield Table(
        f"{key}-cohorts",
        f"{name} pooled across cohorts",
        header,
        rows,
        f"{POOLING} τ² is on the logit scale.",
    )


def _all_years(view: View, key: str) -> Iterator[Block]:
    header = [
        "Model",
        f"{_name(view)}, median (range)",
        *([] if view.survival else ["Hosmer-Lemeshow χ², median (range)"]),
    ]
    rows: list[list[str | Link]] = []
    for model in view.models:
        spread = model["year_spread"]
        cells = [_range(spread[view.stratum_metric]), _range(spread.get("hosmer_lemeshow"), 1)]
        rows.append([view.link(model), *cells[: len(header) - 1]])
    caption = (
        "Over every year of every cohort that could be scored. Sparse first and last years are merged with "
        "their neighbours."
    )
    yield Table(f"{key}-years", "Range over the years", header, rows, caption)
    yield from _by_year(view, key, view.leader)
