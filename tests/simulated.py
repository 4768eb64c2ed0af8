"""Simulated survival cohorts and predictions for them, as files."""

import numpy as np

SIZES = {"open": 157, "final": 313}


def cohort(name, size=None):
    """Ids, true risks, times and events of simulated patients, the same for the same name."""
    size = size or SIZES[name]
    rng = np.random.default_rng(list(name.encode()))
    risk = rng.normal(size=size)
    death, censoring = rng.exponential(650 * np.exp(-risk)), rng.uniform(300, 1600, size)
    ids = [f"{name.upper()}-{i:05d}" for i in range(size)]
    return ids, risk, np.ceil(np.minimum(death, censoring)).astype(int), (death <= censoring).astype(int)


def table(header, *columns):
    return "\n".join([header, *(",".join(map(str, row)) for row in zip(*columns, strict=True)), ""]).encode()


def outcomes_file(name, size=None):
    ids, _, time, event = cohort(name, size)
    return table("id,time,event", ids, time, event)


def predictions_file(name="open", skill=0.8, seed=0, size=None):
    """Scores whose correlation with the true risk is `skill`."""
    ids, risk, _, _ = cohort(name, size)
    noise = np.random.default_rng(seed).normal(size=len(ids))
    return table("id,score", ids, np.round(skill * risk + np.sqrt(1 - skill**2) * noise, 6))
