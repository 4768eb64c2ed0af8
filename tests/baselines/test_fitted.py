import json
import subprocess
import sys

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

from baselines.calculator import FactorError
from baselines.fitted import Fitted, fit_model
from baselines.survival.cox import Cox
from scoring.errors import InputError
from tests.baselines.cohorts import fitted, model, simulate, table, with_outcomes

MODELS = {
    "cox": 'method = "cox"',
    "adaptive-lasso-cox": 'method = "adaptive-lasso-cox"\nrepeats = 1\nfolds = 3',
    "epcr": 'method = "epcr"\nrepeats = 1\nfolds = 3\nlambdas = 6',
}


def cohort(rows=300, seed=0):
    frame = with_outcomes(*simulate(rows, seed=seed))
    frame["stage"] = np.resize(["I", "II", "III"], rows)
    frame["cohort"] = np.resize(["A", "B"], rows)
    frame.loc[::7, "x1"] = np.nan
    frame.loc[::5, "stage"] = None
    return frame


@pytest.fixture(scope="module", params=MODELS)
def fit(request):
    return fitted(MODELS[request.param], cohort())


def test_a_saved_model_predicts_the_same(fit):
    new, saved = table(cohort(50, 1)), Fitted.from_json(fit.to_json())
    assert saved.predictions_csv(new) == fit.predictions_csv(new)
    assert saved.predictions_csv(new).startswith(
        b"id,score,survival18,survival24,survival30,survival36\nP00000,"
    )
    assert (saved.factors, saved.notices, saved.to_json()) == (fit.factors, fit.notices, fit.to_json())


def test_a_saved_model_does_not_grow_with_the_patients(fit):
    larger = fit_model(fit.model, table(cohort(3000))).to_json()
    assert len(larger) < 1.3 * len(fit.to_json())
    assert "P000" not in larger


def test_a_prediction_depends_on_no_other_row_and_no_outcome(fit):
    new = cohort(36, 1)
    together = fit.predictions_csv(table(new)).splitlines()[1:]
    new = new.drop(columns=["time", "event", "cohort"])
    assert [fit.predictions_csv(table(new[at : at + 1])).splitlines()[1] for at in range(36)] == together


def test_the_files_order_and_spelling_do_not_matter(fit):
    messy = table(cohort().sample(frac=1, random_state=0).rename(columns=str.upper), sep=";", decimal=",")
    new = table(cohort(20, 1))
    assert fit_model(fit.model, messy).predictions_csv(new) == fit.predictions_csv(new)


def test_roles_and_row_numbers_are_not_features():
    frame = cohort().reset_index().rename(columns={"index": ""})
    assert fitted(MODELS["cox"], frame).variables == ("x0", "x1", "x2", "x3", "stage")


def test_the_calculator_agrees_with_the_file():
    fit = fitted(MODELS["cox"] + '\nrequired = ["X0"]\nlabels = { event = "Death" }', cohort())
    row = cohort(1, 1)[["id", "x0", "x2"]]
    survival = fit.predictions_csv(table(row)).splitlines()[1].split(b",")[2:]
    risks = fit.risk({"x0": str(row.x0[0]), "x2": str(row.x2[0])})
    assert [risk.probability for risk in risks] == [1 - float(cell) for cell in survival]
    assert risks[0].label == "Death within 18 months"
    assert fit.prediction_notices(table(row, "new.csv"))[0].startswith("new.csv has no column x1")
    with pytest.raises(FactorError) as refusal:
        fit.risk({"x2": "400", "stage": "IV"})
    assert list(refusal.value.by_factor) == ["x0", "x2", "stage"]


FAILURES = {
    "no id": (lambda frame: frame.drop(columns="id"), 'no column "id"'),
    "repeated id": (lambda frame: frame.assign(id="P1"), "repeated id"),
    "another table": (lambda frame: frame[["id", "time"]], "none of the model's features"),
    "unseen level": (lambda frame: frame.assign(stage="IV"), '"stage" has an unknown level.*row 2'),
}


@pytest.mark.parametrize(("change", "message"), FAILURES.values(), ids=FAILURES)
def test_prediction_failures(change, message):
    with pytest.raises(InputError, match=f"new.csv: .*{message}"):
        fitted(MODELS["cox"], cohort()).predictions_csv(table(change(cohort(5)), "new.csv"))


def test_the_outcome_under_another_spelling_is_no_feature():
    with pytest.raises(InputError, match="holds the id or the outcome"):
        fit_model(model('method = "cox"\nfeatures = ["ti_me"]'), table(cohort()))


DAMAGE = {
    "format": (lambda saved: saved.update(format=2), "of format 1"),
    "state": (lambda saved: saved["state"].pop("components"), "damaged"),
    "features": (lambda saved: saved["features"]["items"].pop(), "do not match"),
    "effects": (lambda saved: saved["state"]["components"][0]["effects"][0].update(columns=[99]), "damaged"),
    "matrix": (lambda saved: saved["state"]["preparation"]["imputer"]["precision"].pop(), "damaged"),
    "not a number": (
        lambda saved: saved["state"]["components"][0].update(offset=np.nan),
        "not a saved model",
    ),
}


@pytest.mark.parametrize(("damage", "message"), DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_file_is_refused(damage, message):
    saved = json.loads(fitted(MODELS["cox"], cohort()).to_json())
    damage(saved)
    with pytest.raises(InputError, match=message):
        Fitted.from_json(json.dumps(saved), "saved.json")


def test_scikit_learn_can_clone_and_cross_validate(fit):
    assert clone(fit.estimator).get_params() == fit.estimator.get_params()
    assert cross_val_score(Cox(), *simulate(), cv=3).min() > 0.65


def test_predicting_needs_no_framework_or_solver():
    script = (
        "import sys; from riskboard.baselines import Fitted;"
        "assert Fitted.from_json(sys.stdin.read()).risk({'x0': '1'});"
        "print({'django', 'celery', 'sksurv', 'lifelines', 'numba'} & set(sys.modules))"
    )
    saved = fitted(MODELS["epcr"], cohort()).to_json()
    done = subprocess.run([sys.executable, "-c", script], input=saved, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("set()\n", "")
