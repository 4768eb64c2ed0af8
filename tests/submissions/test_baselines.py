"""Baselines from a bundle or the admin panel, through the worker, to the board and the calculator."""

import io
import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from lifelines import CoxPHFitter

from challenge import opening, storage
from challenge.bundle.reading import read_zip
from challenge.models import Challenge
from leaderboard.standings import public_rows
from riskboard.bundles.exporting import export_bundle
from riskboard.bundles.importing import import_bundle
from riskboard.demo.tables import shipped
from scoring.errors import InputError
from submissions import fitting
from submissions.models import Baseline, Job
from submissions.pictograph import pictograph
from tests import bundles, site

pytestmark = pytest.mark.usefixtures("db", "sent_tasks")
COX = 'name = "Plain"\nmethod = "cox"\nrequired = ["age"]\nsurvival_months = [12, 24]\ncalculator = true'
LOGISTIC = 'name = "Plain"\nmethod = "logistic"\nrequired = ["age"]\ncalculator = true'
RECALIBRATED = """name = "Plain"
method = "recalibrated"
calculator = true
classes = ["none", "low", "high"]
intercept = [-3, -7]
terms = [{ column = "psa", transform = "log2", coefficient = [0.3, 0.7] }]"""


def load(baseline, kind="survival", **more_files):
    files = bundles.bundle_files(kind, bootstraps=200) | more_files
    manifest = re.sub(r"reference = .*\n", "", files["challenge.toml"].decode())
    files["challenge.toml"] = f"{manifest}\n[[baseline]]\n{baseline}\n".encode()
    challenge = import_bundle(read_zip(bundles.zipped(files), "bundle.zip"), None)
    site.work()
    site.work()
    return challenge


def frame(data):
    return pd.read_csv(io.BytesIO(data))


def training(kind="survival"):
    return frame(bundles.bundle_files(kind)["training.csv"])


def entered(challenge, name):
    entry = challenge.validation_sets.get(name=name).submissions.order_by("rung").last()
    return frame(storage.load(entry.file_hash))


def test_the_reference_is_the_model_of_the_training_data_alone():
    challenge = load(f"{COX}\nreference = true")
    oracle = CoxPHFitter().fit(training().drop(columns="id"), "time", "event")
    features = frame(bundles.bundle_files()["final-features.csv"])
    expected = oracle.predict_log_partial_hazard(features)
    np.testing.assert_allclose(entered(challenge, "final")["score"], expected, atol=1e-3)
    [row] = public_rows(challenge.phases.get(slug="open"))
    assert row["is_reference"]
    write_up = challenge.teams.get().write_up
    assert (write_up.variables, "on training.csv alone" in write_up.text) == (["age", "psa"], True)


def test_a_later_set_is_predicted_without_a_new_fit_once_its_features_come(monkeypatch):
    challenge = load(COX)
    monkeypatch.setattr(fitting, "fit_model", None)
    features, outcome = bundles.patients("survival", "later", 300)
    opening.add_validation_set(
        challenge, "later", (bundles.csv({"id": features["id"], **outcome}), "x"), None
    )
    site.work()
    assert "The set later is not predicted" in Baseline.objects.get().notices[-1]
    opening.add_file(challenge, "later.csv", bundles.csv(features), "features", None)
    site.work()
    assert len(entered(challenge, "later")) == 300
    assert challenge.teams.get().submissions.count() == 3


def test_corrected_training_data_are_fitted_again():
    challenge = load(COX)
    before = entered(challenge, "open")
    opening.add_file(
        challenge, "training.csv", training()[:200].to_csv(index=False).encode(), "training", None
    )
    site.work()
    assert not entered(challenge, "open").equals(before)


def test_an_export_carries_the_model_and_its_fit(monkeypatch):
    challenge = load(f"{COX}\nreference = true")
    bundle = read_zip(export_bundle(challenge, None), "export.zip")
    Challenge.objects.update(slug="old")
    monkeypatch.setattr(fitting, "fit_model", None)
    copy = import_bundle(bundle, None)
    site.work()
    assert entered(copy, "final").equals(entered(challenge, "final"))
    assert [(each.name, each.is_reference) for each in copy.calculators] == [("Plain", True)]


REFUSED = {
    "another outcome": (
        'method = "logistic"',
        "predicts a binary outcome, but the challenge's type is survival",
    ),
    "unknown column": ('method = "cox"\nfeatures = ["weight"]', "weight"),
    "hidden patients": ('method = "cox"\ntraining = "open-features.csv"', "may not learn from those"),
    "no probabilities": (
        'method = "published"\ncalculator = true\nterms = [{ column = "age", hazard_ratio = 1.1 }]',
        "cannot be a risk calculator",
    ),
    "another model's fit": ('method = "cox"\nfit = "fit.json"', 'differs from the model file in "method"'),
}


@pytest.mark.parametrize(("baseline", "message"), REFUSED.values(), ids=REFUSED)
def test_a_bad_baseline_refuses_the_whole_bundle(baseline, message):
    with pytest.raises(InputError, match=message):
        load(baseline, **{"fit.json": shipped("models/dream-epcr.json")})
    assert not Challenge.objects.exists()


