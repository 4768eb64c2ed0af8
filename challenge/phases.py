"""Closing a phase."""

from django.db import transaction
from django.utils import timezone

from challenge import audit
from challenge.access import Visitor
from challenge.models import Phase


@transaction.atomic
def close(phase: Phase, actor: Visitor | None) -> None:
    """End a phase now. One that has ended already stays as it is."""
    phase = phase.locked()
    now = timezone.now()
    if phase.has_ended:
        return
    phase.opens, phase.closes = min(phase.opens, now), now
    phase.save()
    audit.record(phase.challenge, actor, "Closed a phase", phase.slug)
