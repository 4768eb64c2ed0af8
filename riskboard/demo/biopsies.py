"""Simulated prostate biopsies in five cohorts. No row is a real patient.

Sizes, years and marginals follow Table 1 of the Prostate Biopsy Collaborative Group's study of annual
recalibration. Volumes (which that table lacks), correlations, effects and drift are made up. So that a
later biopsy tells nothing about an earlier one's result, who has a repeat does not depend on that result.
"""

import sys
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri, softmax

from scoring.data import Flags, Floats, Ints

NOTICE = "Simulated data: no row is a real patient, and no result describes a real hospital."
ID_PREFIX = "SIM-"
CLASSES = ("none", "low", "high")
MAX_PSA = 49.9


@dataclass(frozen=True)
class Cohort:
    name: str
    patients: int
    biopsies: int
    years: tuple[int, int]
    age: tuple[float, int, int]
    """Median, least, greatest."""
    psa: tuple[float, float, int]
    """Median, least, and the number of biopsies below 3 ng/mL."""
    dre: tuple[int, int]
    """Biopsies with and without the factor; for the rest it is unknown."""
    family: tuple[int, int]
    african: tuple[int, int]
    prior_biopsy: int
    cancers: tuple[int, int]
    """Low and high grade; the few of unknown grade count as low."""
    volume: tuple[float, float]
    """Median in cm³, and the share of biopsies at which it was measured."""
    strengths: tuple[float, float]
    """How strongly PSA and volume act here: referral weakens them."""


# fmt: off
COHORTS = (
    Cohort("SABOR", 722, 900, (2001, 2010), (63.9, 36, 89), (3.3, 0.1, 385),
           (234, 603), (295, 246), (104, 796), 306, (195, 92), (38, 0.85), (0.9, 1.1)),
    Cohort("Cleveland Clinic", 2603, 3257, (2000, 2008), (64.0, 50, 75), (5.7, 0.2, 337),
           (200, 3057), (371, 1679), (412, 2799), 1089, (668, 597), (42, 0.7), (0.6, 0.8)),
    Cohort("ProtecT", 7260, 7260, (2001, 2008), (62.6, 50, 72), (4.3, 3.0, 0),
           (0, 0), (453, 5692), (31, 6878), 0, (1695, 812), (40, 0.0), (2.2, 0.8)),
    Cohort("Tyrol", 3628, 4788, (1995, 2007), (62.0, 50, 75), (4.0, 0.2, 1519),
           (363, 4425), (0, 0), (0, 0), 1434, (899, 421), (35, 0.92), (1.3, 1.3)),
    Cohort("Durham VA", 1674, 2195, (1994, 2009), (63.9, 50, 75), (5.0, 0.1, 288),
           (251, 876), (0, 0), (969, 1114), 550, (539, 434), (41, 0.6), (1.0, 1.2)),
)
# fmt: on


def simulate_biopsies(seed: int = 0) -> pd.DataFrame:
    """A row for each of 18,400 simulated biopsies, in order of id. Ids are drawn at random."""
    rng = np.random.default_rng(seed)
    table = pd.concat([_cohort(cohort, rng) for cohort in COHORTS], ignore_index=True)
    man = table.groupby(["cohort", "patient"]).ngroup().to_numpy()
    table["patient"] = [f"{ID_PREFIX}P{number:05d}" for number in rng.permutation(man.max() + 1)[man] + 1]
    table.insert(0, "id", [f"{ID_PREFIX}B{number:05d}" for number in rng.permutation(len(table)) + 1])
    return table.sort_values("id", ignore_index=True)


