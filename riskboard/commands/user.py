import secrets
import sys

import click


@click.group("user")
def command() -> None:
    """Make users, and help them back into their accounts."""


@command.command()
@click.argument("name")
@click.option("--organiser", is_flag=True, help="May set up challenges, and sees only their own.")
@click.option("--admin", is_flag=True, help="Administers the site: all users and all challenges.")
@click.option("--email", default="", help="An address, taken as verified.")
@click.option("--join", metavar="CHALLENGE/TEAM", help="Join as approved and with the terms accepted.")
@click.option("--password-stdin", is_flag=True, help="Read the password instead of generating one.")
def add(name: str, organiser: bool, admin: bool, email: str, join: str | None, password_stdin: bool) -> None:
    """Make a user. The last line printed is their API token."""
    from riskboard.startup import open_site

    slug, _, team = (join or "").partition("/")
    if join is not None and not (slug and team):
        raise click.BadParameter("write it as CHALLENGE/TEAM.", param_hint="--join")
    password = sys.stdin.readline().rstrip("\r\n") if password_stdin else secrets.token_urlsafe(12)
    if not password:
        raise click.BadParameter("standard input held no password.", param_hint="--password-stdin")
    open_site()
    from django.db import transaction

    from challenge import access, membership
    from riskboard.accounts import people
    from riskboard.models import Token

    with transaction.atomic():
        user = people.create(name, password, email=email, organiser=organiser, admin=admin)
        if join:
            membership.enrol(user, access.challenge_called(slug), team)
        token = Token.issue(user, "Made with the account")
    click.echo(f"User: {user.username}")
    if not password_stdin:
        click.echo(f"Password: {password}")
    click.echo(f"API token:\n{token}")


@command.command()
@click.argument("name")
@click.option("--second-factor", is_flag=True, help="Also remove their second factor.")
def reset(name: str, second_factor: bool) -> None:
    """Print a link at which a user chooses a new password."""
    from riskboard.startup import open_site

    open_site()
    from riskboard.accounts import people

    click.echo(people.reset_link(people.named(name), without_second_factor=second_factor))
