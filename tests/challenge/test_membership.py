import pytest

from challenge import access, membership
from challenge.errors import ConflictError, NotAllowedError
from challenge.models import Challenge, Team
from scoring.errors import InputError
from tests import site


def test_each_version_of_the_terms_is_accepted_anew(cast):
    cast.challenge.terms.create(version=1, text="Do not re-identify patients.")
    with pytest.raises(NotAllowedError, match="terms"):
        access.require_data_access(cast.owner, cast.challenge)
    with pytest.raises(ConflictError, match="version 1"):
        membership.register(cast.owner, cast.challenge, terms_version=None)
    registration = membership.register(cast.owner, cast.challenge, terms_version=1)
    assert access.require_participant(cast.owner, cast.challenge) == registration


def test_approval_comes_before_the_data(cast):
    cast.challenge.needs_approval = True
    membership.register(cast.outsider, cast.challenge, terms_version=None)
    with pytest.raises(NotAllowedError, match="approval"):
        access.require_data_access(cast.outsider, cast.challenge)


def test_nobody_moves_once_their_team_has_submitted(cast):
    rooks = Team.objects.get(name="Rooks")
    with pytest.raises(ConflictError, match="already in a team"):
        membership.join_team(cast.teammate, rooks)
    membership.leave_team(cast.teammate, cast.challenge)
    membership.join_team(cast.teammate, rooks)
    site.send(cast.rival, cast.challenge)
    with pytest.raises(NotAllowedError, match="nobody can leave"):
        membership.leave_team(cast.teammate, cast.challenge)
    membership.leave_team(cast.owner, cast.challenge)
    assert not Team.objects.filter(name="Owls").exists()


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        (" owls ", "Another team"),
        ("reference MODEL", "kept for"),
        ("", "1 to 80"),
        ("Ow\u200bls", "invisible"),
    ],
)
def test_refused_team_names(cast, name, cause):
    membership.register(cast.outsider, cast.challenge, terms_version=None)
    with pytest.raises(InputError, match=cause):
        membership.create_team(cast.outsider, cast.challenge, name)


@pytest.mark.parametrize(
    ("hidden_by", "readers"), [("is_draft", ["organiser"]), ("invitation_only", ["owner", "organiser"])]
)
def test_who_finds_a_hidden_challenge(cast, hidden_by, readers):
    Challenge.objects.update(**{hidden_by: True})
    people = ("owner", "outsider", "organiser", "other_organiser")
    assert [name for name in people if cast.challenge in access.visible_to(getattr(cast, name))] == readers
