"""E-mail to participants. Everything that it says is on the site too, so it may fail."""

import logging
from collections.abc import Iterable

from django.conf import settings
from django.core.mail import send_mass_mail
from django.db import transaction

logger = logging.getLogger(__name__)


def notify(addresses: Iterable[str], subject: str, text: str, path: str) -> None:
    """After the commit, send each address its own message, with a link to `path` on this site."""
    if not settings.HAS_MAIL_SERVER:
        return
    body = f"{text}\n\n{settings.MAIL_SITE_URL}{path}\n"
    messages = [(" ".join(subject.split()), body, None, [address]) for address in set(addresses) if address]

    def send() -> None:
        try:
            send_mass_mail(messages)
        except OSError as error:
            logger.error("Could not send %d e-mails: %s", len(messages), type(error).__name__)

    transaction.on_commit(send)
