import re
from datetime import UTC, datetime

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from challenge import storage
from challenge.models import Challenge, SetUp, SetUpFile
from riskboard.wizard import assembly
from submissions.models import Job
from tests import site
from tests.bundles import csv, patients
from tests.journeys.wizard import trial_table
from tests.pages import after_work

TABLE = trial_table("survival")
PLAIN = {name: column for name, column in TABLE.items() if name != "follow_on"}
BY_TRIAL = {"cohorts": ["beta"], "seed": 1}


class Wizard:
    """Sends each form as a browser would: what it shows, with some changes."""

    def __init__(self, client):
        self.client = client

    def start(self, **tables):
        files = [SimpleUploadedFile(f"{name}.csv", csv(table)) for name, table in tables.items()]
        self.page = self.client.post("/organise/new/", {"tables": files}, follow=True)
        return self

    @property
    def step(self):
        return self.page.context["step"]

    def visit(self, step):
        self.page = after_work(
            self.client.get(f"/organise/new/{SetUp.objects.get().pk}/{step}/", follow=True)
        )
        return self

    def send(self, **changes):
        form = self.page.context.get("form") or []
        shown = {field.name: field.value() for field in form if field.value() not in (None, False)}
        self.page = after_work(self.client.post(self.page.request["PATH_INFO"], shown | changes, follow=True))
        return self

    def go_to(self, last, **answers):
        answers = {"split": BY_TRIAL, "about": {"heading": "A trial"}} | answers
        while (step := self.step) != last:
            assert self.send(**answers.get(step, {})).step != step, self.page.context["form"].errors
        return self

    def open(self, **changes):
        assert "The challenge is open" in self.send(action="open", **changes).page.text
        return Challenge.objects.get()


@pytest.fixture
def wizard(client, db, sent_tasks):
    client.force_login(site.make_user("organiser", is_staff=True))
    return Wizard(client)


def download(challenge, name):
    return storage.load(challenge.files.get(name=name).file_hash).decode()


def sizes(challenge):
    return dict(challenge.validation_sets.values_list("name", "rows"))


@pytest.mark.parametrize("kind", ["survival", "binary", "categories"])
def test_a_telling_column_holds_it_back_until_withheld(wizard, kind):
    wizard.start(trial=trial_table(kind)).go_to("check").send(action="open")
    assert wizard.page.status_code == 422
    assert not Challenge.objects.exists()
    [topic] = wizard.page.context["topics"]
    challenge = wizard.open(**{"answer-1": topic["cure"][0]})
    assert (challenge.slug, challenge.settings.type) == ("a-trial", kind)
    assert sizes(challenge) == {"leaderboard": 155, "final": 315}
    assert download(challenge, "final-features.csv").startswith("id,age,psa,trial\n")
    assert "BETA" not in download(challenge, "training.csv")
    assert challenge.variables == ["age", "psa", "trial"]
    assert challenge.organisers.get().username == "organiser"
    assert not SetUpFile.objects.exists()


def test_a_column_can_be_acknowledged_and_a_draft_saved(wizard):
    [topic] = wizard.start(trial=TABLE).go_to("check").page.context["topics"]
    wizard.send(action="draft", **{"answer-1": topic["keep_value"]})
    assert Challenge.objects.get().is_draft
    assert "follow_on" in download(wizard.open(), "final-features.csv")


def test_telling_ids_are_replaced(wizard):
    table = PLAIN | {"id": [f"P{rank:04}" for rank in np.argsort(np.argsort(PLAIN["time"]))]}
    topics = wizard.start(trial=table).go_to("check").page.context["topics"]
    assert "The patients' ids" in [topic["title"] for topic in topics]
    challenge = wizard.open(**{"answer-1": "neutral"})
    assert "P0" not in download(challenge, "final-features.csv")
    assert b"P0001" in storage.load(challenge.id_key_hash)


def test_a_table_without_ids_coded_1_and_2_in_months(wizard):
    table = {"age": PLAIN["age"], "months": np.round(PLAIN["time"] / 30.5, 2), "status": PLAIN["event"] + 1}
    wizard.start(trial=table).send(id="riskboard_id")
    assert "Choose the value that marks the event" in wizard.send().page.text
    challenge = wizard.go_to(
        "check", outcome={"event_value": "2"}, split={"seed": 1, "hidden_share": 60}
    ).open()
    assert (challenge.outcome_columns.time_unit, challenge.outcome_columns.event_value) == ("months", "2")
    hidden = [validation.outcomes() for validation in challenge.validation_sets.all()]
    assert sum(each.event.sum() for each in hidden) == pytest.approx(0.6 * PLAIN["event"].sum(), abs=1)


