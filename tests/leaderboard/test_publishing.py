"""Publication appears whole or not at all, and then stays as it is."""

import io
import json
from datetime import timedelta

import pytest
from django.utils import timezone

from challenge import opening, storage
from challenge.models import Phase
from leaderboard import standings
from leaderboard.models import Board, Publication
from leaderboard.publication import afterwards, building, obstacles, publishing, releases
from leaderboard.publication.options import Options
from reporting.archive import verify_archive
from riskboard.accounts import people
from scoring.errors import InputError
from submissions import failures, gate, intake, jobs, rescoring
from submissions.intake import Upload
from submissions.models import Submission
from tests import published, site
from tests.pages import browse, text

pytestmark = pytest.mark.usefixtures("drawing_left_out")
RESULTS = "/challenges/trial/results/"


def final_entry(trial, team="Owls"):
    entries = gate.entries_for(trial.organiser).filter(phase__slug="final", team__name=team)
    return entries.order_by("number").last()


def board(trial, slug="final"):
    return standings.public_rows(trial.challenge.phases.get(slug=slug))


def exact(publication):
    return json.loads(storage.load(publication.results_hash))


def rename(trial, old="Owls", new="Hawks"):
    team = trial.challenge.teams.get(name=old)
    team.name = new
    team.save()


def correct_outcomes(trial, name="final"):
    ids, _, time, event = site.cohort(name)
    event[:60] = 1 - event[:60]
    corrected = site.table("id,time,event", ids, time, event), "corrected.csv"
    return rescoring.request(trial.challenge.validation_sets.get(name=name), trial.organiser, corrected)


def reopen(trial):
    Phase.objects.filter(slug="final").update(closes=None)


def fail_an_entry(trial):
    Submission.objects.filter(pk=final_entry(trial).pk).update(status="failed", score=None)


def assert_nothing_is_published(trial):
    assert not Publication.objects.exists()
    assert not Phase.objects.exclude(published_at=None).exists()
    assert not Board.objects.filter(phase__slug="final").exists()
    assert not Submission.objects.exclude(published_score=None).exists()
    assert not trial.challenge.audit_events.filter(action="Published the results").exists()
    assert browse().get(RESULTS).status_code == 404


def test_the_board_the_report_and_each_entry_agree(
    trial, settings, mailoutbox, django_capture_on_commit_callbacks
):
    settings.HAS_MAIL_SERVER = True
    reopen(trial)
    published.send(trial, trial.users[1], "final", skill=0.99, seed=7)
    published.close(trial, "final")
    site.work()
    with django_capture_on_commit_callbacks(execute=True):
        results = exact(published.publish(trial, options=Options(groups=4)))

    rows = board(trial)
    assert [row["team"] for row in rows] == [model["name"] for model in results["models"]]
    assert [(row["rank"], row["verdict"]) for row in rows] == [
        (1, "ahead"),
        (2, "ahead"),
        (3, None),
        (4, "behind"),
    ]
    assert rows[0]["team"] == "Rooks"
    for row, model in zip(rows[:2], results["models"], strict=False):
        entry = final_entry(trial, row["team"])
        assert model["score"] == pytest.approx(entry.score.value, abs=1e-9)
        assert (gate.feedback(entry).score, list(gate.feedback(entry).ci)) == (row["score"], row["ci"])
    earlier = {row["team"]: row["score"] for row in board(trial, "open")}
    assert {model["name"]: model["leaderboard_score"] for model in results["models"]} == earlier
    assert len(results["clusters"]["groups"]) == 4
    assert results["variables"]["named"][0]["teams"] == 3
    assert list(results["cohort_data"]["baseline"]["n"].values()) == [400, 157, 313]
    # The leaderboard round is still open, so its outcomes are in no table.
    assert list(results["cohort_data"]["outcomes"]["groups"]) == ["training", "final-features"]
    assert trial.challenge.phases.get(slug="open").state == "open"
    assert sorted(message.to[0] for message in mailoutbox) == [user.email for user in trial.users]
    assert trial.challenge.audit_events.first().action == "Published the results"


def change_the_window(trial):
    trial.challenge.validation_sets.filter(name="final").update(months="6:24")


def fail_a_correction(trial):
    job = correct_outcomes(trial)
    type(job).objects.filter(pk=job.pk).update(status="failed")
    rescoring.request(trial.challenge.validation_sets.get(name="final"), None)
    site.work()


def share_patients(trial):
    final = trial.challenge.validation_sets.get(name="final")
    trial.challenge.validation_sets.filter(name="open").update(outcomes_hash=final.outcomes_hash)


