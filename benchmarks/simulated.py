"""Simulated validation sets and models for the resampling benchmarks."""

import numpy as np

from scoring.data import Floats, Outcomes


def survival_set(patients: int, random: np.random.Generator) -> tuple[Outcomes, Floats]:
    """Outcomes and the true log hazard. Median survival is near 20 months and about half are censored."""
    risk = random.normal(0, 0.8, patients)
    death = 760 * random.weibull(1.4, patients) * np.exp(-risk / 1.4)
    censoring = random.uniform(60, 1400, patients)
    ids = np.arange(patients).astype(str).astype(object)
    return Outcomes(ids, death <= censoring, np.minimum(death, censoring)), risk


def binary_set(patients: int, random: np.random.Generator) -> tuple[Outcomes, Floats]:
    """Outcomes and their true log odds. About three in ten have the outcome."""
    risk = random.normal(-1, 1, patients)
    return Outcomes(
        np.arange(patients).astype(str).astype(object), random.logistic(size=patients) < risk
    ), risk


def noisy_models(risk: Floats, models: int, random: np.random.Generator) -> Floats:
    """Models × patients: probabilities that follow the risk, from closely to loosely."""
    noise = np.linspace(0.3, 2, models)[:, None] * random.normal(size=(models, len(risk)))
    return 1 / (1 + np.exp(-risk - noise))