def test_hiding_by_year_with_a_window_that_short_follow_up_supports(wizard):
    year = 2010 + np.arange(870) % 4
    table = PLAIN | {
        "year": year,
        "time": np.minimum(PLAIN["time"], 620),
        "event": PLAIN["event"] * (PLAIN["time"] < 620),
    }
    challenge = (
        wizard.start(trial=table).go_to("check", split={"by": "year", "first_year": 2012, "seed": 1}).open()
    )
    assert {y for each in challenge.validation_sets.all() for y in each.outcomes().year} == {2012, 2013}
    assert challenge.settings.months == "6:20"


def test_separate_files(wizard):
    train, test = ({**a, **b} for a, b in (patients("binary", name, 300) for name in ("train", "test")))
    challenge = wizard.start(training=train, validation=test).go_to("check", split={"seed": 1}).open()
    assert sizes(challenge) == {"leaderboard": 99, "final": 201}
    assert download(challenge, "training.csv").count("TRAIN") == 300


def test_separate_files_that_share_patients(wizard):
    wizard.start(training=PLAIN, final=PLAIN).go_to("check").send(action="open")
    assert "share 870 ids" in wizard.page.text
    assert not Challenge.objects.exists()


def test_event_tables_lose_hidden_patients_later_rows(wizard):
    labs = b"id,lab_day,alp\nALPHA-00001,90,70\nBETA-00001,-5,71\nBETA-00001,90,72\n"
    wizard.start(trial=PLAIN).go_to("files").send(events=[SimpleUploadedFile("labs.csv", labs)])
    assert wizard.step == "files"
    challenge = wizard.go_to("check").open()
    rows = {row for f in challenge.files.filter(role="events") for row in download(challenge, f.name).split()}
    assert rows == {"id,lab_day,alp", "ALPHA-00001,90,70", "BETA-00001,-5,71"}


def test_an_attached_copy_of_the_table_must_be_removed(wizard):
    wizard.start(trial=PLAIN).go_to("files").send(attachments=[SimpleUploadedFile("all.csv", csv(PLAIN))])
    assert "cannot open with it" in wizard.go_to("check").send(action="open").page.text
    wizard.visit("files").send(**{f"remove_{SetUpFile.objects.last().pk}": "on"})
    assert not wizard.visit("check").open().files.filter(name="all.csv").exists()


def test_three_rounds_then_a_final(wizard):
    phases = {"shape": "several", "zone": "Asia/Tokyo", "final_closes": "2127-04-01T09:00"}
    phases |= {f"round_{n}": f"2127-0{n}-01T09:00" for n in (1, 2, 3)}
    challenge = wizard.start(trial=PLAIN).go_to("check", phases=phases).open()
    ends = [datetime(2127, month, 1, tzinfo=UTC) for month in (1, 2, 3, 4)]
    found = list(challenge.phases.all())
    assert [(p.slug, p.total) for p in found] == [
        ("round-1", 5),
        ("round-2", 5),
        ("round-3", 5),
        ("final", 15),
    ]
    assert ([p.closes for p in found], [p.opens for p in found[1:]]) == (ends, ends[:-1])


@pytest.mark.parametrize(
    ("step", "answer", "message"),
    [
        ("columns", {"event": "time"}, "is chosen twice"),
        ("columns", {"event": "psa"}, "This needs a column of a few codes"),
        ("columns", {"id": "age"}, "has a repeated id"),
        ("outcome", {"months": "30:6"}, "give the first and last month"),
        ("split", {}, "Say which patients to hide"),
        ("split", {"cohorts": ["alpha", "beta"]}, "leaves none to train on"),
        ("phases", {"closes": "2127-01-01T00:00"}, "Choose the time zone"),
        ("phases", {"closes": "2001-01-01T00:00", "zone": "UTC"}, "This deadline has passed"),
        ("phases", {"closes": "2127-02-01", "final_closes": "2127-01-01", "zone": "UTC"}, "must come after"),
        ("phases", {"shape": "several"}, "Give this round a deadline"),
        ("about", {"heading": "New"}, "keeps the name new"),
    ],
)
def test_bad_answers(wizard, step, answer, message):
    wizard.start(trial=PLAIN).go_to(step).send(**answer)
    assert (wizard.step, wizard.page.status_code) == (step, 422)
    assert message in wizard.page.text


def test_going_back_keeps_answers_until_they_no_longer_hold(wizard):
    wizard.start(trial=PLAIN).go_to("check").visit("columns").send()
    assert wizard.visit("check").step == "check"
    wizard.visit("columns").send(cohort="")
    assert wizard.visit("check").step == "outcome"
    assert wizard.send().visit("check").step == "split"


def test_going_on_without_a_table_asks_for_one(wizard, client):
    response = client.post("/organise/new/")
    assert (response.status_code, "Choose a file." in response.text) == (422, True)


def test_only_its_owner_reaches_a_set_up(wizard, client):
    wizard.start(trial=PLAIN | {"<b>name</b>": ["<script>"] * 870})
    assert not re.search("<b>|<script>", wizard.page.text)
    assert "no-store" in wizard.page["Cache-Control"]
    address, owner = f"/organise/new/{SetUp.objects.get().pk}", SetUp.objects.get().owner
    for user in (site.make_user("admin", is_staff=True, is_superuser=True), site.make_user("visitor")):
        client.force_login(user)
        assert client.get(f"{address}/columns/").status_code == 404
        assert client.post(f"{address}/discard/").status_code == 404
    client.force_login(owner)
    assert "trial.csv" in client.get("/organise/new/").text
    client.post(f"{address}/discard/")
    assert not SetUpFile.objects.exists()


