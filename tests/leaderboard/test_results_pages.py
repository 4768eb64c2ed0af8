"""Who may read which form of the results, and what the public form holds."""

import html
import io
import json
import re
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor, as_completed

import pytest
from click.testing import CliRunner
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile

from challenge import storage
from challenge.models import Challenge, Phase
from leaderboard.models import Preview, Publication
from leaderboard.publication import afterwards, drawing, editions, painter
from riskboard.commands import verify
from tests import bundles, published, site
from tests.pages import browse, polled, text

RESULTS = "/challenges/trial/results/"
PUBLISH = "/organise/trial/publish/"
PATIENT_ID = re.compile(rb"(FINAL|OPEN|TRAIN)-\d{5}")
quickly = pytest.mark.usefixtures("drawing_left_out")


def members(response):
    with zipfile.ZipFile(io.BytesIO(response.getvalue())) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def press(client, action, **fields):
    return client.post(PUBLISH, {"action": action, "groups": 3, "cohorts": "on", **fields}, follow=True)


@pytest.mark.parametrize("kind", ["survival", "binary", "categories"])
def test_nothing_public_holds_a_patient_id_and_the_archive_verifies(db, sent_tasks, tmp_path, kind):
    trial = published.ready(tmp_path, kind)
    published.publish(trial)
    visitor = browse()
    waiting, seen = {RESULTS, f"{RESULTS}v1/compare-1-2/", "/api/v1/challenges/trial/results"}, set()
    while waiting:
        seen.add(address := waiting.pop())
        response = visitor.get(address)
        assert response.status_code == 200, address
        assert not PATIENT_ID.search(response.getvalue()), address
        if address.endswith("/"):
            assert "<b>" not in response.text
            links = map(html.unescape, re.findall(rf'(?:href|src)="({RESULTS}[^"#]*)', response.text))
            # A PDF is made from the SVG, and the other models' figures as the first's.
            waiting |= {link for link in links if not re.search(r"\.pdf|model-[2-9].*\.svg", link)} - seen
    assert {"report.html", "results.json", "ranking.svg", "ranking.csv"} < {a.split("/")[-1] for a in seen}
    assert {f"{RESULTS}v1/{key}/" for key in ("model-4", "meta-analysis", "cohorts", "methods")} < seen
    assert visitor.get(f"{RESULTS}v1/files/ranking.pdf").getvalue().startswith(b"%PDF")

    organiser = browse(trial.organiser)
    assert PATIENT_ID.search(organiser.get(f"{RESULTS}v1-exact/files/results.json").getvalue())
    (tmp_path / "archive.zip").write_bytes(organiser.get(f"{RESULTS}v1/files/archive.zip").getvalue())
    assert CliRunner().invoke(verify.command, [str(tmp_path / "archive.zip")]).exit_code == 0
    press(organiser, "release-exact", version=1, sure="on")
    outcomes = members(visitor.get(f"{RESULTS}v1-exact/files/outcomes.zip"))["final.csv"]
    features, outcome = bundles.patients(kind, "final")
    assert outcomes.replace(b".0,", b",") == bundles.csv({"id": features["id"], **outcome})


@quickly
def test_hidden_forms_are_for_this_challenges_organisers_and_audited(trial):
    organiser = browse(trial.organiser)
    press(organiser, "preview")
    site.work()
    published.publish(trial)
    hidden = [
        *(f"{RESULTS}{edition}/" for edition in ("preview", "preview-public", "v1-exact")),
        *(f"{RESULTS}v1-exact/files/{name}" for name in ("results.json", "report.html", "outcomes.zip")),
        *(f"{RESULTS}{name}" for name in ("v1-exact/files/ranking.csv", "v1/files/archive.zip")),
    ]
    others = [browse(), browse(trial.users[0]), browse(site.make_user("other", is_staff=True))]
    for address in hidden:
        assert [other.get(address).status_code for other in others] == [404] * 3, address
        response = organiser.get(address)
        assert response.status_code == 200
        assert "private" in response["Cache-Control"]
    for address in (PUBLISH, f"{PUBLISH}progress/"):
        assert [other.get(address).status_code for other in others] == [302, 404, 404]
    assert [other.post(PUBLISH, {"action": "late"}).status_code for other in others] == [302, 404, 404]
    log = trial.challenge.audit_events
    assert log.filter(action="Viewed hidden results", actor="organiser").count() == 3
    assert log.filter(action="Downloaded the archive").count() == 1

    unknown = ["v2/", "v0/", "v1/model-9/", "v1/compare-1-1/", "v1/files/none.svg", "v1/files/ranking.png"]
    for address in (
        *unknown,
        "v1/files/outcomes.zip",
        "v1/files/predictions.zip",
        "preview/files/report.html",
    ):
        assert organiser.get(RESULTS + address).status_code == 404, address
    Challenge.objects.update(invitation_only=True)
    for address in (RESULTS, f"{RESULTS}v1/files/ranking.svg", "/api/v1/challenges/trial/results"):
        assert others[0].get(address).status_code == 404
    assert "private" in others[1].get(f"{RESULTS}v1/files/ranking.svg")["Cache-Control"]