OBSTACLES = {
    "open": (reopen, "The phase “Final” is still open"),
    "same patients": (share_patients, "The phase “Open” is still open"),
    "waiting": (
        lambda trial: Submission.objects.update(status="queued"),
        "4 entries are waiting to be scored",
    ),
    "failed": (fail_an_entry, "Retry or exclude what could not be scored: .Owls, entry 1 on final"),
    "re-score": (correct_outcomes, "The job “Re-score final” has not finished"),
    "failed correction": (fail_a_correction, "The last correction of the set “final” failed"),
    "new rules": (change_the_window, "The scoring rules have changed since the set “final” was scored"),
    "no team": (
        lambda trial: trial.challenge.teams.filter(kind="team").update(disqualified_because="Cheated"),
        "No team has a scored entry in the phase “Final”",
    ),
    "asked twice": (lambda trial: publishing.request(trial.challenge, None), "“Publish version 1” has not"),
}


@pytest.mark.parametrize(("spoil", "message"), OBSTACLES.values(), ids=OBSTACLES)
def test_what_is_in_the_way_is_named(trial, spoil, message):
    assert obstacles.to_publication(trial.challenge) == []
    spoil(trial)
    with pytest.raises(InputError, match=message):
        publishing.request(trial.challenge, trial.organiser)


def test_exclusions_and_disqualifications_are_on_the_record(trial):
    fail_an_entry(trial)
    failures.exclude(final_entry(trial), "Unreadable", trial.organiser)
    trial.challenge.teams.filter(name="Rooks").update(disqualified_because="Two accounts")
    published.publish(trial)
    page = text(browse().get(RESULTS))
    assert "Owls, entry 1 on final Unreadable" in page
    assert "Rooks Disqualified: Two accounts" in page
    assert not {"Owls", "Rooks"} & {row["team"] for row in board(trial)}


MEANWHILE = {
    "renamed": (rename, "changed while the report was being made: teams' names"),
    "excluded": (lambda trial: failures.exclude(final_entry(trial), "Late", None), "the entries that count"),
    "reopened": (reopen, "is still open"),
    "re-score asked for": (correct_outcomes, "Re-score final"),
}


@pytest.mark.parametrize(("change", "message"), MEANWHILE.values(), ids=MEANWHILE)
def test_a_change_midway_publishes_nothing(trial, monkeypatch, change, message):
    make_archive = building.make_archive
    monkeypatch.setattr(building, "make_archive", lambda *given: (change(trial), make_archive(*given))[1])
    job = publishing.request(trial.challenge, trial.organiser)
    site.work()
    job.refresh_from_db()
    assert job.status == "failed"
    assert message in job.error
    assert message in text(browse(trial.organiser).get("/organise/trial/publish/"))
    assert_nothing_is_published(trial)


def test_a_crash_in_the_last_step_publishes_nothing_and_the_next_attempt_all(trial, monkeypatch):
    with monkeypatch.context() as broken:
        broken.setattr(building, "_announce", lambda *_: 1 / 0)
        publishing.request(trial.challenge, trial.organiser)
        site.work()
    assert_nothing_is_published(trial)
    site.work()
    assert [publication.version for publication in trial.challenge.publications.all()] == [1]
    assert len(board(trial)) == 4


