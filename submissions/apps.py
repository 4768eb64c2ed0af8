from django.apps import AppConfig


class SubmissionsConfig(AppConfig):
    name = "submissions"

    def ready(self) -> None:
        from submissions import failures, tasks  # noqa: F401  They register a receiver and the tasks.
