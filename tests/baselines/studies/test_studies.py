import json

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from baselines.logistic import Logistic
from baselines.model_file import ModelFile
from baselines.recalibration import Recalibrated
from baselines.studies.case_mix import expected_auc
from baselines.studies.missing import missing_study
from baselines.studies.optimism import optimism
from baselines.studies.recalibration import recalibration_study
from baselines.studies.shapes import shapes_study
from baselines.training import read_training
from scoring.errors import InputError
from scoring.inputs.table import read_table
from tests.baselines.logistic.samples import STRATEGIES, case, patients

CLASSES = ["none", "low", "high"]
LOGISTIC = {"method": "logistic", "features": ["psa", "dre"], "imputations": 2}


def training(frame, **model):
    return read_training(ModelFile(**model), read_table(frame.to_csv(index=False).encode(), "data.csv"))


def one(rows, **wanted):
    (row,) = [row for row in rows if wanted.items() <= row.items()]
    return row


@pytest.fixture
def data():
    X, y = patients(900)
    X["dre"] = X.dre.mask((X.cohort == "C") | (X.index % 9 == 0))
    # Some patients visit two cohorts.
    return X.assign(id=[f"r{row:03d}" for row in X.index], patient=X.index % 800, outcome=y)


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_missing_learns_from_no_held_out_or_external_patient(data, strategy):
    results = missing_study(training(data, **LOGISTIC), external=["c"])
    for cohort, teachers in {"A": ["B"], "B": ["A"], "C": ["A", "B"]}.items():
        tested = data[data.cohort == cohort]
        taught = data[data.cohort.isin(teachers) & ~data.patient.isin(tested.patient)]
        model = Logistic(["psa", "dre"], missing=strategy, cohort="cohort", imputations=2)
        risks = model.fit(taught, taught.outcome).predict_proba(tested)[:, 1]
        row = one(results["validations"], cohort=cohort, strategy=strategy)
        assert (row["external"], row["trained_on"]) == (cohort == "C", len(taught))
        assert row["auc"] == pytest.approx(roc_auc_score(tested.outcome, risks))
        assert row["calibration_in_the_large"] == pytest.approx(risks.mean() - tested.outcome.mean())
    assert results["strategies"][strategy]["auc"]["n"] == 2


def test_a_cohort_with_one_outcome_is_listed_with_the_reason(data):
    data.loc[data.cohort == "B", "outcome"] = 0
    assert missing_study(training(data, **LOGISTIC))["skipped"] == {
        "B": "All its rows have the same outcome."
    }
    assert list(shapes_study(training(data, **LOGISTIC), bootstraps=1)["skipped"]) == ["B"]