def calculate(client, **values):
    page = client.post(reverse("calculator", args=["trial", "plain"]), values)
    return page, [float(each) / 100 for each in re.findall(r'class="number">([\d.]+)%', page.text)]


@pytest.mark.parametrize("known", [{"age": 70, "psa": 9}, {"age": 70}])
def test_the_calculator_uses_the_logistic_model_of_what_is_known(client, known):
    load(LOGISTIC, "binary")
    rows = training("binary")
    oracle = sm.Logit(rows["outcome"], sm.add_constant(rows[list(known)])).fit(disp=0)
    page, risks = calculate(client, **known)
    assert risks == pytest.approx(oracle.predict([[1, *known.values()]]), abs=0.0006)
    assert ("Calculated without: psa" in page.text) == ("psa" not in known)


def test_the_calculator_gives_survival_and_keeps_nothing(client):
    load(COX)
    oracle = CoxPHFitter().fit(training().drop(columns="id"), "time", "event")
    alive = oracle.predict_survival_function(pd.DataFrame([{"age": 70, "psa": 9}]), [366, 732])
    with site.recording_sql() as queries:
        page, risks = calculate(client, age=70, psa=9)
    assert risks == pytest.approx(list(1 - alive[0]), abs=0.005)
    assert all(query.startswith("SELECT") for query in queries)
    assert "no-store" in page["Cache-Control"]
    assert not page.cookies
    assert "For research only" in page.text
    assert "<strong>simulated</strong>" in page.text


def test_the_calculator_gives_each_class(client):
    load(RECALIBRATED, "categories")
    (page, low), (_, high) = calculate(client, psa=3), calculate(client, psa=30)
    assert sum(low) == pytest.approx(1, abs=0.002)
    assert high[2] > low[2]
    assert page.text.count("<use ") == 100


@pytest.mark.parametrize("age", ["", "700", "-1", "old", "nan", "<script>"])
def test_impossible_values_are_refused_by_field(client, age):
    load(COX)
    page, risks = calculate(client, age=age, psa=9)
    assert (page.status_code, risks, list(page.context["form"].errors)) == (422, [], ["age"])
    assert "Enter a number from" in page.text
    assert "<script>" not in page.text


@pytest.mark.parametrize("hide", [{"is_draft": True}, {"invitation_only": True}, None])
def test_a_calculator_shows_only_where_it_is_published(client, hide):
    load(COX)
    Challenge.objects.update(**hide) if hide else Baseline.objects.update(has_calculator=False)
    assert calculate(client, age=70)[0].status_code == 404


def test_a_pictograph_always_has_a_hundred_figures():
    figure = pictograph(["a", "b", "c"], [0.334, 0.667])
    assert [len(group.places) for group in figure.groups] == [33, 34, 33]


def test_an_organiser_adds_changes_and_withdraws_a_baseline(client):
    challenge = load(COX)
    challenge.organisers.add(organiser := site.make_user("organiser", is_staff=True))
    client.force_login(organiser)
    add = reverse("admin:submissions_baseline_add")
    assert "Cox model with an adaptive" in client.get(add).text
    assert "name Plain is taken" in client.post(add, {"name": "Plain", "method": "cox"}).text
    assert "not valid TOML" in client.post(add, {"name": "Bad", "method": "file", "text": "= 1"}).text
    client.post(add, {"name": "Age only", "method": "cox", "features": ["age"], "is_reference": "on"})
    upload = SimpleUploadedFile("model.toml", b'method = "cox"\nfeatures = ["psa"]')
    client.post(add, {"name": "PSA only", "method": "file", "upload": upload})
    site.work()
    named = {each.name: each.team.write_up.variables for each in challenge.baselines.all()}
    assert named == {"Plain": ["age", "psa"], "Age only": ["age"], "PSA only": ["psa"]}
    assert "Open it" in client.get(reverse("admin:submissions_baseline_changelist")).text

    baseline = challenge.baselines.get(name="PSA only")
    change = reverse("admin:submissions_baseline_change", args=[baseline.pk])
    assert "predicts a binary outcome" in client.post(change, {"model_file": 'method = "logistic"'}).text
    client.post(change, {"model_file": 'method = "cox"\nfeatures = ["age"]'})
    site.work()
    assert challenge.teams.get(name="PSA only").write_up.variables == ["age"]
    delete = reverse("admin:challenge_datafile_delete", args=[baseline.training_id])
    assert "cannot be deleted" in client.post(delete).text
    client.post(reverse("admin:submissions_baseline_withdraw", args=[baseline.pk]))
    site.work()
    assert {row["team"] for row in public_rows(challenge.phases.get(slug="open"))} == {
        "Plain",
        "Reference model",
    }
    assert not Job.objects.exclude(status="done").exists()

    client.force_login(site.make_user("rival", is_staff=True))
    other = reverse("admin:submissions_baseline_change", args=[challenge.baselines.first().pk])
    assert client.get(other).status_code == 404
