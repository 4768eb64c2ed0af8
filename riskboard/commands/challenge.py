import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from django.contrib.auth.models import User

    from challenge.models import Challenge


@click.group("challenge")
def command() -> None:
    """Import, open, export and run challenges. These work whether or not the site is running."""


def _open_site() -> None:
    from riskboard.startup import open_site

    open_site()


def _challenge(slug: str) -> "Challenge":
    _open_site()
    from challenge.access import challenge_called

    return challenge_called(slug)


def _address(challenge: "Challenge") -> str:
    from django.conf import settings

    return f"{settings.KNOWN_SITE_URL}/challenges/{challenge.slug}/"


def _organiser(name: str) -> "User":
    from riskboard.accounts.people import named
    from scoring.errors import InputError

    user = named(name)
    if not user.is_staff:
        raise InputError(f"{user} is not an organiser. Use `riskboard challenge grant` after the import.")
    return user


@command.command("import")
@click.argument("bundle", type=click.Path(exists=True, path_type=Path))
@click.option("--organiser", metavar="NAME", help="Who runs it; by default, the site's only organiser.")
def import_(bundle: Path, organiser: str | None) -> None:
    """Make a challenge from a folder or zip. It is public at once, unless it says `draft = true`."""
    _open_site()
    from django.contrib.auth.models import User

    from challenge.bundle.reading import read_bundle
    from riskboard import waiting
    from riskboard.bundles.importing import import_bundle
    from riskboard.terminal import progress_bar

    candidates = [_organiser(organiser)] if organiser else User.objects.filter(is_staff=True, is_active=True)
    user = candidates[0] if len(candidates) == 1 else None
    notices: list[str] = []
    with progress_bar() as progress:
        challenge = import_bundle(
            read_bundle(bundle), None, organiser=user, progress=progress, notify=notices.append
        )
        for job in challenge.jobs.order_by("created_at"):
            waiting.see_through(job, progress)
        waiting.score_pending(challenge, progress)
    for notice in notices:
        click.echo(notice, err=True)
    click.echo(f"Imported {challenge.slug}{' as a draft' * challenge.is_draft}: {_address(challenge)}")
    if user is None:
        click.echo(f"It has no organiser yet. Run: riskboard challenge grant {challenge.slug} NAME", err=True)


@command.command()
@click.argument("slug")
@click.argument("name")
def grant(slug: str, name: str) -> None:
    """Make a user an organiser of a challenge."""
    challenge = _challenge(slug)
    from challenge.organisers import appoint
    from riskboard.accounts.people import named

    appoint(named(name), challenge, None)
    click.echo(f"{name} organises {slug}.")


@command.command("list")
def list_() -> None:
    """Show each challenge with its phases and organisers, separated by tabs."""
    _open_site()
    from challenge.models import Challenge

    for challenge in Challenge.objects.order_by("slug").prefetch_related("phases", "organisers"):
        phases = ", ".join(f"{phase.slug} ({phase.state})" for phase in challenge.phases.all())
        organisers = ", ".join(user.username for user in challenge.organisers.all()) or "no organiser"
        state = (
            "draft" if challenge.is_draft else "invitation only" if challenge.invitation_only else "public"
        )
        click.echo("\t".join([challenge.slug, state, challenge.title, phases, organisers]))


@command.command("open")
@click.argument("slug")
@click.option("--acknowledge", metavar="KEY", multiple=True, help="Answer a question of the opening check.")
def open_(slug: str, acknowledge: tuple[str, ...]) -> None:
    """Check a draft, and make it public."""
    import shlex

    challenge = _challenge(slug)
    from challenge.opening import open_challenge
    from challenge.review import UnansweredError
    from scoring.errors import InputError

    try:
        open_challenge(challenge, None, answers=acknowledge)
    except UnansweredError as error:
        problems = (f"{q.text} To go on, add: --acknowledge {shlex.quote(q.key)}" for q in error.questions)
        raise InputError(*problems, source=slug) from error
    click.echo(f"{slug} is open: {_address(challenge)}")


@command.command()
@click.argument("slug")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def export(slug: str, file: Path) -> None:
    """Write a challenge's bundle as a zip. It holds the hidden outcomes."""
    challenge = _challenge(slug)
    from riskboard.bundles.exporting import export_bundle

    data = export_bundle(challenge, None)
    with open(file, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as target:
        target.write(data)
    click.echo(f"Wrote {file}. It holds the hidden outcomes: keep it from participants.")


@command.command()
@click.argument("slug")
@click.argument("phase")
def close(slug: str, phase: str) -> None:
    """End a phase now, score the entries that are still waiting, and look for copies."""
    challenge = _challenge(slug)
    from challenge import phases
    from riskboard import waiting
    from riskboard.terminal import progress_bar
    from scoring.errors import InputError
    from submissions import likeness

    known = {each.slug: each for each in challenge.phases.all()}
    if phase not in known:
        raise InputError(f"{slug} has no phase called {phase}. It has: {', '.join(known)}.")
    phases.close(known[phase], None)
    with progress_bar() as progress:
        waiting.score_pending(challenge, progress)
        if job := likeness.request_if_due(challenge):
            waiting.see_through(job, progress)
    click.echo(f"The phase {phase} of {slug} is closed.")


@command.command()
@click.argument("slug")
def rescore(slug: str) -> None:
    """Score every entry again. Each set's scores are swapped in at once."""
    challenge = _challenge(slug)
    from riskboard import waiting
    from riskboard.terminal import progress_bar
    from submissions import rescoring

    with progress_bar() as progress:
        waiting.score_pending(challenge, progress)
        for validation in challenge.validation_sets.all():
            waiting.see_through(rescoring.request(validation, None), progress)
    click.echo(f"Re-scored {slug}.")


@command.command()
@click.argument("slug")
@click.option("--note", default="", help="What has changed. Every version but the first needs one.")
@click.option("--groups", type=click.IntRange(2, 26), help="Patient groups in the meta-analysis.")
@click.option("--cohorts/--no-cohorts", default=None, help="Describe the patients of the downloads.")
@click.option("--cohort-column", metavar="NAME", help="The downloads' column that names each cohort.")
def publish(slug: str, note: str, **given: object) -> None:
    """Publish the results, or a new version of them."""
    challenge = _challenge(slug)
    from leaderboard.publication import options, publishing
    from riskboard import waiting
    from riskboard.terminal import progress_bar

    changed = {name: value for name, value in given.items() if value is not None}
    chosen = options.last_published(challenge).model_copy(update=changed)
    with progress_bar() as progress:
        waiting.score_pending(challenge, progress)
        waiting.see_through(publishing.request(challenge, None, note=note, options=chosen), progress)
    click.echo(f"Published version {challenge.publications.count()}: {_address(challenge)}results/")


@command.command()
@click.argument("slug")
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--public", is_flag=True, help="The public form, from which no outcome can be read.")
@click.option("--version", type=click.IntRange(1), help="An earlier version than the newest.")
def report(slug: str, folder: Path, public: bool, version: int | None) -> None:
    """Write the organiser's report with its archive. Before publication, write a preview."""
    challenge = _challenge(slug)
    from leaderboard.publication.exporting import export_report
    from riskboard.terminal import progress_bar

    with progress_bar() as progress:
        written = export_report(challenge, folder, progress, public=public, version=version)
    warning = "" if public else " It holds the hidden outcomes: keep it from participants."
    click.echo(f"Wrote {written} to {folder / 'index.html'}.{warning}")