def test_recalibration_learns_from_the_cohorts_earlier_years_alone():
    data = case("recalibration")[0]
    data = data.assign(cohort=np.where(data.index % 2, "A", "B"), year=2001 + data.index // 500)
    data["patient"] = data.index % 1700
    data.loc[:5, "year"] = 1999
    results = recalibration_study(training(data, method="recalibrated", features=CLASSES, classes=CLASSES))
    own = [year for year in results["years"] if year["cohort"] == "A"]
    assert [(year["years"], bool(year["endpoints"])) for year in own] == [
        ("1999–2001", False),
        ("2002", True),
        ("2003", True),
        ("2004", True),
    ]
    tested = data[(data.cohort == "A") & (data.year == 2004)]
    taught = data[(data.cohort == "A") & (data.year < 2004) & ~data.patient.isin(tested.patient)]
    risks = Recalibrated(CLASSES).fit(taught, taught.outcome.map(CLASSES.index)).predict_proba(tested)
    cancer, high = own[-1]["endpoints"]["low or high"], own[-1]["endpoints"]["high"]
    assert own[-1]["trained_on"] == len(taught) == 600
    assert high["static"]["auc"] == pytest.approx(roc_auc_score(tested.outcome == "high", tested.high))
    assert cancer["recalibrated"]["brier"] == pytest.approx(
        np.mean((risks[:, 0] - (tested.outcome == "none")) ** 2)
    )
    summary = one(results["summary"], cohort="A", endpoint="high", method="static")
    assert summary["auc"]["median"] == np.median(
        [year["endpoints"]["high"]["static"]["auc"] for year in own[1:]]
    )


def test_shapes_validates_on_the_predictors_that_both_cohorts_measured(data):
    results = shapes_study(training(data, **LOGISTIC), bootstraps=5)
    json.dumps(results, allow_nan=False)
    assert len(results["validations"]) == 3 * 3 * 6
    own = data[(data.cohort == "A") & data.dre.notna()]
    for cohort, features in {"B": ["psa", "dre"], "C": ["psa"]}.items():
        tested = data[data.cohort == cohort].dropna(subset=features)
        taught = own[~own.patient.isin(tested.patient)]
        risks = Logistic(features, shapes={"psa": "rcs5"}).fit(taught, taught.outcome).predict_proba(tested)
        row = one(results["validations"], development="A", validation=cohort, shape="rcs5")
        assert row["auc"] == pytest.approx(roc_auc_score(tested.outcome, risks[:, 1]))

    oracle = sm.Logit(own.outcome, np.column_stack([np.ones(len(own)), np.log(own.psa), own.dre])).fit(
        disp=0, cov_type="cluster", cov_kwds={"groups": own.patient, "use_correction": False}
    )
    effect = results["predictors"]["psa"]["cohorts"]["A"]
    assert effect["ci"] == pytest.approx(oracle.conf_int().iloc[1].tolist(), rel=1e-4)
    assert np.diff(effect["log_odds"]["log"]) / np.diff(np.log(effect["values"])) == pytest.approx(
        effect["coefficient"]
    )
    mix = one(results["case_mix"], development="A", validation="A")
    assert (mix["mean"], mix["sd"]) == pytest.approx((oracle.fittedvalues.mean(), oracle.fittedvalues.std()))
    internal = one(results["validations"], development="A", validation="A", shape="rcs5")
    assert internal["auc"] < internal["apparent"]["auc"]


def test_membership_tells_unlike_cohorts_apart(data):
    data.loc[data.cohort == "C", "psa"] *= 4
    mix = shapes_study(training(data, **LOGISTIC), bootstraps=1)["case_mix"]
    assert one(mix, development="A", validation="B")["membership_auc"] < 0.58
    assert one(mix, development="A", validation="C")["membership_auc"] > 0.9


def test_the_case_mix_corrected_auc_weighs_every_pair():
    risks = np.random.default_rng(0).integers(1, 20, 60) / 20
    weights = np.outer(risks, 1 - risks) * (1 - np.eye(60))
    wins = (np.sign(np.subtract.outer(risks, risks)) + 1) / 2
    assert expected_auc(risks) == pytest.approx((weights * wins).sum() / weights.sum())


def test_optimism_recovers_the_auc_in_new_patients():
    rng = np.random.default_rng(0)
    apparent, corrected, true = [], [], []
    for seed in range(12):
        X = rng.normal(size=(5000, 12))
        y = rng.random(5000) < expit(X[:, 0] - 0.5)

        def develop(rows, X=X, y=y, scored=slice(250)):
            model = LogisticRegression(C=1e6, solver="newton-cholesky").fit(X[rows], y[rows])
            return model.predict_proba(X[scored])[None, :, 1]

        drops, used = optimism(develop, y[:250], bootstraps=20, seed=seed)
        assert used == 20
        apparent.append(roc_auc_score(y[:250], develop(slice(250))[0]))
        corrected.append(apparent[-1] - drops[0, 0])
        true.append(roc_auc_score(y[250:], develop(slice(250), scored=slice(250, None))[0]))
    assert np.mean(apparent) - np.mean(true) > 0.045
    assert np.mean(corrected) == pytest.approx(np.mean(true), abs=0.025)


def test_a_patients_rows_are_resampled_together():
    drawn = []
    risks = np.linspace(0.1, 0.9, 40)[None]
    patient = np.array([f"p{row // 2}" for row in range(40)], object)
    optimism(
        lambda rows: drawn.append(rows) or risks,
        np.arange(40) % 3 == 0,
        patient=patient,
        bootstraps=5,
        seed=0,
    )
    counts = np.array([np.bincount(rows, minlength=40) for rows in drawn])
    assert counts.max() > 1
    assert (counts[:, ::2] == counts[:, 1::2]).all()


def shapes(training, **options):
    return shapes_study(training, bootstraps=1, **options)


PUBLISHED = {"method": "published", "intercept": -1, "terms": [{"column": "psa", "coefficient": 0.1}]}
REFUSED = {
    "no cohorts": (
        missing_study,
        lambda data: data.drop(columns="cohort"),
        LOGISTIC,
        {},
        "Name their column",
    ),
    "one cohort": (missing_study, lambda data: data.assign(cohort="A"), LOGISTIC, {}, "at least 2 cohorts"),
    "ids as cohorts": (
        missing_study,
        lambda data: data.assign(cohort=data.id),
        LOGISTIC,
        {},
        "takes up to 50",
    ),
    "unknown external": (
        missing_study,
        None,
        LOGISTIC,
        {"external": ["Z"]},
        "no cohort Z. The cohorts are A, B, C",
    ),
    "all external": (missing_study, None, LOGISTIC, {"external": list("ABC")}, "none to train on"),
    "wrong method": (recalibration_study, None, LOGISTIC, {}, '"recalibrated" or "published"'),
    "no years": (recalibration_study, None, PUBLISHED, {}, "Name the year or date column"),
    "one year": (
        recalibration_study,
        lambda data: data.assign(year=2001),
        PUBLISHED,
        {},
        "No cohort has a year",
    ),
    "zero under a log": (
        shapes,
        lambda data: data.assign(psa=data.psa.round(-1) + data.index % 7),
        LOGISTIC,
        {},
        '"psa" is zero',
    ),
    "nothing continuous": (
        shapes,
        None,
        LOGISTIC | {"features": ["dre"]},
        {},
        "None of the model's features",
    ),
    "shape of a category": (shapes, None, LOGISTIC, {"vary": ["dre"]}, "dre holds categories"),
}


@pytest.mark.parametrize(("study", "change", "model", "options", "message"), REFUSED.values(), ids=REFUSED)
def test_a_study_that_cannot_run_says_why(data, study, change, model, options, message):
    prepared = training(change(data) if change else data, **model)
    with pytest.raises(InputError, match=message):
        study(prepared, **options)
