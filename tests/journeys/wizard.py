"""Drives the guided set-up in a browser, as an organiser would."""

from datetime import UTC, datetime, timedelta

import numpy as np
from playwright.sync_api import expect

from tests import bundles, simulated

TYPES = {"survival": "Time to an event", "binary": "Yes or no", "categories": "One of several classes"}
SIZES = {"alpha": 400, "beta": 470}


def trial_table(kind):
    """Two simulated trials. The column `follow_on` gives the outcome away, so the check objects to it."""
    parts = [{**features, "trial": [name] * size, **outcome} for name, size in SIZES.items()
             for features, outcome in [bundles.patients(kind, name, size)]]  # fmt: skip
    table = {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}
    telling = (
        table["time"] if kind == "survival" else 1000 * np.isin(table["outcome"].astype(str), ["1", "high"])
    )
    return table | {
        "follow_on": np.round(telling * np.random.default_rng(0).uniform(0.9, 1.1, len(telling)) + 1, 1)
    }


def predictions_for(kind, template, skill=0.8, seed=0):
    """A prediction file for the ids in a downloaded template or features file."""
    ids, risk, _, _ = simulated.cohort("beta", SIZES["beta"])
    wanted = [line.split(",")[0] for line in template.decode().splitlines()[1:]]
    noise = np.random.default_rng(seed).normal(size=len(ids))
    marker = dict(zip(ids, skill * risk + np.sqrt(1 - skill**2) * noise, strict=True))
    return bundles.predictions(kind, wanted, np.array([marker[id_] for id_ in wanted]))


def set_up_challenge(page, url, kind, folder, slug="trial", visit=lambda step: None):
    """Open a challenge of this outcome type. `page` is logged in as an organiser, and the site is at `url`.

    It has the phases `leaderboard` and `final`, both open, on sets of those names; terms; and the downloads
    training.csv, SET-features.csv and SET-template.csv (see `predictions_for`). It has no reference model.
    `visit(step)` is called on each step once it is filled in.
    """

    def go_on(step):
        visit(step)
        with page.expect_navigation():
            page.get_by_role("button", name="Continue").press("Enter")

    table, dictionary = folder / f"{slug}.csv", folder / "dictionary.md"
    table.write_bytes(bundles.csv(trial_table(kind)))
    dictionary.write_text("Simulated data. Age is in years, and PSA in ng/ml.\n")

    page.goto(f"{url}/organise/new/")
    page.get_by_label("Table of patients").set_input_files(table)
    go_on("data")

    expect(page.get_by_label(TYPES[kind])).to_be_checked()
    expect(page.get_by_label("Cohort", exact=True)).to_have_value("trial")
    go_on("columns")
    go_on("outcome")

    page.get_by_label("beta (").check()
    page.get_by_label("Seed").fill("2027")
    go_on("split")

    page.get_by_label("Add other files").set_input_files(dictionary)
    go_on("files")
    page.get_by_label("Description").fill("What each column means.")
    go_on("files-added")

    deadline = datetime.now(UTC) + timedelta(days=30)
    page.get_by_label("Final deadline").fill(f"{deadline:%Y-%m-%d}T17:00")
    go_on("phases")

    page.get_by_label("Title", exact=True).fill(f"Simulated {slug}")
    page.get_by_label("Short name").fill(slug)
    page.get_by_label("The data are simulated").check()
    go_on("about")

    expect(page.get_by_role("heading", name="The sets")).to_be_visible(timeout=120_000)
    page.get_by_role("group", name='Column "follow_on"').get_by_label("Withhold this column").check()
    visit("check")
    with page.expect_navigation():
        page.get_by_role("button", name="Open the challenge").press("Enter")
    expect(page.get_by_role("heading", name="The challenge is open")).to_be_visible(timeout=60_000)
    expect(page.get_by_role("heading", name="The sets")).to_be_visible(timeout=60_000)
    visit("open")
