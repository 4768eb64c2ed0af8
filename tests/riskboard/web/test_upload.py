import pytest
from django.db import InternalError, OperationalError

from challenge import phases, storage
from challenge.models import Phase
from leaderboard.standings import public_rows
from riskboard.web import kept_file
from submissions import intake
from submissions.models import Score, Submission
from tests import site
from tests.pages import browse, hidden_fields, polled, post_file, text
from tests.simulated import cohort, predictions_file, table

URL = "/challenges/trial/submit/open/"
GOOD, OTHER = predictions_file(skill=0.95), predictions_file(skill=0.2)


def two_models():
    ids, risk, _, _ = cohort("open")
    return table("id,cox,forest", ids, risk, -risk)


def test_the_page_states_format_quota_and_scripts(cast):
    cast.challenge.files.create(name="open-template.csv", role="template", file_hash="0", size=1)
    cast.challenge.files.create(name="final-template.csv", role="template", file_hash="0", size=1)
    page = text(browse(cast.owner).get("/challenges/trial/submit/", follow=True))
    for words in (
        "higher means an earlier event",
        "each of the 157 patients",
        "Template: open-template.csv All the data",
        "5 of 5 today, 15 of 15 in this phase",
        "http://testserver/api/v1/challenges/trial/phases/open/submissions",
    ):
        assert words in page


def test_score_verdict_and_row_arrive_by_polling(cast):
    site.add_reference(cast.challenge)
    client = browse(cast.owner)
    response = post_file(client, GOOD)
    polls = polled(response), polled(client.get(URL))
    assert "waiting for a worker" in text(response)
    assert [client.get(poll).status_code for poll in polls] == [204, 204]
    site.work()
    score = f"{public_rows(cast.open)[0]['score']:.3f}"
    result, history = map(client.get, polls)
    assert f"1 Owls your team {score}" in text(result)
    for fragment in (result, history):
        assert score in text(fragment)
        assert "It is ahead of the reference model." in text(fragment)
        assert polled(fragment) is None


@pytest.mark.parametrize(
    ("phase", "words"),
    [("open", "did not replace your standing entry"), ("final", "sealed until publication")],
)
def test_hidden_scores_stay_hidden(cast, phase, words):
    client = browse(cast.owner)
    site.send(cast.owner, cast.challenge, phase, skill=0.95)
    response = post_file(client, predictions_file(phase, skill=0.2), phase)
    site.work()
    score = Score.objects.get(submission__number=2)
    for url in (response.request["PATH_INFO"], polled(response), f"/challenges/trial/submit/{phase}/"):
        page = text(client.get(url))
        assert words in page
        assert all(f"{value:.3f}" not in page for value in (score.value, score.low, score.high))
    assert ("Variables that mattered" in text(response)) == (phase == "final")


def test_only_the_team_and_its_organisers_reach_an_entry(cast):
    url = site.send(cast.owner, cast.challenge).get_absolute_url()
    for path in (url, url + "result/", url + "file/"):
        readers = (cast.teammate, cast.organiser, cast.rival, cast.other_organiser, cast.outsider)
        assert [browse(user).get(path).status_code for user in readers] == [200, 200, 404, 404, 404]
        assert browse().get(path).status_code in (302, 404)
    assert browse(cast.teammate).get(url + "file/").getvalue() == predictions_file()
    assert "scores.csv" not in text(browse(cast.rival).get(URL))


def test_an_organiser_can_open_the_reference_entry(cast):
    site.add_reference(cast.challenge)
    site.work()
    response = browse(cast.organiser).get(Submission.objects.first().get_absolute_url())
    assert "one of the organisers' models" in text(response)


def test_a_bad_file_gets_all_its_problems_at_once(cast):
    ids, risk, _, _ = cohort("open")
    response = post_file(browse(cast.owner), table("id,score", ["<b>", *ids[1:]], [*risk[:-1], "NA"]))
    assert response.status_code == 422
    for words in ("scores.csv has 3 problems", "<b>", "OPEN-00000", "no quota was used"):
        assert words in text(response)
    assert not Submission.objects.exists()


def test_a_checked_file_costs_nothing_and_can_then_be_submitted(cast):
    client, data = browse(cast.owner), predictions_file(seed=4242)
    checked = post_file(client, data, check="1")
    assert "scores.csv is ready to submit" in text(checked)
    assert not Submission.objects.exists()
    with pytest.raises(FileNotFoundError):
        storage.load(storage.digest(data))
    client.post(URL, hidden_fields(checked))
    assert storage.load(Submission.objects.get().file_hash) == data


