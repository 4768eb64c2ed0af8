"""A simulated challenge of any size and outcome type, as the inputs of a report."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.special import expit, softmax

from reporting.inputs import CohortData, Entry, File, ReportInputs, ValidationSet
from scoring.inputs.writing import csv_bytes
from scoring.settings import OutcomeKind, Settings

CLASSES = ("none", "low", "high")
VARIABLES = ("ALP", "HB", "LDH", "PSA", "ECOG", "ALB", "AST", "BMI", "WBC", "CREAT")


def table(name: str, columns: Mapping[str, Any]) -> File:
    values = (np.asarray(column).tolist() for column in columns.values())
    return File(name=name, data=csv_bytes(list(columns), zip(*values, strict=True)))


def patient_ids(patients: int) -> list[str]:
    return [f"PT{row:06}X" for row in range(patients)]


def simulated_set(
    kind: OutcomeKind, models: int, patients: int, *, cohorts: int = 0, years: int = 0, **settings: Any
) -> ValidationSet:
    """Teams of falling skill; with two models or more, the last is the reference."""
    random = np.random.default_rng(patients)
    ids, (risk, shared) = patient_ids(patients), random.normal(size=(2, patients))

    def class_probabilities(score: Any) -> Any:
        return softmax(np.column_stack([0 * score, 0.4 * score - 0.7, 1.2 * score - 1.2]), axis=1)

    outcomes: dict[str, Any] = {"id": ids}
    if kind == "survival":
        death, leaving = (
            780 * random.weibull(1.5, patients) * np.exp(-0.7 * risk),
            random.uniform(200, 1400, patients),
        )
        outcomes |= {"time": np.ceil(np.minimum(death, leaving)), "event": (death <= leaving).astype(int)}
    else:
        drawn = (class_probabilities(risk).cumsum(axis=1) < random.random((patients, 1))).sum(axis=1)
        outcomes["outcome"] = np.array(CLASSES)[drawn] if kind == "categories" else (drawn == 2).astype(int)
    if cohorts:
        outcomes["cohort"] = [f"Hospital {row % cohorts + 1}" for row in range(patients)]
    if years:
        outcomes["year"] = 2010 + random.integers(years, size=patients)

    entries = []
    for at in range(models):
        is_reference = 0 < at == models - 1
        noise = 0.9 if is_reference else 0.3 + 1.3 * at / models
        score = (risk + 0.4 * shared + noise * random.normal(size=patients)) / (1.16 + noise**2)
        columns = {"score": score if kind == "survival" else expit(1.1 * score - 1.6)}
        if kind == "categories":
            columns = dict(zip(CLASSES, class_probabilities(score).T, strict=True))
        elif kind == "survival" and at % 5 == 0:
            for month in (18, 24):
                columns[f"survival{month}"] = np.exp(-((month * 30.5 / 780 * np.exp(0.7 * score)) ** 1.5))
        name = "Reference" if is_reference else f"Team {at + 1}"
        named = [name for place, name in enumerate(VARIABLES) if random.random() > place / 11]
        entries.append(
            Entry(
                name=name,
                file=table(
                    f"{name}.csv", {"id": ids} | {key: value.round(6) for key, value in columns.items()}
                ),
                kind="reference" if is_reference else "team",
                simulated=True,
                variables=VARIABLES[:6] if is_reference else tuple(named),
                leaderboard_score=0.88 - 0.1 * noise + 0.02 * random.normal(),
            )
        )
    chosen = Settings(type=kind, **settings)
    return ValidationSet(settings=chosen, outcomes=table("outcomes.csv", outcomes), entries=tuple(entries))


def simulated_cohorts(patients: int) -> CohortData:
    """Two training trials with their own survival outcomes, and the validation set without."""
    random = np.random.default_rng(1)
    files = []
    for shift, name in enumerate(("Trial A", "Trial B", "Validation")):
        ids = (
            patient_ids(patients)
            if name == "Validation"
            else [f"PT{shift}{row:05}T" for row in range(patients)]
        )
        burden = random.normal(0.3 * shift, 1, patients)
        columns = {
            "id": ids,
            "age": random.normal(69, 8, patients).round(),
            "psa": np.where(
                random.random(patients) < 0.02, np.nan, random.lognormal(4 + burden / 2).round(1)
            ),
            "hb": random.normal(12.6 - burden / 2).round(1),
            "ecog": random.choice(3, patients, p=(0.5, 0.48, 0.02)),
            **{
                site: np.where(random.random(patients) < expit(burden + base), "yes", "no")
                for site, base in (("liver", -2.5), ("bone", 1), ("lung", -2))
            },
        }
        if name != "Validation":
            columns |= {
                "time": np.ceil(random.exponential(400, patients)),
                "event": random.integers(2, size=patients),
            }
        files.append(table(f"{name}.csv", columns))
    return CohortData(files=tuple(files), labels={"age": "Age (years)", "psa": "PSA (ng/mL)"})


def simulated_inputs(kind: OutcomeKind, models: int, patients: int, **options: Any) -> ReportInputs:
    validation = simulated_set(kind, models, patients, **options)
    cohorts = simulated_cohorts(patients) if kind == "survival" else None
    return ReportInputs(title="A simulated challenge", validation=validation, cohorts=cohorts, simulated=True)