def test_headers_that_a_spreadsheet_wrapped_over_two_lines(wizard):
    wrapped = {"time": '"follow-up\ntime"', "age": '"age at\nentry"'}
    wizard.start(trial={wrapped.get(name, name): column for name, column in PLAIN.items()})
    wizard.go_to("check", columns={"time": "follow-up time"})
    assert "age at entry" in wizard.page.context["columns"]
    assert download(wizard.open(withheld=["age at entry"]), "final-features.csv").startswith("id,psa,trial\n")


def test_a_patients_rows_stay_together(wizard):
    table = trial_table("binary") | {"patient": [f"PT{row // 2:04}" for row in range(870)]}
    wizard.start(trial=table).go_to("check", split={"by": "random", "seed": 1})
    challenge = wizard.open(withheld=["follow_on"])
    names = ("training.csv", "leaderboard-features.csv", "final-features.csv")
    assert sum(len(set(re.findall(r"PT\d+", download(challenge, name)))) for name in names) == 435


def test_the_check_is_left_to_a_worker_and_kept_until_an_answer_changes(wizard, client, monkeypatch):
    url = wizard.start(trial=PLAIN).go_to("check").page.request["PATH_INFO"]
    with monkeypatch.context() as patch:
        patch.setattr("riskboard.wizard.plan.read_table", None)
        assert "The check is passed" in client.get(url).text
        assert "waiting for a worker" in client.post(url, {"action": "check"}, follow=True).text
    wizard.visit("split").send(leaderboard=50).visit("check")
    assert [each["patients"] for each in wizard.page.context["sets"]] == [235, 235]


@pytest.mark.parametrize("step", ["about", "discard"])
def test_a_change_while_it_is_being_opened_stops_that(wizard, client, monkeypatch, step):
    url, release_of = wizard.start(trial=PLAIN).go_to("check").page.request["PATH_INFO"], assembly.release_of

    def interrupted(*parts):
        client.post(url.replace("check", step), {"heading": "A trial", "invitation_only": "on"})
        return release_of(*parts)

    monkeypatch.setattr(assembly, "release_of", interrupted)
    monkeypatch.setattr("submissions.jobs.PROGRESS_EVERY_SECONDS", 600)
    client.post(url, {"action": "open"})
    site.work()
    assert (Challenge.objects.count(), Job.objects.count()) == (0, 0)


@pytest.mark.parametrize("step", ["about", "check"])
@pytest.mark.parametrize(
    ("action", "stopped"),
    [("open", ["Opening the challenge"]), ("draft", ["Saving the draft"]), ("check", [])],
)
def test_the_organiser_is_told_what_a_change_has_stopped(wizard, client, step, action, stopped):
    url = wizard.start(trial=PLAIN).go_to("check").page.request["PATH_INFO"]
    client.post(url, {"action": action})
    page = client.post(url.replace("check", step), {"heading": "A trial"}, follow=True)
    assert re.findall(r">([\w ]+) was stopped, because you changed the set-up", page.text) == stopped


def test_the_notice_of_a_stop_outlasts_the_page_that_reloads_itself(wizard, client):
    url = wizard.start(trial=PLAIN).go_to("check").page.request["PATH_INFO"]
    client.post(url, {"action": "open"})
    waiting = client.post(url, {"action": "check"}, follow=True)
    assert "notice pending" in waiting.text
    pages = [waiting, client.get(url), after_work(waiting), client.get(url)]
    assert [page.text.count("Opening the challenge was stopped") for page in pages] == [1, 1, 1, 0]


def test_a_check_that_crashes_says_so_and_can_be_tried_again(wizard, client):
    url = wizard.start(trial=PLAIN).go_to("check").page.request["PATH_INFO"]
    Job.objects.update(status="failed", error="Out of memory", result={})
    assert "Out of memory" in client.get(url).text
    assert "The check is passed" in wizard.visit("check").page.text


def test_a_name_that_is_taken_meanwhile_leads_back_to_its_step(wizard):
    wizard.start(trial=PLAIN).go_to("check")
    site.make_challenge("a-trial")
    assert wizard.send(action="open").step == "about"
    assert "already has a challenge called a-trial" in wizard.page.text


def test_a_set_up_that_reuses_an_id_after_a_restore_gets_its_own_check(wizard):
    wizard.start(trial=PLAIN)
    set_up = SetUp.objects.get()
    Job.objects.create(
        kind="set-up", requested_by=set_up.owner, status=Job.Status.DONE, arguments={"of": set_up.pk}
    )
    assert wizard.go_to("check").page.context["downloads"]
