"""Whether a model fares differently elsewhere because the patients differ, or because the effects do."""

import numpy as np
from scipy.special import expit

from baselines.logistic.equation import Equation, Sample, design
from baselines.regression import regress
from baselines.standardised import Standardised
from scoring.binary.delong import delong
from scoring.data import Floats
from scoring.undefined import Result


def case_mix(equation: Equation, development: Sample, validation: Sample) -> Result:
    log_odds, own = equation.log_odds(validation.values), equation.log_odds(development.values)
    return {
        "mean": float(log_odds.mean()),
        "sd": float(log_odds.std(ddof=1)),
        "development_mean": float(own.mean()),
        "development_sd": float(own.std(ddof=1)),
        "auc": delong(validation.y == 1, log_odds).auc,
        "corrected_auc": expected_auc(expit(log_odds)),
        "membership_auc": None
        if validation is development
        else _membership(equation, development, validation),
    }


def expected_auc(risks: Floats) -> float:
    """The AUC if these risks were right: each patient is a case in part, and a control for the rest."""
    distinct, counts = np.unique(risks, return_counts=True)
    cases, controls = counts * distinct, counts * (1 - distinct)
    with_oneself = float(risks @ (1 - risks))
    concordant = cases @ (np.cumsum(controls) - controls / 2) - with_oneself / 2
    pairs = cases.sum() * controls.sum() - with_oneself
    return float(concordant / pairs) if pairs > 0 else 0.5


def _membership(equation: Equation, *cohorts: Sample) -> float:
    """The AUC of a logistic model that tells the cohorts apart by the predictors and the outcome."""
    columns = np.hstack([np.vstack([design(rows.values, equation.bases), rows.y]) for rows in cohorts])
    member = np.repeat([0, 1], [len(rows.y) for rows in cohorts])
    # Cohorts that can be told apart perfectly are a finding here, not a fault.
    fit = regress(Standardised(columns), [""] * len(columns), member, lambda notice: None)
    return delong(member == 1, fit.coefficients[0, 1:] @ columns).auc
