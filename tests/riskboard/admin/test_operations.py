"""What an organiser does in the admin panel, and what it refuses."""

import io
import zipfile
from datetime import UTC, datetime

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from challenge import membership, storage
from challenge.errors import NotAllowedError
from challenge.models import Challenge, DataFile, Page, Phase, Registration, Team, Terms
from leaderboard.publication import afterwards
from leaderboard.standings import public_rows
from riskboard.accounts import people
from riskboard.admin.display import address, list_address
from scoring.evaluate import evaluate
from scoring.inputs.outcomes import read_outcomes_table
from submissions.files import predictions_of
from submissions.models import Job, Likeness, Submission
from tests import published, site
from tests.pages import after_work, browse, hidden_fields, text
from tests.panel import furnish


@pytest.fixture
def post(cast):
    client = browse(cast.organiser)
    return lambda url, **fields: text(client.post(url, fields, follow=True))


def file(data, name="file.csv"):
    return SimpleUploadedFile(name, data)


def last_record(cast):
    event = cast.challenge.audit_events.first()
    return f"{event.actor}: {event.action}: {event.detail}"


def phase_fields(phase, **changes):
    fields = {"slug": phase.slug, "kind": phase.kind, "validation": phase.validation_id, "feedback": "ladder"}
    times = {"opens_0": "2020-01-01T00:00", "opens_1": "UTC"}
    return {**fields, **times, "per_day": 5, "total": 15, **changes}


def test_pages_are_added_changed_and_deleted_on_the_record(cast, post):
    add, fields = list_address(Page, cast.challenge, "add"), {"slug": "faq", "text": "Ask.", "position": 0}
    assert "Saved “FAQ”" in post(add, title="FAQ", **fields)
    assert "already exists" in post(add, title="Again", **fields)
    page = cast.challenge.pages.get()
    post(address(page), title="Questions", **fields)
    assert last_record(cast) == "organiser: Changed a page: Questions\nTitle: “FAQ” → “Questions”"
    post(address(page, "delete"))
    assert not Page.objects.exists()


def test_terms_get_a_new_version_and_are_never_edited(cast, post):
    add = list_address(Terms, cast.challenge, "add")
    post(add, text="First")
    assert "unchanged" in post(add, text="First")
    assert "Version 2 of the terms now applies" in post(add, text="Second")
    assert browse(cast.organiser).post(address(Terms.objects.first()), {"text": "Edited"}).status_code == 403
    assert [terms.text for terms in Terms.objects.order_by("version")] == ["First", "Second"]


def test_a_deadline_is_entered_with_its_zone(cast, post):
    changes = {"closes_0": "2040-07-01T23:59", "closes_1": "Europe/Helsinki", "total": 9}
    post(address(cast.open), **phase_fields(cast.open, **changes))
    assert Phase.objects.get(pk=cast.open.pk).closes == datetime(2040, 7, 1, 20, 59, tzinfo=UTC)
    assert "Entries in all: “15” → “9”" in last_record(cast)


def test_a_form_left_open_cannot_reopen_a_closed_phase(cast, post):
    seen = hidden_fields(browse(cast.organiser).get(address(cast.open)))["seen"]
    assert "is closed" in post(address(cast.open, "close"))
    assert "has changed since" in post(address(cast.open), **phase_fields(cast.open, seen=seen))
    assert Phase.objects.get(pk=cast.open.pk).state == "closed"


def test_phases_keep_the_core_rules(cast, post):
    site.send(cast.owner, cast.challenge, "final")
    add = list_address(Phase, cast.challenge, "add")
    assert "set of its own" in post(add, **phase_fields(cast.final, slug="peek", kind="leaderboard"))
    assert "valid choice" in post(add, **phase_fields(cast.other_challenge.phases.first(), slug="theirs"))
    assert "has entries" in post(address(cast.final), **phase_fields(cast.final, kind="leaderboard"))
    assert "cannot be deleted" in post(address(cast.final, "delete"))
    twin = cast.challenge.validation_sets.create(
        name="twin", outcomes_name="twin.csv", outcomes_hash=cast.final.validation.outcomes_hash, rows=1
    )
    assert "of its own" in post(add, **phase_fields(cast.open, slug="twin", validation=twin.pk))
    assert "Saved “Round 2”" in post(add, **phase_fields(cast.open, slug="round-2"))


def test_downloads_pass_the_leak_check(cast, post):
    add = list_address(DataFile, cast.challenge, "add")
    assert "Saved" not in post(add, file=file(site.outcomes_file("final")), role="other")
    assert not DataFile.objects.exists()
    post(add, file=file(b"Read me", "notes.txt"), role="other")
    post(address(DataFile.objects.get(), "replace"), file=file(b"Read me again", "new.txt"))
    assert DataFile.objects.values_list("name", "size").get() == ("notes.txt", 13)