def _cohort(cohort: Cohort, rng: np.random.Generator) -> pd.DataFrame:
    men, rows = cohort.patients, cohort.biopsies
    first, last = cohort.years
    man = np.concatenate([np.arange(men), rng.choice(men, rows - men, replace=False)])
    repeat = np.arange(rows) >= men
    # Recruitment is thin in the first and last year.
    pace = np.r_[0.25, rng.uniform(0.8, 1.2, last - first - 1), 0.25]
    start = rng.choice(np.arange(first, last + 1), men, p=pace / pace.sum())[man]
    year = np.minimum(start + repeat * rng.integers(0, 3, rows), last)

    seniority, gland, marker = rng.standard_normal((3, men))[:, man]
    median, youngest, oldest = cohort.age
    age = np.clip(_ages(seniority, median, youngest, oldest) + year - start, youngest, oldest)
    size = 0.3 * seniority + 0.93 * gland + 0.2 * rng.standard_normal(rows)
    volume = np.round(cohort.volume[0] * np.exp(0.4 * size), 1)
    level = 0.2 * seniority + 0.3 * gland + 0.86 * marker + 0.36 * rng.standard_normal(rows)
    psa = _psa(level, *cohort.psa)

    factors = {
        "dre": _factor(0.25 * level + rng.standard_normal(rows), cohort.dre, 0.12),
        "family": _factor(rng.standard_normal(men)[man], cohort.family, 0.15),
        "african": _factor(rng.standard_normal(men)[man], cohort.african, 0.005),
        "prior_biopsy": _highest(repeat + rng.random(men)[man], cohort.prior_biopsy),
    }
    log_psa = cohort.strengths[0] * np.log2(psa + 0.5)
    log_volume = cohort.strengths[1] * np.log2(volume)
    dre, family, african, prior = factors.values()
    low = 0.35 * log_psa - 0.5 * log_volume + 0.02 * age + 0.27 * family + 0.12 * african - 0.45 * prior
    high = 0.95 * log_psa - 0.95 * log_volume + 0.055 * age + 0.25 * family + 0.6 * african - 0.5 * prior
    # Grading drifts upwards, with swings from year to year.
    high += 0.7 * dre + 0.07 * (year - first) + rng.normal(0, 0.15, last - first + 1)[year - first]
    outcome = _outcomes(np.column_stack([np.zeros(rows), low, high]), cohort.cancers, rng)

    columns = {"patient": man, "cohort": cohort.name, "year": year, "psa": psa, "age": age.astype(np.int64)}
    table = pd.DataFrame(columns | {name: pd.array(flags, "Int64") for name, flags in factors.items()})
    table["dre"] = table["dre"].where(_highest(rng.random(rows), sum(cohort.dre)))
    for name in ("family", "african"):
        table[name] = table[name].where(_highest(rng.random(men)[man], sum(getattr(cohort, name))))
    table["volume"] = np.where(rng.random(rows) < cohort.volume[1], volume, np.nan)
    table["outcome"] = np.array(CLASSES)[outcome]
    return table


def _ages(seniority: Floats, median: float, youngest: int, oldest: int) -> Floats:
    """Whole years, from a normal curve cut at the cohort's limits on either side of its median."""
    spread = 8.0
    shares = ndtr((np.array([youngest - 0.5, median, oldest + 0.5]) - median) / spread)
    return np.round(median + spread * ndtri(np.interp(ndtr(seniority), [0, 0.5, 1], shares)))


def _psa(level: Floats, median: float, least: float, below_three: int) -> Floats:
    """Log-normal, or a log-normal excess over the threshold where only men above 3 ng/mL had a biopsy."""
    level = (level - np.median(level)) / level.std()
    if below_three:
        lower = np.log(2.95 / median) / ndtri(below_three / len(level))
        psa = median * np.exp(level * np.where(level < 0, lower, 0.65))
    else:
        psa = least + (median - least) * np.exp(level)
    return np.round(np.clip(psa, least, MAX_PSA), 1)


def _highest(values: Floats, count: int) -> Flags:
    """Flags the `count` highest values, and any that tie with them."""
    return values >= np.sort(values)[-count] if count else np.zeros(len(values), dtype=bool)


def _factor(liability: Floats, counts: tuple[int, int], share_if_uncollected: float) -> Flags:
    share = counts[0] / sum(counts) if sum(counts) else share_if_uncollected
    return _highest(liability, round(share * len(liability)))


def _outcomes(linear: Floats, cancers: tuple[int, int], rng: np.random.Generator) -> Ints:
    """Draw classes, after moving the intercepts until the expected counts are the cohort's."""
    wanted = np.array([len(linear) - sum(cancers), *cancers])
    for _ in range(50):
        linear = linear + np.log(wanted / softmax(linear, axis=1).sum(axis=0))
    return (linear + rng.gumbel(size=linear.shape)).argmax(axis=1)


if __name__ == "__main__":
    simulate_biopsies().to_csv(sys.stdout, index=False, lineterminator="\n")
