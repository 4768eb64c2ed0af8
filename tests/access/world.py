"""One challenge at each stage of its life, with secrets that cannot be mistaken and names that bite."""

import json
from datetime import timedelta
from types import SimpleNamespace

from django.utils import timezone

from challenge import membership, phases
from challenge.bundle.reading import read_zip
from challenge.models import Challenge, SetUp
from challenge.models.validation import standings_changed
from leaderboard.publication import afterwards, publishing, releases
from riskboard.admin import figures
from riskboard.bundles.importing import import_bundle
from riskboard.models import Token
from submissions import failures, intake, leases, write_ups
from submissions.models import Likeness, Score, Submission
from tests import bundles, simulated, site
from tests.access.hostile import hostile

STAGES = (
    "draft",
    "upcoming",
    "open",
    "closed",
    "published",
    "invitation-only",
    "afterwards",
    "released",
)
"""From `closed` on there is a preview, and then a published version. `afterwards` has a late and a further
phase open. In `released`, the outcomes and the consenting team's predictions are out."""

TIME_ENDING = ".731946"
SEEDS = {"open": 3141592653589, "final": 2718281828459, "more": 1618033988749}
# No real score is this large, so no other number on a page can round to one of these.
NOT_STANDING, SEALED, SUPERSEDED = 7283.6172946, 6394.5283917, 5917.4391628
FILE_MARKS = {"owner": "0.4815162342", "rival": "0.8675309113"}
FAILURE = "KeyError in a patient's row"
DOWNLOAD = "For participants' eyes"
COLUMN = hostile("column")
BASELINE = f"""
[[baseline]]
name = {json.dumps(hostile("baseline"))}
calculator = true
method = "cox"
"""


def outcomes_file(name, size=None):
    ids, _, time, event = simulated.cohort(name, size)
    return simulated.table("id,time,event", ids, [f"{days}{TIME_ENDING}" for days in time], event)


def quoted(text):
    return '"' + text.replace('"', '""') + '"'


def bundle():
    files = bundles.bundle_files(bootstraps=200)
    for name in simulated.SIZES:
        files[f"hidden/{name}.csv"] = outcomes_file(name)
    for name in ("training.csv", "open-features.csv", "final-features.csv"):
        files[name] = files[name].replace(b"psa", quoted(COLUMN).encode(), 1)
    files["terms.md"] = files["description.md"] = hostile("Markdown", markdown=True).encode()
    files["challenge.toml"] += BASELINE.encode()
    return read_zip(bundles.zipped(files), "trial.zip")


def build(stage):
    world = _open_challenge()
    challenge, organiser = world.challenge, world.people["organiser"]
    world.stage, world.is_published = stage, STAGES.index(stage) >= STAGES.index("published")
    if STAGES.index(stage) >= STAGES.index("closed"):
        phases.close(challenge.phases.get(slug="final"), organiser)
        publishing.request_preview(challenge, organiser)
        site.work()
    if world.is_published:
        failures.exclude(world.entries["failed"], hostile("exclusion"), organiser)
        publishing.request(challenge, organiser)
        site.work()
    if stage == "afterwards":
        _go_on(world)
    if stage == "released":
        for release in (releases.release_exact, releases.release_predictions):
            release(challenge.publications.get(), organiser)
    if stage == "upcoming":
        challenge.phases.update(opens=timezone.now() + timedelta(days=1))
    flags = {"is_draft": stage == "draft", "invitation_only": stage == "invitation-only"}
    Challenge.objects.filter(pk=challenge.pk).update(**flags)
    assert not challenge.jobs.exclude(status="done").values_list("error", flat=True)
    _plant_scores(world)
    return world