def test_newer_methods_allow_a_new_version(trial, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr("leaderboard.publication.contents.FORMAT", 1)
        published.publish(trial)
    assert publishing.request(trial.challenge, None, note="Upgraded").title == "Publish version 2"


def test_an_old_request_cannot_be_retried_over_a_newer_version(trial):
    old = publishing.request(trial.challenge, trial.organiser, note="Old")
    type(old).objects.update(status="failed")
    published.publish(trial)
    rename(trial)
    jobs.retry(old)
    site.work()
    old.refresh_from_db()
    assert old.error == "Another version has been published since this one was asked for."


@pytest.mark.parametrize("slug", ["final", "open"], ids=["final phase", "leaderboard only"])
def test_nothing_changes_until_a_new_version(trial, slug):
    if slug == "open":
        Submission.objects.filter(validation__name="final").delete()
        trial.challenge.phases.filter(slug="final").delete()
        published.close(trial, "open")
    first = published.publish(trial)
    with pytest.raises(InputError, match="nothing in it has changed since"):
        publishing.request(trial.challenge, None, note="Again")
    entry = Submission.objects.get(phase__slug=slug, team__name="Owls")

    def seen():
        pages = [RESULTS, f"{RESULTS}v1/model-1/", f"/challenges/trial/leaderboard/{slug}.csv"]
        own = gate.feedback(gate.entries_for(trial.users[0]).get(pk=entry.pk))
        return [text(browse().get(page)) for page in pages], board(trial, slug), own.score, own.ci

    before = seen()
    assert ("chosen by its score on these same patients" in before[0][0]) == (slug == "open")
    correct_outcomes(trial, slug)
    rename(trial)
    trial.challenge.teams.filter(name="Rooks").update(disqualified_because="Two accounts")
    people.delete(trial.users[2])
    site.work()
    assert seen() == before
    page = text(browse(trial.organiser).get("/organise/trial/publish/"))
    assert "differ from version 1 in the outcomes or scoring rules; the entries that count" in page

    with pytest.raises(InputError, match="needs a note"):
        publishing.request(trial.challenge, None, note=" ")
    published.publish(trial, note="Sixty outcomes were wrong.")
    _, rows, own_score, _ = seen()
    assert own_score == next(row["score"] for row in rows if row["team"] == "Hawks") != before[2]
    assert "Version 2 of" in text(browse().get(RESULTS))
    earlier = text(browse().get(first.get_absolute_url()))
    assert "Version 2 replaced it" in earlier
    assert "Sixty outcomes were wrong." in earlier
    assert "Owls" in earlier


def add_cohort(trial, **options):
    outcomes = site.outcomes_file("third", 266), "third.csv"
    teams = trial.challenge.teams.filter(name="Owls")
    options = {"months": "6:24", "teams": teams, "title": "A third trial"} | options
    return afterwards.add_further_validation(trial.challenge, "third", outcomes, trial.organiser, **options)


def test_further_validation_and_late_entries_stay_sealed_until_a_new_version(trial):
    with pytest.raises(InputError, match="Publish the results first"):
        add_cohort(trial)
    first = published.publish(trial)
    ranking = board(trial)
    third = add_cohort(trial, reference=Upload(site.predictions_file("third", 0.6, 9, 266), "reference.csv"))
    late = afterwards.open_late_phase(trial.challenge, trial.organiser)
    with pytest.raises(InputError, match="open already"):
        afterwards.open_late_phase(trial.challenge, trial.organiser)
    upload = Upload(site.predictions_file("third", 0.9, 1, 266), "scores.csv")
    with pytest.raises(InputError, match="teams that the organisers have invited"):
        intake.submit(trial.users[1], third, upload)
    entries = [intake.submit(trial.users[0], third, upload)]
    entries.append(published.send(trial, trial.users[1], "late", skill=1))
    site.work()

    for entry in gate.entries_for(trial.organiser).filter(pk__in=[entry.pk for entry in entries]):
        assert (gate.feedback(entry).status, gate.feedback(entry).score) == ("scored", None)
    assert board(trial, "late") == board(trial, "third") == []
    with pytest.raises(InputError, match="“Late entries” is still open"):
        publishing.request(trial.challenge, None, note="Too soon")
    with pytest.raises(InputError, match="“Late entries” can still take entries"):
        releases.release_exact(first, trial.organiser)

    published.close(trial, late.slug)
    second = exact(published.publish(trial, note="A late entry."))
    assert (second["further"], second["models"][-1]["name"]) == ([], "Rooks (late)")
    assert board(trial) == ranking
    assert [row["rank"] for row in board(trial, "late")] == [None, None]
    assert "Rooks" in text(browse().get("/challenges/trial/leaderboard/late/"))

    published.close(trial, "third")
    newest = published.publish(trial, note="A third trial.")
    [further] = exact(newest)["further"]
    assert (further["months"], further["n"]) == ("6:24", 266)
    assert [row["team"] for row in board(trial, "third")] == ["Owls", further["reference"]]
    assert "Further validation: A third trial" in text(browse().get(f"{RESULTS}v3/further-1/"))
    assert verify_archive(io.BytesIO(storage.load(newest.archive_hash))).differences == []


def test_published_outcomes_are_no_download_while_late_entries_are_open(trial):
    published.publish(trial)
    late = afterwards.open_late_phase(trial.challenge, trial.organiser)
    outcomes = "answers.csv", site.outcomes_file("final"), "other", trial.organiser
    with pytest.raises(InputError, match=r"answers\.csv"):
        opening.add_file(trial.challenge, *outcomes)
    published.close(trial, late.slug)
    assert opening.add_file(trial.challenge, *outcomes).name == "answers.csv"


REFUSED_COHORTS = {
    "bad reference": ({"reference": Upload(b"id,score\nTHIRD-00000,1\n", "reference.csv")}, "reference.csv"),
    "past deadline": ({"closes": timezone.now() - timedelta(days=1)}, "That deadline has passed"),
    "outcomes among the features": ({"features": (site.outcomes_file("third", 266), "f.csv")}, "f.csv"),
}


@pytest.mark.parametrize(("options", "message"), REFUSED_COHORTS.values(), ids=REFUSED_COHORTS)
def test_a_refused_cohort_leaves_nothing_behind(trial, options, message):
    published.publish(trial)
    files = trial.challenge.files.count()
    with pytest.raises(InputError, match=message):
        add_cohort(trial, **options)
    assert (trial.challenge.validation_sets.count(), trial.challenge.files.count()) == (2, files)


def test_a_download_that_repeats_patients_is_left_out_and_named(trial):
    training = trial.challenge.files.get(name="training.csv")
    trial.challenge.files.create(name="again.csv", role="training", file_hash=training.file_hash, size=1)
    results = exact(published.publish(trial))
    assert sum(results["cohort_data"]["baseline"]["n"].values()) == 870
    assert "described without again.csv, which repeats patients" in results["credit"]
