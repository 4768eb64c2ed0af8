from django.apps import AppConfig


class RiskboardConfig(AppConfig):
    name = "riskboard"
    default = True

    def ready(self) -> None:
        from riskboard import broker  # noqa: F401  It becomes Celery's current app.