def test_reference_and_baselines_reach_the_leaderboard(cast, post):
    validation, data = cast.open.validation, site.predictions_file("open", 0.5, 1)
    assert "being scored" not in post(
        address(validation, "baseline"), name="Bad", file=file(b"id,score\nx,1")
    )
    post(address(validation, "reference"), file=file(data))
    post(address(validation, "baseline"), name="Age alone", file=file(data))
    site.work()
    assert {row["team"] for row in public_rows(cast.open)} == {"Reference model", "Age alone"}
    assert not Team.objects.filter(name="Bad").exists()


def test_approval_and_invitations_send_mail(
    cast, post, settings, mailoutbox, django_capture_on_commit_callbacks
):
    settings.HAS_MAIL_SERVER = True
    post(address(cast.challenge), title="Trial", needs_approval="on", invitation_only="on", is_draft="on")
    challenge = Challenge.objects.get(slug="trial")
    assert (challenge.needs_approval, challenge.invitation_only, challenge.is_draft) == (True, True, False)
    waiting = membership.register(cast.outsider, challenge, terms_version=None)
    assert "Waiting for approval: 1 participant" in text(browse(cast.organiser).get("/organise/trial/"))
    with django_capture_on_commit_callbacks(execute=True):
        post(
            list_address(Registration, challenge),
            action="approve_chosen",
            index=0,
            _selected_action=waiting.pk,
        )
        assert "ada is not an e-mail address" in post(address(challenge, "invite"), addresses="ada")
        post(address(challenge, "invite"), addresses="ada@example.org;\nAda@example.org")
    assert [mail.to for mail in mailoutbox] == [["outsider@example.org"], ["ada@example.org"]]
    assert challenge.invite_code in mailoutbox[1].body
    assert cast.outsider.registrations.get().status == "approved"
    assert challenge.invite_code not in post(address(challenge, "renew"))


def test_nobody_is_both_organiser_and_entrant(cast, post):
    assert "is in a team of this challenge" in post(address(cast.challenge, "appoint"), name="owner")
    assert "the only organiser" in post(address(cast.challenge, "dismiss"), name="organiser")
    post(address(cast.challenge, "appoint"), name="outsider")
    post(address(cast.challenge, "dismiss"), name="outsider")
    assert browse(cast.outsider).get("/organise/trial/").status_code == 404
    with pytest.raises(NotAllowedError, match="You have organised this challenge"):
        membership.enrol(cast.outsider, cast.challenge, "Insiders")


def test_disqualification_needs_a_reason_and_can_be_undone(cast, post):
    team = site.send(cast.owner, cast.challenge).team
    assert "required" in post(address(team, "disqualify"), reason=" ")
    post(address(team, "disqualify"), reason="Two accounts")
    site.work()
    assert (public_rows(cast.open), last_record(cast)) == (
        [],
        "organiser: Disqualified a team: Owls: Two accounts",
    )
    post(address(team, "reinstate"))
    assert "Another team has that name" in post(address(team), name="rooks")
    post(address(team), name="Barn owls")
    site.work()
    assert [row["team"] for row in public_rows(Phase.objects.get(pk=cast.open.pk))] == ["Barn owls"]


def test_exact_figures_agree_with_the_stored_score(cast):
    site.add_reference(cast.challenge)
    entry = site.send(cast.owner, cast.challenge)
    site.work()
    entry.refresh_from_db()
    waiting = browse(cast.organiser).post(address(entry, "figures"), follow=True)
    assert "waiting for a worker" in waiting.text
    assert "Viewed an entry's exact figures" in last_record(cast)
    page, score, validation = text(after_work(waiting)), entry.score, entry.validation
    models = {"it": predictions_of(entry, validation)}
    model = evaluate(validation.outcomes(), models, validation.settings).model("it")
    assert f"{score.value:.4f} ({score.low:.4f} to {score.high:.4f})" in page
    assert f"C-index {model['c_index']:.4f}" in page
    assert all(label in page for label in ("Bayes factor", "AUC at 12 months", "Hazard ratio"))


def test_failures_are_retried_or_excluded(cast, post):
    entry = site.send(cast.owner, cast.challenge)
    Submission.objects.update(status="failed")
    assert "Entries that could not be scored: 1" in text(browse(cast.organiser).get("/organise/trial/"))
    assert "queued again" in post(address(entry, "retry"))
    assert "Only a failed entry" in post(address(entry, "retry"))
    assert "Excluded because Wrong file" in post(address(entry, "exclude_entry"), reason="Wrong file")
    for _ in range(2):
        post(address(entry.validation, "rescore"))
    Job.objects.update(status="failed")
    newer, older = Job.objects.all()
    assert "not asked for again" in post(address(older, "retry"))
    assert "queued again" in post(address(newer, "retry"))