@quickly
def test_preview_while_open_then_close_and_publish(db, sent_tasks, tmp_path):
    trial = published.ready(tmp_path, closed=False)
    organiser = browse(trial.organiser)
    assert "“Final” is still open" in text(organiser.get(PUBLISH))
    assert press(organiser, "publish").status_code == 422
    assert "Patient groups: Ensure this value" in text(press(organiser, "preview", groups=1))
    progress = polled(press(organiser, "preview", groups=2))
    assert "waiting for a worker" in text(organiser.get(progress))
    site.work()
    assert organiser.get(progress)["HX-Refresh"] == "true"
    assert "Owls" in text(organiser.get(f"{RESULTS}preview/"))
    assert 'value="2"' in organiser.get(PUBLISH).text
    assert browse().get(RESULTS).status_code == 404
    assert browse().get("/api/v1/challenges/trial/results").status_code == 404

    assert "Tick the box" in text(press(organiser, "close", phase="final"))
    press(organiser, "close", phase="final", sure="on")
    press(organiser, "publish", groups=2)
    site.work()
    assert "Version 1 is published. It agrees with the live data." in text(organiser.get(PUBLISH))
    results = json.loads(browse().get("/api/v1/challenges/trial/results?version=1").getvalue())
    assert (results["form"], len(results["clusters"]["groups"])) == ("public", 2)
    assert browse().get("/api/v1/challenges/trial/results?version=2").status_code == 404


@quickly
def test_comparing_and_caching(trial):
    published.publish(trial)
    visitor = browse()
    assert (
        visitor.get(f"{RESULTS}v1/compare/?first=model-3&second=model-1").url == f"{RESULTS}v1/compare-3-1/"
    )
    for query in ("first=model-1&second=model-1", "first=model-1&second=//elsewhere"):
        assert "Choose two different models" in text(visitor.get(f"{RESULTS}v1/compare/?{query}"))
    figure = visitor.get(address := f"{RESULTS}v1/files/ranking.svg")
    assert figure["Content-Type"] == "image/svg+xml"
    assert figure["Content-Security-Policy"].endswith("sandbox")
    assert visitor.get(address, headers={"If-None-Match": figure["ETag"]}).status_code == 304


@quickly
def test_slow_drawing_holds_only_a_few_threads(trial):
    published.publish(trial)
    go_on = threading.Event()
    with ThreadPoolExecutor(drawing.MOST_WAITING + 1) as pool:
        slow = [
            pool.submit(drawing.in_turn, f"slow {n}", lambda: go_on.wait(60) and b"drawn")
            for n in range(drawing.MOST_WAITING + 1)
        ]
        try:
            refused = next(as_completed(slow))
            assert isinstance(refused.exception(), drawing.BusyError)
            busy = browse().get(f"{RESULTS}v1/files/ranking.pdf")
            assert (busy.status_code, busy["Retry-After"]) == (503, "1")
            for address in (RESULTS, f"{RESULTS}v1/files/ranking.svg", f"{RESULTS}v1/files/report.html"):
                assert browse().get(address).status_code == 200
        finally:
            go_on.set()
    assert [each.result() for each in slow if each is not refused] == [b"drawn"] * drawing.MOST_WAITING


@quickly
def test_released_predictions_follow_consent(trial):
    published.publish(trial)
    organiser, visitor, address = browse(trial.organiser), browse(), f"{RESULTS}v1/files/predictions.zip"
    assert "Tick the box" in text(press(organiser, "release-predictions", version=1))
    assert visitor.get(address).status_code == 404
    press(organiser, "release-predictions", version=1, sure="on")
    assert trial.challenge.audit_events.first().action == "Released consenting teams' predictions"

    def released():
        return {name.partition("-")[2]: data for name, data in members(visitor.get(address)).items()}

    assert released().keys() == {"", "owls/final.csv", "wrens-b/final.csv"}
    assert released()["owls/final.csv"] == bundles.predictions_file("survival", "final", 0.9, 0)
    published.write_up(trial, trial.users[0], consent=False)
    assert released().keys() == {"", "wrens-b/final.csv"}
    assert visitor.get(f"{RESULTS}v1-exact/").status_code == 404
    assert "a late entry would show nothing" in text(press(organiser, "late"))


