"""Challenges that are ready to publish, or published."""

from types import SimpleNamespace

from challenge import phases
from challenge.bundle.reading import read_bundle
from leaderboard.publication import publishing
from riskboard.bundles.importing import import_bundle
from submissions import intake, write_ups
from tests import bundles, site

SKILLS = {"Owls": 0.9, "Rooks": 0.5, "=Wrens <b>": 0.1}


def ready(folder, kind="survival", *, closed=True):
    """Three teams and a reference, with entries in the leaderboard round and the final phase."""
    organiser = site.make_user("organiser", is_staff=True)
    bundle = read_bundle(bundles.write_bundle(folder / "bundle", kind, bootstraps=200))
    challenge = import_bundle(bundle, None, organiser=organiser)
    trial = SimpleNamespace(challenge=challenge, organiser=organiser, kind=kind, users=[])
    for seed, (team, skill) in enumerate(SKILLS.items()):
        user = site.make_member(challenge, f"user{seed}", team)
        trial.users.append(user)
        write_up(trial, user, consent=seed != 1)
        for phase in ("open", "final"):
            send(trial, user, phase, skill, seed)
    site.work()
    if closed:
        close(trial, "final")
    return trial


def write_up(trial, user, *, consent):
    text = f"The method of **{user}**."
    write_ups.save(
        user, trial.challenge, text=text, code_url="", variables=["psa"], shares_predictions=consent
    )


def send(trial, user, slug, skill=0.8, seed=0):
    phase = trial.challenge.phases.get(slug=slug)
    data = bundles.predictions_file(trial.kind, phase.validation.name, skill, seed)
    return intake.submit(user, phase, intake.Upload(data, "scores.csv"))


def close(trial, slug):
    phases.close(trial.challenge.phases.get(slug=slug), trial.organiser)


def publish(trial, **options):
    job = publishing.request(trial.challenge, trial.organiser, **options)
    site.work()
    job.refresh_from_db()
    assert job.status == "done", job.error
    return trial.challenge.publications.first()