def test_an_ambiguous_column_is_picked_without_choosing_the_file_again(cast):
    client = browse(cast.owner)
    asked = post_file(client, two_models())
    assert "Which column is the score? cox forest" in text(asked)
    checked = client.post(URL, hidden_fields(asked) | {"score_column": "forest", "check": "1"})
    client.post(URL, hidden_fields(checked))
    entry = Submission.objects.get()
    assert (entry.score_column, entry.file_name) == ("forest", "scores.csv")


def test_a_file_too_large_to_keep_is_asked_for_again(cast, monkeypatch):
    monkeypatch.setattr(kept_file, "MAX_KEPT_BYTES", 10)
    client = browse(cast.owner)
    assert "kept_data" not in hidden_fields(post_file(client, two_models()))
    assert "Choose a file" in text(client.post(URL, {"score_column": "cox"}))
    post_file(client, two_models(), score_column="cox")
    assert Submission.objects.get().score_column == "cox"


def test_a_resend_is_one_entry_but_returning_to_an_earlier_file_is_another(cast):
    client = browse(cast.owner)
    post_file(client, GOOD)
    assert "already your team's latest entry" in text(post_file(client, GOOD))
    post_file(client, OTHER)
    post_file(client, GOOD)
    hashes = Submission.objects.order_by("number").values_list("file_hash", flat=True)
    assert list(hashes) == [storage.digest(data) for data in (GOOD, OTHER, GOOD)]


def test_a_second_click_that_overtakes_the_first_is_one_entry(cast, monkeypatch):
    prepare = intake.prepare

    def overtaken(*arguments):
        monkeypatch.setattr(intake, "prepare", prepare)
        post_file(browse(cast.owner), GOOD)
        return prepare(*arguments)

    monkeypatch.setattr(intake, "prepare", overtaken)
    assert post_file(browse(cast.owner), GOOD).status_code == 200
    assert Submission.objects.count() == 1


def test_a_file_that_we_failed_to_score_can_be_sent_again(cast):
    client = browse(cast.owner)
    post_file(client, GOOD)
    Submission.objects.update(status=Submission.Status.FAILED, error="secret trace")
    page = text(client.get(URL))
    assert "The fault is ours" in page
    assert "secret trace" not in page
    post_file(client, GOOD)
    assert Submission.objects.count() == 2


def test_refusals(cast):
    Phase.objects.update(per_day=1)
    site.send(cast.owner, cast.challenge)
    phases.close(cast.final, None)
    for user, phase, status, words in (
        (cast.owner, "open", 429, "used its quota for today"),
        (cast.owner, "final", 403, "This phase is closed."),
        (cast.outsider, "open", 403, "Join this challenge first."),
        (cast.organiser, "open", 403, "cannot enter as a team"),
        (None, "open", 200, "Log in"),
    ):
        response = post_file(browse(user), GOOD, phase)
        assert (response.status_code, words in text(response)) == (status, True), words
    assert Submission.objects.count() == 1


@pytest.mark.parametrize(
    ("fault", "status", "words"),
    [
        (OSError("disk full"), 503, "Nothing was lost, and no quota was used."),
        (OperationalError("disk full"), 503, "Nothing was lost, and no quota was used."),
        (InternalError("disk full"), 503, "Nothing was lost, and no quota was used."),
        (KeyError("disk full"), 500, "The fault is ours"),
    ],
)
def test_our_own_trouble(cast, monkeypatch, fault, status, words):
    def fail(data):
        raise fault

    monkeypatch.setattr(storage, "store", fail)
    response = post_file(browse(cast.owner, raise_request_exception=False), GOOD)
    assert (response.status_code, words in text(response), "disk full" in response.text) == (
        status,
        True,
        False,
    )
    assert not Submission.objects.exists()


def test_a_challenge_in_which_lower_is_better(cast):
    ids, _, _, event = cohort("open")
    cast.challenge.scoring |= {"type": "binary", "metric": "brier"}
    cast.challenge.save()
    cast.challenge.validation_sets.update(outcomes_hash=storage.store(table("id,outcome", ids, event)))
    client = browse(cast.owner)
    assert "from 0 to 1 (not a percentage)" in text(client.get(URL))
    post_file(browse(cast.rival), table("id,p", ids, [0.5] * len(ids)))
    response = post_file(client, table("id,p", ids, abs(event - 0.1).round(1)))
    site.work()
    page = text(client.get(polled(response)))
    for words in ("Brier score 0.010", "← lower is better", "1 Owls your team 0.010", "2 Rooks 0.250"):
        assert words in page
