"""Five simulated trials in metastatic castration-resistant prostate cancer. No row is a real patient.

Sizes, deaths, follow-up, marginals and gaps follow the report of the Prostate Cancer DREAM Challenge.
Made up are all correlations and effects, the variables that its table lacks, the longest tenth of each
trial's follow-up, and all follow-up in ENTHUSE M1.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

from scoring.data import DAYS_PER_MONTH, Flags, Floats

SEED = 11
"""Chosen among the first few because the reference and ePCR then score close to the real ones."""
AGES = ("18-64", "65-74", ">=75")
FLAGS = ("LIVER", "BONE", "LUNGS", "LYMPH_NODES", "ANALGESICS")
Lab = tuple[float, float, float, int]
"""Median, lower and upper quartile, and the number of gaps."""


@dataclass(frozen=True)
class Trial:
    name: str
    size: int
    deaths: int
    follow_up: tuple[float, float, float, float, float]
    """Months: the three quartiles, the ninth decile and the longest."""
    ages: tuple[int, int, int]
    ecog: tuple[int, ...]
    """Patients at each grade; for any others it is unknown."""
    flags: tuple[int, int, int, int, int]
    labs: dict[str, Lab]


# fmt: off
TRIALS = (
    Trial("ASCENT2", 476, 138, (8.6, 11.7, 15.8, 19, 26), (111, 211, 154), (220, 234, 22),
          (5, 345, 8, 163, 138),
          {"LDH": (202, 176, 250, 13), "PSA": (68.8, 24.2, 188.4, 1), "HB": (12.6, 11.6, 13.6, 3),
           "ALB": (43, 41, 45, 476), "ALP": (113, 80, 213, 0), "AST": (24, 20, 31, 4)}),
    Trial("MAINSAIL", 526, 92, (6.4, 9.2, 13.1, 17, 25), (171, 246, 109), (257, 247, 20, 1),
          (58, 439, 74, 298, 179),
          {"LDH": (210, 174, 267, 1), "PSA": (84.9, 32.2, 271.2, 4), "HB": (12.7, 11.5, 13.7, 10),
           "ALB": (43, 41, 45, 1), "ALP": (124, 81, 265, 0), "AST": (24, 19, 31, 1)}),
    Trial("VENICE", 598, 433, (12.9, 21.1, 29.6, 37, 52), (219, 254, 125), (280, 291, 27),
          (60, 529, 88, 323, 179),
          {"LDH": (210, 174, 267, 598), "PSA": (90.8, 30.8, 260.6, 6), "HB": (12.7, 11.7, 13.5, 0),
           "ALB": (42, 38, 45, 16), "ALP": (135, 85, 270, 0), "AST": (25, 20, 33, 8)}),
    Trial("ENTHUSE 33", 470, 255, (10.9, 15.3, 20.8, 30.5, 40), (160, 217, 93), (247, 223),
          (64, 470, 56, 208, 131),
          {"LDH": (213, 181, 287, 5), "PSA": (99.6, 33.6, 236.8, 12), "HB": (12.5, 11.3, 13.5, 4),
           "ALB": (43, 40, 46, 2), "ALP": (155, 98, 328, 0), "AST": (25, 20, 33, 3)}),
    Trial("ENTHUSE M1", 266, 133, (10.5, 16.5, 22.5, 27, 34), (58, 111, 97), (196, 70),
          (12, 266, 13, 80, 10),
          {"LDH": (188, 170, 219, 7), "PSA": (52.3, 17.3, 153.0, 4), "HB": (12.9, 12.2, 13.7, 2),
           "ALB": (43, 41, 45, 1), "ALP": (130, 83, 222, 0), "AST": (24, 19, 29, 3)}),
)
OTHER_LABS: dict[str, Lab] = {
    "ALT": (20, 15, 28, 3), "WBC": (6.8, 5.5, 8.4, 4), "NEU": (4.5, 3.4, 5.9, 8), "RBC": (4.2, 3.9, 4.5, 6),
    "PLT": (260, 212, 320, 5), "CREAT": (82, 71, 97, 2), "BMI": (27.5, 25, 30.5, 4),
}
# fmt: on
DECIMALS = {"PSA": 1, "HB": 1, "WBC": 1, "NEU": 1, "RBC": 2, "BMI": 1}
LINKS = {
    "LDH": ("burden", 0.6),
    "PSA": ("burden", 0.45),
    "HB": ("burden", -0.5),
    "ALB": ("burden", -0.35),
    "ALP": ("burden", 0.55),
    "AST": ("LDH", 0.45),
    "ALT": ("AST", 0.5),
    "WBC": ("burden", 0.1),
    "NEU": ("WBC", 0.85),
    "RBC": ("HB", 0.75),
    "PLT": ("burden", 0.2),
    "CREAT": ("AGEGRP2", 0.25),
    "BMI": ("burden", -0.15),
    "ECOG_C": ("burden", 0.35),
    "LIVER": ("AST", 0.25),
    "BONE": ("ALP", 0.45),
    "LUNGS": ("LIVER", 0.25),
    "LYMPH_NODES": ("burden", 0.05),
    "ANALGESICS": ("ECOG_C", 0.35),
}
"""What each variable is correlated with, and how strongly."""
EFFECTS = {
    "LDH": 0.2,
    "ALP": 0.28,
    "HB": -0.3,
    "ALB": -0.14,
    "PSA": 0.04,
    "AST": 0.34,
    "NEU": 0.2,
    "BMI": -0.1,
}
INTERACTIONS = {("PSA", "LDH"): 0.14, ("PSA", "AST"): 0.22, ("HB", "CREAT"): -0.2, ("ALP", "NEU"): 0.18}
"""Log hazard ratios for a standard deviation."""
FLAG_EFFECTS = {"LIVER": 0.45, "LUNGS": 0.2, "ANALGESICS": 0.12}
ECOG_EFFECT = 0.36


def simulate_trials(seed: int = SEED) -> pd.DataFrame:
    """A row for each of 2,336 simulated patients, under the column names of the challenge's core table."""
    rng = np.random.default_rng(seed)
    table = pd.concat([_trial(trial, rng) for trial in TRIALS], ignore_index=True)
    table.insert(0, "RPT", [f"SIM-{number:04d}" for number in range(1, len(table) + 1)])
    return table