def _open_challenge():
    people = {
        name: site.make_user(name, is_staff=name.endswith("organiser"))
        for name in ("outsider", "owner", "rival", "other-organiser", "organiser")
    }
    people["administrator"] = site.make_user("administrator", is_staff=True, is_superuser=True)
    for name, user in people.items():
        user.username = hostile(name)
        user.save()
    site.make_challenge("elsewhere", people["other-organiser"])
    challenge = import_bundle(bundle(), None, organiser=people["organiser"])
    challenge.title, challenge.summary, challenge.credit = map(hostile, ("title", "summary", "credit"))
    challenge.save()
    for validation in challenge.validation_sets.all():
        challenge.validation_sets.filter(pk=validation.pk).update(seed=SEEDS[validation.name])
    challenge.phases.filter(slug="open").update(title=hostile("phase"))
    texts = {"title": hostile("heading"), "text": hostile("Markdown", markdown=True)}
    challenge.pages.create(slug="rules", **texts)
    challenge.announcements.create(**texts)
    download = challenge.files.create(
        name=hostile("download"),
        description=hostile("description"),
        file_hash=site.storage.store(DOWNLOAD.encode()),
        size=len(DOWNLOAD),
    )
    set_up = SetUp.objects.create(owner=people["organiser"])
    set_up.uploads.create(purpose="patients", name=hostile("table"), data=outcomes_file("final"))
    world = SimpleNamespace(
        challenge=challenge,
        people=people,
        download=download,
        set_up=set_up,
        baseline=challenge.baselines.get(),
        tokens={name: Token.issue(user, hostile("token")) for name, user in people.items()},
        teams={name: membership.enrol(people[name], challenge, hostile(f"{name}s")) for name in FILE_MARKS},
        entries={},
    )
    world.registrations = list(challenge.registrations.values_list("pk", flat=True))
    _enter(world)
    world.figures = figures.request_for(
        Submission.objects.get(pk=world.entries["counting"].pk), people["organiser"]
    )
    site.work()
    return world


def _enter(world):
    for name in world.teams:
        write_ups.save(
            world.people[name],
            world.challenge,
            text=f"The {name}'s method. {hostile('write-up', markdown=True)}",
            code_url='https://example.org/"onx="1',
            variables=[COLUMN],
            shares_predictions=name == "rival",
        )
    for label, name, phase, skill in (
        ("standing", "owner", "open", 0.9),
        ("not standing", "owner", "open", 0.2),
        ("superseded", "owner", "final", 0.4),
        ("counting", "owner", "final", 0.9),
        ("rival standing", "rival", "open", 0.5),
        ("rival counting", "rival", "final", 0.5),
    ):
        world.entries[label] = _send(world, name, phase, skill)
    site.work()
    earlier, later = world.entries["counting"], world.entries["rival counting"]
    Likeness.objects.create(earlier=earlier, later=later, correlation=1)
    world.entries["failed"] = failed = _send(world, "owner", "open", 0.7)
    Submission.objects.filter(pk=failed.pk).update(status="failed", error=FAILURE)
    failed.refresh_from_db()
    leases.work_failed.send(Submission, work=failed)


def _go_on(world):
    challenge, organiser = world.challenge, world.people["organiser"]
    afterwards.open_late_phase(challenge, organiser)
    outcomes = (outcomes_file("more", 150), hostile("outcomes"))
    further = afterwards.add_further_validation(
        challenge, "more", outcomes, organiser, title=hostile("further"), teams=[world.teams["owner"]]
    )
    challenge.validation_sets.filter(pk=further.validation_id).update(seed=SEEDS["more"])
    for phase in ("late", "more"):
        world.entries[phase] = _send(world, "owner", phase, 0.6)
    site.work()


def _send(world, name, slug, skill):
    phase = world.challenge.phases.get(slug=slug)
    data = simulated.predictions_file(phase.validation.name, skill, len(world.entries), phase.validation.rows)
    _, first, *rest = data.decode().splitlines()
    lines = [f"id,{quoted(hostile('score'))}", f"{first.split(',')[0]},{FILE_MARKS[name]}", *rest]
    upload = intake.Upload("\n".join(lines).encode(), hostile(f"{name}-file"), hostile("score"))
    return intake.submit(world.people[name], phase, upload)


def _plant_scores(world):
    """Note the real scores, then swap those that nobody may see for ones that show at any rounding."""
    world.scores = [
        number
        for score in Score.objects.filter(submission__team__challenge=world.challenge)
        for number in (score.value, score.low, score.high)
    ]
    planted = {"not standing": NOT_STANDING, "superseded": SUPERSEDED, "late": SEALED, "more": SEALED}
    if not world.is_published:
        planted |= {"counting": SEALED, "rival counting": SEALED}
    for label in planted.keys() & world.entries.keys():
        value = planted[label]
        scores = Score.objects.filter(submission=world.entries[label])
        assert scores.update(value=value, low=value - 0.1, high=value + 0.1)
    standings_changed(world.challenge.pk)
    site.work()
