"""The page that describes one fitted baseline."""

import math
from collections.abc import Sequence
from functools import partial

from baselines.estimator import Coefficient
from baselines.fitted import Fitted
from baselines.survival.base import SurvivalEstimator
from baselines.survival.epcr import EPCR, Importance
from reporting.blocks import Block, Figure, Notice, Page, Paragraph, Section, Table
from reporting.formatting import Shown, count, estimate, listed, number
from reporting.studies.network import MOST_TERMS, network
from scoring.intervals import Z_95


def model_page(fitted: Fitted) -> Page:
    estimator = fitted.estimator
    coefficients = estimator.coefficients()
    summary: list[Block] = [
        Paragraph(
            f"Method: {fitted.model.method}. Variables used: {listed(fitted.variables, 200) or 'none'}."
        ),
        *map(Notice, fitted.notices),
    ]
    if isinstance(estimator, SurvivalEstimator):
        summary += _tuning(estimator)
    sections = [Section("Summary", summary)]
    if isinstance(estimator, EPCR) and (importances := estimator.importances()):
        sections.append(Section("Importance", _importance(importances)))
    if coefficients:
        sections.append(
            Section("Coefficients", [_coefficients(coefficients, fitted.model.kind == "survival")])
        )
    return Page("model", "The fitted model", sections)


def _digits(value: float) -> int:
    """Enough decimals for three significant figures: a coefficient's size depends on its unit."""
    return min(max(2 - math.floor(math.log10(abs(value))), 3), 12) if value else 3


def _small(value: float | None) -> Shown:
    return number(value, _digits(value or 0))


def _tuning(estimator: SurvivalEstimator) -> list[Block]:
    rows = [
        [
            component.name or "All patients",
            number(tuning.alpha, 2),
            _small(tuning.penalty),
            count(len(component.effects)),
            *([tuning.months.replace(":", " to "), number(tuning.iauc)] if tuning.months else []),
        ]
        for component in estimator.state_.components
        if (tuning := component.tuning)
    ]
    if not rows:
        return []
    header = ["Component", "α", "λ", "Terms kept", "Months", "Cross-validated iAUC"][: len(rows[0])]
    caption = "λ is the penalty's strength, and α the share of it that sets coefficients to zero."
    if isinstance(estimator, EPCR):
        caption += " The iAUC chose them, so it flatters the model: judge it on other patients."
    return [Table("penalties", "Penalties chosen by cross-validation", header, rows, caption)]


def _importance(terms: Sequence[Importance]) -> list[Block]:
    meaning = "Importance is the area under a standardised coefficient's path, averaged over the components."
    rows = [[" × ".join(term.columns), _small(term.importance), _small(term.coefficient)] for term in terms]
    return [
        Figure(
            "network",
            "Predictors and their interactions",
            f"The {min(len(terms), MOST_TERMS)} most important terms. A circle is a predictor and a line the "
            "product of two; larger is more important. A product that raises the hazard does so when both "
            "predictors are high, or both low.",
            partial(network, terms),
        ),
        Table(
            "importances",
            "Importance of each term",
            ["Term", "Importance", "Log hazard ratio per SD"],
            rows,
            meaning,
        ),
    ]


def _coefficients(coefficients: Sequence[Coefficient], is_survival: bool) -> Table:
    has_models = any(row.model for row in coefficients)
    has_errors = any(row.standard_error is not None for row in coefficients)
    ratio = "Hazard ratio" if is_survival else "Odds ratio"
    header = ["Model"] * has_models + ["Term", "Coefficient"]
    header += ["Standard error", f"{ratio} (95% CI)"] if has_errors else [ratio]
    rows = []
    for row in coefficients:
        cells = [row.model] * has_models + [row.term, _small(row.estimate)]
        cells += [_small(row.standard_error)] * has_errors
        margin = None if row.standard_error is None else Z_95 * row.standard_error
        interval = None if margin is None else (_exp(row.estimate - margin), _exp(row.estimate + margin))
        value = None if row.term.casefold() == "intercept" else _exp(row.estimate)
        # Or the ratio for a small unit would read 1.000, and so would its interval.
        digits = max(_digits(max(abs(row.estimate), margin or 0)) - 1, 3)
        ratio_cell = estimate(value, None if value is None else interval, digits)
        rows.append([*cells, ratio_cell if has_errors else number(value, digits)])
    caption = "Each ratio is for one unit more of its term, with the other terms held equal."
    if any("×" in row.term for row in coefficients) and is_survival:
        caption += " A product is of two predictors, each less its mean in the component."
    return Table("coefficients", "Coefficients", header, rows, caption)


def _exp(value: float) -> float | None:
    return math.exp(value) if value < 700 else None
