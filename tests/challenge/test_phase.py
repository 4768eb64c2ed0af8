import pytest
from django.core.exceptions import ValidationError
from django.utils import timezone

from challenge.models import Phase
from tests import site


@pytest.mark.parametrize(
    ("kind", "on", "cause"),
    [
        ("leaderboard", "final", "set of its own"),
        ("further", "open", "set of its own"),
        ("final", "final", "one final phase"),
        ("late", "final", "published"),
    ],
)
def test_phases_that_would_unseal_a_set(cast, kind, on, cause):
    phase = Phase(challenge=cast.challenge, slug="new", kind=kind, validation=getattr(cast, on).validation)
    with pytest.raises(ValidationError, match=cause):
        phase.full_clean()


def test_only_late_entries_follow_publication(cast):
    Phase.objects.update(published_at=timezone.now())
    Phase(challenge=cast.challenge, slug="late", kind="late", validation=cast.final.validation).full_clean()
    with pytest.raises(ValidationError, match="only late entries"):
        Phase(challenge=cast.challenge, slug="again", validation=cast.open.validation).full_clean()


def test_a_final_phase_with_entries_cannot_become_a_leaderboard(cast):
    site.send(cast.owner, cast.challenge, "final")
    cast.final.kind = "leaderboard"
    with pytest.raises(ValidationError, match="has entries"):
        cast.final.full_clean()