@quickly
def test_a_release_is_not_served_while_a_phase_takes_entries(trial):
    published.publish(trial)
    late = afterwards.open_late_phase(trial.challenge, None)
    published.close(trial, late.slug)
    press(browse(trial.organiser), "release-exact", version=1, sure="on")
    exact = f"{RESULTS}v1-exact/files/results.json"
    assert json.loads(browse().get(exact).getvalue())["form"] == "organiser"
    assert browse().get(f"{RESULTS}v1-exact/files/archive.zip").status_code == 404
    Phase.objects.filter(pk=late.pk).update(closes=None)
    assert browse().get(exact).status_code == 404


@quickly
def test_a_cohort_is_added_and_teams_invited_from_the_page(
    trial, settings, mailoutbox, django_capture_on_commit_callbacks
):
    published.publish(trial)
    settings.HAS_MAIL_SERVER = True
    organiser, teams = browse(trial.organiser), dict(trial.challenge.teams.values_list("name", "pk"))

    def add(outcomes):
        fields = {"title": "Third trial", "months": "6:24", "teams": [teams["Owls"]]}
        fields["outcomes"] = SimpleUploadedFile("third.csv", outcomes)
        return press(organiser, "further", **{f"further-{name}": value for name, value in fields.items()})

    refused = add(site.outcomes_file("final"))
    assert "needs patients, and ids, of its own" in text(refused)
    assert "With the columns id, time, event." in text(refused)
    boxes = re.findall(r'name="further-teams" value="(\d+)"( checked)?> ([^<]*)', refused.text)
    assert (str(teams["Owls"]), " checked", "Owls") in boxes
    assert sorted(label for _, ticked, label in boxes if not ticked) == ["=Wrens &lt;b&gt;", "Rooks"]
    with django_capture_on_commit_callbacks(execute=True):
        added = text(add(b"Third trial\n" + site.outcomes_file("third", 266)))
        assert "“Third trial” is open to the invited teams" in added
        assert "third.csv: Passed over 1 row above the table." in added
        both = {"third-trial-teams": [teams["Owls"], teams["Rooks"]]}
        assert "Invited: Owls, Rooks." in text(press(organiser, "invite", phase="third-trial", **both))
    assert [message.to for message in mailoutbox] == [[user.email] for user in trial.users[:2]]
    assert "/challenges/trial/submit/third-trial/" in mailoutbox[0].body


def test_the_painter_recovers_from_a_figure_that_ends_it():
    with pytest.raises(OSError, match="The process that draws figures stopped"):
        painter.paint("not a figure", "svg")
    assert painter.paint('{"data": {"values": [{}]}, "mark": "point"}', "svg").startswith(b"<svg")


@quickly
def test_pages_are_read_from_pieces_and_an_edition_without_any_reads_the_same(trial):
    published.publish(trial)
    whole = trial.challenge.publications.get().public_hash

    def pages():
        editions._report.cache_clear()
        drawing._small.clear()
        return [text(browse().get(f"{RESULTS}v1/{key}/")) for key in ("ranking", "compare-1-2", "downloads")]

    Publication.objects.update(public_hash="0" * 64)
    from_pieces = pages()
    assert "Owls" in from_pieces[0]
    Publication.objects.update(public_hash=whole, public_pieces_hash="")
    assert pages() == from_pieces


@quickly
def test_a_replaced_preview_leaves_no_files_even_after_a_crash(trial, monkeypatch):
    def files_of_a_preview(groups):
        press(browse(trial.organiser), "preview", groups=groups)
        site.work()
        return [value for name, value in Preview.objects.values().get().items() if storage.names_a_file(name)]

    with monkeypatch.context() as crashing:
        crashing.setattr(storage, "set_aside", lambda _: 1 / 0)
        hashes = [*files_of_a_preview(2), *files_of_a_preview(3)]
    site.work()
    assert [default_storage.exists(storage.name_of(each)) for each in hashes] == [False] * 4 + [True] * 4
