"""The report of the study of annual recalibration."""

from collections.abc import Callable, Sequence
from functools import partial

from reporting.blocks import Block, Figure, Notice, Paragraph, Section, Spec, Table
from reporting.figures.lines import lines
from reporting.formatting import count, estimate, number, p_value, percent
from reporting.studies.common import chi2, median_and_range, small_multiples
from scoring.strata.years import year_label
from scoring.undefined import Result

TITLE = "Static against annually recalibrated"
METHODS = {"static": "Static", "recalibrated": "Recalibrated"}
MERGED = "Merged years are drawn at the one nearest their neighbours."


def sections(results: Result) -> list[Section]:
    design = Paragraph(
        "From its second year on, each cohort tests two models: the existing one as it stands, and the same "
        "recalibrated on all the cohort's earlier years, less any rows of the patients being tested. "
        "Sparse first and last years are merged."
    )
    notices = [
        Notice(f"{year['cohort']}, {year['years']}: {text}")
        for year in results["years"]
        for text in year["notices"]
    ]
    rates = Figure(
        "rates",
        "Outcomes by year",
        f"The share of each year's rows with the outcome. Drift here is what a static model misses. {MERGED}",
        partial(_rates, results),
    )
    return [
        Section("Design and data", [design, *notices, _cohorts(results), rates]),
        *(
            Section(f"Endpoint: {endpoint}", _endpoint(results, endpoint, f"endpoint-{at}"))
            for at, endpoint in enumerate(results["endpoints"], 1)
        ),
        Section(
            "Year by year",
            [
                _sizes(results),
                *(_details(results, endpoint, at) for at, endpoint in enumerate(results["endpoints"], 1)),
                _coefficients(results),
            ],
        ),
    ]


def _years(results: Result, cohort: str) -> list[Result]:
    return [year for year in results["years"] if year["cohort"] == cohort]


def _position(year: Result, years: Sequence[Result]) -> int:
    return year["last"] if year is years[0] else year["first"]


def _cohorts(results: Result) -> Table:
    rows = [
        [
            name,
            count(cohort["patients"]),
            count(cohort["n"]),
            year_label(_years(results, name)[0]["first"], _years(results, name)[-1]["last"]),
            *(percent(cases / cohort["n"], 1) for cases in cohort["counts"]),
        ]
        for name, cohort in results["cohorts"].items()
    ]
    return Table("cohorts", "The cohorts", ["Cohort", "Patients", "Rows", "Years", *results["classes"]], rows)


def _rates(results: Result) -> Spec:
    by_cohort = {cohort: _years(results, cohort) for cohort in results["cohorts"]}
    panels = []
    for at in range(len(results["classes"]) - 1, 0, -1):
        series = {
            cohort: [(_position(year, years), 100 * year["counts"][at] / year["n"]) for year in years]
            for cohort, years in by_cohort.items()
        }
        panels.append(
            (results["classes"][at], lines(series, "Year", "Share of rows (%)", points=True, whole_x=True))
        )
    return small_multiples(panels, shared="y", size={"width": 340, "height": 240})


def _endpoint(results: Result, endpoint: str, key: str) -> list[Block]:
    summary = [
        [
            row["cohort"],
            METHODS[row["method"]],
            count((row["auc"] or {"n": 0})["n"]),
            median_and_range(row["auc"]),
            median_and_range(row["hosmer_lemeshow"], 1),
        ]
        for row in results["summary"]
        if row["endpoint"] == endpoint
    ]
    if not any(endpoint in year["endpoints"] for year in results["years"]):
        return [Notice("No year could be tested for this endpoint.")]
    return [
        Table(
            f"{key}-summary",
            f"Across the test years: {endpoint}",
            ["Cohort", "Model", "Test years", "AUC, median (range)", "Hosmer-Lemeshow, median (range)"],
            summary,
            "A higher AUC ranks patients better; a lower Hosmer-Lemeshow statistic means that risks are "
            "nearer the truth.",
        ),
        Figure(
            f"{key}-auc",
            f"AUC by test year: {endpoint}",
            "Higher is better. Recalibration changes the order of patients little, so the lines often "
            f"coincide. {MERGED}",
            partial(_by_year, results, endpoint, lambda row: row["auc"], "AUC", None),
        ),
        Figure(
            f"{key}-hosmer-lemeshow",
            f"Hosmer-Lemeshow statistic by test year: {endpoint}",
            "Lower is better. With ten groups, a model with the right risks stays below the dashed line "
            "in 19 years of 20.",
            partial(_by_year, results, endpoint, chi2, "Hosmer-Lemeshow χ²", 18.307),
        ),
    ]


def _by_year(
    results: Result, endpoint: str, value: Callable[[Result], float | None], title: str, line: float | None
) -> Spec:
    panels = []
    for cohort in results["cohorts"]:
        if years := [year for year in _years(results, cohort) if endpoint in year["endpoints"]]:
            series = {
                name: [(year["first"], value(year["endpoints"][endpoint][method])) for year in years]
                for method, name in METHODS.items()
            }
            first, last = years[0]["first"], years[-1]["first"]
            ticks = range(first, last + 1, (last - first) // 5 + 1)
            panels.append((cohort, lines(series, "Test year", title, points=True, line=line, x_ticks=ticks)))
    return small_multiples(panels, shared="y")


def _sizes(results: Result) -> Table:
    rows = [
        [
            year["cohort"],
            year["years"],
            count(year["n"]),
            *map(count, year["counts"]),
            count(year["trained_on"]),
        ]
        for year in results["years"]
    ]
    return Table(
        "years", "Rows by year", ["Cohort", "Years", "Rows", *results["classes"], "Training rows"], rows
    )


def _details(results: Result, endpoint: str, number_of_endpoint: int) -> Table:
    rows = [
        [
            year["cohort"],
            year["years"],
            METHODS[method],
            estimate(row["auc"], row["auc_ci"]),
            number(chi2(row), 1),
            p_value((row["hosmer_lemeshow"] or {}).get("p")),
            number(row["calibration_in_the_large"]),
        ]
        for year in results["years"]
        for method, row in year["endpoints"].get(endpoint, {}).items()
    ]
    header = ["Cohort", "Years", "Model", "AUC (95% CI)", "Hosmer-Lemeshow", "p", "Calibration in the large"]
    caption = "Calibration in the large is the mean predicted risk less the observed rate."
    return Table(f"endpoint-{number_of_endpoint}-years", f"Each test year: {endpoint}", header, rows, caption)


def _coefficients(results: Result) -> Table:
    years = [year for year in results["years"] if year["coefficients"]]
    terms = list(dict.fromkeys(row["term"] for row in years[0]["coefficients"]))
    rows = [
        [
            year["cohort"],
            year["years"],
            name,
            *(number(row["estimate"], 2) for row in year["coefficients"][at * len(terms) :][: len(terms)]),
        ]
        for year in years
        for at, name in enumerate(results["classes"][1:])
    ]
    caption = (
        "A model that needs no recalibration has intercepts of 0, and a slope of 1 for a class's own "
        "term and 0 for any other."
    )
    return Table(
        "coefficients",
        "The recalibration used in each year",
        ["Cohort", "Years", "Class", *terms],
        rows,
        caption,
    )
