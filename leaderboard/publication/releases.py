"""Making public what a version keeps back. Each release is on the record, and cannot be undone."""

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from challenge import audit
from challenge.errors import NotAllowedError
from challenge.models import Phase
from leaderboard.models import Publication
from leaderboard.publication.scope import taking_entries


def release_exact(publication: Publication, actor: User | None) -> None:
    """The exact report, and with it every patient's id and outcome."""
    _release(publication, "exact_released_at", "Released the exact report and the outcomes", actor)


def release_predictions(publication: Publication, actor: User | None) -> None:
    """Those of the teams that consent at the time of each download."""
    _release(publication, "predictions_released_at", "Released consenting teams' predictions", actor)


def held_back_by(publication: Publication) -> list[Phase]:
    """While a phase on its patients can take entries, nothing is released, nor an earlier release served."""
    phases = publication.phases.select_related("validation__challenge")
    return taking_entries(publication.challenge, {phase.validation for phase in phases})


@transaction.atomic
def _release(publication: Publication, field: str, action: str, actor: User | None) -> None:
    for phase in publication.phases.order_by("pk"):
        phase.locked()
    if phases := held_back_by(publication):
        raise NotAllowedError(f"The phase “{phases[0]}” can still take entries on these patients. Close it.")
    if Publication.objects.filter(pk=publication.pk, **{field: None}).update(**{field: timezone.now()}):
        audit.record(publication.challenge, actor, action, f"Version {publication.version}")
    publication.refresh_from_db()
