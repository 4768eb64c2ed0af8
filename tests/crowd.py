"""Many teams at once on a live site's challenge `trial`. Tests and benchmarks use it."""

import subprocess
import sys
from pathlib import Path


def run_beside(site, module, *arguments, **options):
    """Start a module of this checkout with the site's settings."""
    command = [sys.executable, "-m", module, *map(str, arguments)]
    return subprocess.Popen(
        command, env=site.environment, cwd=Path(__file__).parents[1], text=True, **options
    )


def add_teams(site, count):
    """Each new team's name, and its one member's API token."""
    with run_beside(site, "tests.crowd", count, stdout=subprocess.PIPE) as process:
        tokens = process.stdout.read().split()
    assert (process.returncode, len(tokens)) == (0, count)
    return {f"Team {number}": token for number, token in enumerate(tokens)}


def main(count):
    from django.contrib.auth.models import User
    from django.db import transaction

    from challenge import access, membership
    from riskboard.models import Token

    challenge = access.challenge_called("trial")
    with transaction.atomic():
        for number in range(count):
            user = User.objects.create_user(f"member-{number}")
            membership.enrol(user, challenge, f"Team {number}")
            print(Token.issue(user, "crowd"))


if __name__ == "__main__":
    from riskboard.startup import load_django

    load_django()
    main(int(sys.argv[1]))
