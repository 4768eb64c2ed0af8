"""The simulated trials against the published table, and the files made from them."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from baselines.fitted import Fitted, fit_model
from baselines.model_file import read_model_file
from challenge.bundle.reading import read_bundle
from riskboard.bundles.importing import import_bundle
from riskboard.demo import dream_data
from riskboard.demo.tables import shipped
from riskboard.demo.trials import FLAGS, simulate_trials
from scoring.inputs.predictions import read_predictions
from scoring.inputs.table import read_table
from scoring.scorer import Scorer
from submissions.models import Submission
from tests import site

PATIENTS = simulate_trials()
TRIALS = [rows for _, rows in PATIENTS.groupby("STUDYID", sort=False)]
COUNTS = {
    ("DEATH", "YES"): [138, 92, 433, 255, 133],
    ("AGEGRP2", "18-64"): [111, 171, 219, 160, 58],
    ("AGEGRP2", "65-74"): [211, 246, 254, 217, 111],
    ("AGEGRP2", ">=75"): [154, 109, 125, 93, 97],
    ("ECOG_C", 0): [220, 257, 280, 247, 196],
    ("ECOG_C", 1): [234, 247, 291, 223, 70],
    ("ECOG_C", 2): [22, 20, 27, 0, 0],
    ("ECOG_C", 3): [0, 1, 0, 0, 0],
    ("LIVER", "Yes"): [5, 58, 60, 64, 12],
    ("BONE", "Yes"): [345, 439, 529, 470, 266],
    ("LUNGS", "Yes"): [8, 74, 88, 56, 13],
    ("LYMPH_NODES", "Yes"): [163, 298, 323, 208, 80],
    ("ANALGESICS", "Yes"): [138, 179, 179, 131, 10],
}
GAPS = {
    "ECOG_C": [0, 1, 0, 0, 0],
    "LDH": [13, 1, 598, 5, 7],  # the table has 596 for VENICE, with "100%" and no median
    "PSA": [1, 4, 6, 12, 4],
    "HB": [3, 10, 0, 4, 2],
    "ALB": [476, 1, 16, 2, 1],
    "ALP": [0, 0, 0, 0, 0],
    "AST": [4, 1, 8, 3, 3],
}
# fmt: off
QUARTILES = {
    "LDH": [(176, 202, 250), (174, 210, 267), None, (181, 213, 287), (170, 188, 219)],
    "PSA": [(24.2, 68.8, 188.4), (32.2, 84.9, 271.2), (30.8, 90.8, 260.6), (33.6, 99.6, 236.8),
            (17.3, 52.3, 153)],
    "HB": [(11.6, 12.6, 13.6), (11.5, 12.7, 13.7), (11.7, 12.7, 13.5), (11.3, 12.5, 13.5),
           (12.2, 12.9, 13.7)],
    "ALB": [None, (41, 43, 45), (38, 42, 45), (40, 43, 46), (41, 43, 45)],
    "ALP": [(80, 113, 213), (81, 124, 265), (85, 135, 270), (98, 155, 328), (83, 130, 222)],
    "AST": [(20, 24, 31), (19, 24, 31), (20, 25, 33), (20, 25, 33), (19, 24, 29)],
}
# fmt: on


@pytest.mark.parametrize(("column", "level"), COUNTS)
def test_counts(column, level):
    assert [(rows[column] == level).sum() for rows in TRIALS] == COUNTS[column, level]


@pytest.mark.parametrize("column", GAPS)
def test_gaps(column):
    assert [rows[column].isna().sum() for rows in TRIALS] == GAPS[column]


@pytest.mark.parametrize("column", QUARTILES)
def test_quartiles(column):
    for rows, published in zip(TRIALS, QUARTILES[column], strict=True):
        if published:
            assert list(rows[column].quantile([0.25, 0.5, 0.75])) == pytest.approx(published, rel=0.03)


def test_sizes_and_follow_up():
    assert list(map(len, TRIALS)) == [476, 526, 598, 470, 266]
    months = [np.quantile(rows["LKADT_P"] / 30.5, [0.25, 0.5, 0.75]) for rows in TRIALS[:4]]
    published = [(8.6, 11.7, 15.8), (6.4, 9.2, 13.1), (12.9, 21.1, 29.6), (10.9, 15.3, 20.8)]
    np.testing.assert_allclose(months, published, atol=0.1)
    sizes = {name: len(rows) for name, rows in dream_data.release().outcomes.items()}
    assert sizes == {"training": 1600, "leaderboard": 157, "final": 313, "further": 266}


def final_score(fitted):
    release = dream_data.release()
    outcomes = release.outcomes["final"]
    file = fitted.predictions_csv(read_table(release.downloads["final-features.csv"], "features.csv"))
    predictions = read_predictions(file, "model.csv", outcomes, release.settings)
    return Scorer(outcomes, release.settings).scores([predictions])[0]


def test_the_saved_epcr_is_what_the_command_makes_and_finds_what_was_planted():
    saved = Fitted.from_json(shipped(dream_data.EPCR_FIT))
    training = read_table(dream_data.release().downloads["training.csv"], "training.csv")
    fresh = fit_model(read_model_file(shipped(dream_data.EPCR_MODEL), "epcr"), training)
    reference = final_score(fit_model(read_model_file(shipped("models/halabi-2014.toml"), "halabi"), None))
    assert final_score(saved) == pytest.approx(final_score(fresh), abs=0.002)
    assert reference == pytest.approx(0.743, abs=0.01)
    assert final_score(saved) > reference + 0.03
    terms = [each.term for each in saved.estimator.coefficients() if each.estimate > 0]
    assert any("AST" in term and "×" not in term for term in terms)
    assert any("AST" in term and "PSA" in term for term in terms)


def test_the_example_bundle_runs_on_a_core_table(db, sent_tasks, tmp_path):
    core = PATIENTS[PATIENTS["STUDYID"] != "ENTHUSE M1"].assign(ENTRT_PC=PATIENTS["LKADT_P"] // 2)
    core = core.replace({name: {"Yes": "Y", "No": ""} for name in FLAGS})
    core.to_csv(tmp_path / "core.csv", index=False, na_rep=".")
    script = Path(__file__).parents[3] / "examples/dream-core-table/prepare.py"
    main, paths = runpy.run_path(str(script))["main"], [str(tmp_path / "core.csv"), str(tmp_path / "mcrpc")]

    assert 'The cohorts are "ASCENT2"' in CliRunner().invoke(main, [*paths, "--hide", "other"]).output
    done = CliRunner().invoke(main, [*paths, "--hide", "ENTHUSE 33"])
    assert "leaderboard: 157 patients, final: 313 patients\nWithheld: ENTRT_PC." in done.output
    import_bundle(read_bundle(tmp_path / "mcrpc"), None)
    site.work()
    entry = Submission.objects.get(validation__name="final", team__kind="reference")
    assert entry.score.value == pytest.approx(0.743, abs=0.01)
