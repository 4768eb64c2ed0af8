"""The DREAM replay's files. `python -m riskboard.demo.dream_data` remakes ePCR's saved fit."""

from functools import cache
from pathlib import Path

from riskboard.demo.tables import as_table, shipped
from riskboard.demo.trials import SEED, simulate_trials
from scoring.inputs.table import read_table
from scoring.preparation.release import Release, prepare, prepare_separate
from scoring.preparation.splitting import Split
from scoring.settings import Columns, Settings

COLUMNS = Columns(id="RPT", time="LKADT_P", event="DEATH")
FURTHER = "further"
EPCR_MODEL, EPCR_FIT = "models/dream-epcr.toml", "models/dream-epcr.json"


@cache
def release(seed: int = SEED) -> Release:
    """Three trials to train on, ENTHUSE 33 split 157 to 313, and ENTHUSE M1 as the set `further`."""
    patients = simulate_trials(seed)
    is_later = patients["STUDYID"] == "ENTHUSE M1"
    split = Split(by="cohort", hidden_cohorts=("ENTHUSE 33",))
    by_trial = COLUMNS.model_copy(update={"cohort": "STUDYID"})
    made = prepare(as_table(patients[~is_later], "trials.csv"), by_trial, Settings(), split)
    later = prepare_separate({FURTHER: as_table(patients[is_later], "trials.csv")}, by_trial, Settings())
    made.downloads |= later.downloads
    made.outcome_files |= later.outcome_files
    made.outcomes |= later.outcomes
    # Each hidden set is one trial, so there is nothing to score by cohort.
    made.columns = COLUMNS
    return made


def remake_fit() -> None:
    from baselines.fitted import fit_model
    from baselines.model_file import read_model_file
    from riskboard.terminal import progress_bar

    training = read_table(release().downloads["training.csv"], "training.csv")
    with progress_bar() as progress:
        fitted = fit_model(read_model_file(shipped(EPCR_MODEL), EPCR_MODEL), training, progress)
    (Path(__file__).parent / EPCR_FIT).write_text(fitted.to_json() + "\n")


if __name__ == "__main__":
    remake_fit()
