"""A table whose names bite, through every step of the guided set-up."""

import html

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from challenge import storage
from tests import site
from tests.access.hostile import faults_in, hostile, labels_in
from tests.access.world import quoted
from tests.journeys.wizard import trial_table
from tests.riskboard.wizard.test_wizard import Wizard


@pytest.mark.parametrize("kind", ["survival", "categories"])
def test_columns_cohorts_and_file_names_stay_text(kind, client, db, sent_tasks):
    table = trial_table(kind)
    table["trial"] = np.array([quoted(hostile(name)) for name in table["trial"]])
    for name in ("psa", "follow_on"):
        table[quoted(hostile(name))] = table.pop(name)
    client.force_login(site.make_user("organiser", is_staff=True))
    wizard = Wizard(client).start(**{'"><zz onx="1': table})
    labs = f"id,lab_day,{quoted(hostile('alp'))}\nALPHA-00001,90,70\nBETA-00001,-5,71\n".encode()
    answers = {
        "split": {"cohorts": [hostile("beta")], "seed": 1},
        "files": {"events": [SimpleUploadedFile("=1+1 <zz>.csv", labs)]},
        "about": {"heading": hostile("title")},
    }
    pages = []
    while wizard.step != "check":
        pages.append(wizard.page.text)
        assert wizard.send(**answers.pop(wizard.step, {})).page.status_code == 200, wizard.step
    pages.append(wizard.page.text)
    [topic] = wizard.page.context["topics"]
    challenge = wizard.open(**{"answer-1": topic["cure"][0]})
    pages += [wizard.page.text, client.get(f"/challenges/{challenge.slug}/data/").text]

    assert [fault for page in pages for fault in faults_in("html", page)] == []
    assert {"psa", "follow_on", "beta", "title"} <= set(labels_in(html.unescape("".join(pages))))
    downloads = [storage.load(file.file_hash).decode() for file in challenge.files.all()]
    assert [fault for text in downloads for fault in faults_in("csv", text)] == []
    assert all(f"'=1+1 {label}" in "".join(downloads) for label in ("psa", "beta", "alp"))