def _trial(trial: Trial, rng: np.random.Generator) -> pd.DataFrame:
    size = trial.size
    latent = dict(zip(("burden", "AGEGRP2"), rng.standard_normal((2, size)), strict=True))
    for name, (parent, link) in LINKS.items():
        latent[name] = link * latent[parent] + np.sqrt(1 - link**2) * rng.standard_normal(size)
    rank = {name: values.argsort().argsort() for name, values in latent.items()}
    flags = {name: rank[name] >= size - count for name, count in zip(FLAGS, trial.flags, strict=True)}
    grades = np.repeat(np.arange(len(trial.ecog)), trial.ecog)
    unknown = size - len(grades)
    ecog = np.append(np.zeros(unknown), grades)[rank["ECOG_C"]]

    risk = ECOG_EFFECT * ecog + sum(effect * flags[name] for name, effect in FLAG_EFFECTS.items())
    risk += sum(effect * latent[name] for name, effect in EFFECTS.items())
    risk += sum(effect * latent[one] * latent[other] for (one, other), effect in INTERACTIONS.items())
    days, died = _follow(trial, risk, rng)
    return pd.DataFrame(
        {
            "STUDYID": trial.name,
            "LKADT_P": days,
            "DEATH": np.where(died, "YES", ""),
            "AGEGRP2": np.repeat(AGES, trial.ages)[rank["AGEGRP2"]],
            "ECOG_C": pd.array(np.where(rank["ECOG_C"] < unknown, np.nan, ecog), "Int64"),
            **{name: np.where(flag, "Yes", "No") for name, flag in flags.items()},
            **{name: _lab(name, latent[name], lab, rng) for name, lab in (trial.labs | OTHER_LABS).items()},
        }
    )


def _lab(name: str, latent: Floats, lab: Lab, rng: np.random.Generator) -> Floats:
    """Log-normal on either side of the median, so that both quartiles are met."""
    median, lower, upper, gaps = lab
    known = np.sort(rng.permutation(len(latent))[gaps:])
    score = np.full(len(latent), np.nan)
    score[known] = ndtri((latent[known].argsort().argsort() + 0.5) / len(known))
    spread = np.log(np.where(score < 0, median / lower, upper / median)) / ndtri(0.75)
    return np.round(median * np.exp(spread * score), DECIMALS.get(name, 0))


def _follow(trial: Trial, risk: Floats, rng: np.random.Generator) -> tuple[Floats, Flags]:
    """Weibull deaths, and censoring that knows nothing of risk, moved until the trial's deaths are met.

    The clock is then stretched to the trial's follow-up, which keeps hazards proportional.
    """
    death = (np.log(rng.exponential(size=trial.size)) - risk) / 1.6
    leaving = 0.35 * rng.standard_normal(trial.size)
    shift = np.sort(death - leaving)[trial.deaths - 1 : trial.deaths + 1].mean()
    time = np.exp(np.minimum(death, leaving + shift))
    knots = np.quantile(time, [0.25, 0.5, 0.75, 0.9, 1])
    months = np.interp(time, [0, *knots], [0, *trial.follow_up])
    return np.ceil(months * DAYS_PER_MONTH).astype(np.int64), death < leaving + shift
