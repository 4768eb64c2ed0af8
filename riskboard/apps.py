from typing import Any

from django.apps import AppConfig
from django.contrib.auth.signals import user_logged_in
from django.http import HttpRequest


class RiskboardConfig(AppConfig):
    name = "riskboard"
    default = True

    def ready(self) -> None:
        from riskboard import broker  # noqa: F401  It becomes Celery's current app.

        user_logged_in.connect(_clear_expired_sessions)


def _clear_expired_sessions(request: HttpRequest, **_: Any) -> None:
    """Log-ins are what fills the table, so clearing it then needs no schedule."""
    request.session.clear_expired()
