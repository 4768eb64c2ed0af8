from django.apps import AppConfig


class SubmissionsConfig(AppConfig):
    name = "submissions"

    def ready(self) -> None:
        from submissions import baselines, failures, tasks  # noqa: F401  They register receivers and the tasks.