@pytest.mark.parametrize("operation", ["outcomes", "download"])
def test_seeing_outcomes_is_recorded(cast, post, operation):
    validation = cast.final.validation
    assert validation.outcomes().ids[7] in post(address(validation, operation))
    assert last_record(cast).startswith("organiser: Viewed hidden data: final")


def test_corrected_outcomes_are_checked_and_scored(cast, post):
    entry, url = site.send(cast.owner, cast.challenge), address(cast.open.validation, "correct")
    site.work()
    corrected = b"\n".join(site.outcomes_file("open").splitlines()[:-5])
    leak = cast.challenge.files.create(name="leak.csv", file_hash=storage.store(corrected), size=1)
    assert "leak.csv" in post(url, file=file(corrected), acknowledge="on")
    assert not Job.objects.exists()
    leak.delete()
    assert "The re-score is queued" in post(url, file=file(corrected), acknowledge="on")
    site.work()
    assert Submission.objects.get(pk=entry.pk).score.outcomes_hash == storage.digest(corrected)


def test_only_a_draft_changes_its_window_or_is_deleted(cast, post):
    site.add_reference(cast.challenge)
    site.work()
    window, delete = address(cast.open.validation, "window"), address(cast.challenge, "delete")
    assert "The window is fixed" in post(window, months="6:24")
    assert "Only a draft" in post(delete)
    Challenge.objects.update(is_draft=True)
    assert "first and last month" in post(window, months="soon")
    assert "queued" not in post(window, months="6:900")
    post(window, months="6-24")
    assert cast.challenge.validation_sets.first().months == "6:24"
    assert "Deleted the draft" in post(delete)
    assert list(Challenge.objects.all()) == [cast.other_challenge]


def test_the_bundle_is_exported_on_the_record(cast):
    response = browse(cast.organiser).post(address(cast.challenge, "export"))
    assert "challenge.toml" in zipfile.ZipFile(io.BytesIO(response.content)).namelist()
    assert "Exported the bundle" in last_record(cast)


def test_copied_predictions_are_flagged(cast):
    furnish(cast.challenge, cast.owner, cast.rival)
    assert str(Likeness.objects.get()) == "Owls and Rooks"
    assert "1 pair of teams sent near-identical" in text(browse(cast.organiser).get("/organise/trial/"))


def test_administrators_manage_accounts(cast):
    root = site.make_user("root", is_staff=True, is_superuser=True)
    client = browse(root)

    def post(user, view="change", **fields):
        return text(client.post(address(user, view), fields, follow=True))

    assert "/accounts/password/reset/key/" in post(cast.owner, "reset")
    assert "only administrator" in post(root, is_active="on")
    assert "is in a team" in post(cast.owner, is_active="on", is_superuser="on")
    assert "organiser is the only organiser" in post(cast.organiser, "delete")
    assert "Deleted the account of rival" in post(cast.rival, "delete")
    post(cast.outsider, is_active="on", is_superuser="on")
    post(cast.outsider, is_active="on")
    with pytest.raises(NotAllowedError, match="You have organised"):
        membership.enrol(cast.outsider, cast.challenge, "Insiders")


def test_a_suspended_administrator_is_no_successor(db):
    root = site.make_user("root", is_staff=True, is_superuser=True)
    site.make_user("gone", is_staff=True, is_superuser=True, is_active=False)
    with pytest.raises(NotAllowedError, match="only administrator"):
        people.delete(root)


def test_nobody_becomes_an_administrator_while_their_team_can_still_enter(cast, monkeypatch):
    monkeypatch.setattr("reporting.document.spec_as_svg", lambda spec: b"<svg/>")
    client = browse(site.make_user("root", is_staff=True, is_superuser=True))

    def promote():
        return text(client.post(address(cast.owner), {"is_active": "on", "is_superuser": "on"}, follow=True))

    site.send(cast.owner, cast.challenge, "final")
    site.work()
    for phase in ("open", "final"):
        published.close(cast, phase)
    published.publish(cast)
    late = afterwards.open_late_phase(cast.challenge, None)
    assert "is in a team" in promote()
    published.close(cast, late.slug)
    assert "Saved" in promote()


def test_the_organiser_is_told_how_a_file_of_outcomes_was_read(cast, post):
    header, *rows = site.outcomes_file("open").decode().splitlines()
    data = "\n".join([f"{header},ward", *(f"{row},Hôpital Général" for row in rows)]).encode("cp1252")
    [notice] = read_outcomes_table(data, "file.csv", cast.challenge.outcome_columns).notices
    assert notice in post(address(cast.open.validation, "correct"), file=file(data), acknowledge="on")
    site.work()
    assert notice in post(address(cast.open.validation, "outcomes"))
