"""A throw-away site inside the benchmark's own process."""

import logging
import os
from typing import Any

import django

PAGE_TARGET = 0.3


def start_site() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    from django.core.management import call_command

    logging.disable(logging.WARNING)
    call_command("migrate", verbosity=0)


def status_of(client: Any, url: str) -> int:
    """Once the whole answer has come, streamed or not."""
    response = client.get(url)
    for _ in response:
        pass
    return int(response.status_code)


def fetch(client: Any, url: str, status: int = 200) -> None:
    if (answer := status_of(client, url)) != status:
        raise RuntimeError(f"{url} answered {answer}")
