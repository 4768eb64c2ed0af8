import pytest
from django.utils import timezone

from challenge.errors import NotAllowedError
from challenge.models import Phase
from scoring.errors import InputError
from submissions import write_ups
from submissions.models import WriteUp
from tests.pages import HOSTILE, browse, text

URL = "/challenges/trial/write-up/"
VALUES = {
    "text": "Cox\nmodel",
    "code_url": "https://example.org/x",
    "variables": ["psa"],
    "shares_predictions": True,
}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"code_url": "javascript:go()"}, "Link to code: Enter a valid URL."),
        ({"variables": ["height"]}, "height is not one of the available choices"),
        ({"text": "x" * 50_001}, "at most 50000 characters"),
        ({"text": "a\0b"}, "Null characters"),
    ],
)
def test_bad_values_are_refused(cast, change, message):
    with pytest.raises(InputError, match=message):
        write_ups.save(cast.owner, cast.challenge, **VALUES | change)
    assert not WriteUp.objects.exists()


def test_a_team_shares_one_write_up_that_stays_text(cast):
    browse(cast.owner).post(URL, VALUES | {"text": f"</textarea>{HOSTILE}"})
    response = browse(cast.teammate).get(URL)
    assert HOSTILE in text(response)
    assert "<img" not in response.text
    assert HOSTILE not in text(browse(cast.rival).get(URL))
    assert browse(cast.outsider).post(URL, VALUES).status_code == 403
    assert WriteUp.objects.get().variables == ["psa"]


def test_a_refused_form_keeps_what_was_typed(cast):
    response = browse(cast.owner).post(URL, VALUES | {"text": "An hour's work", "code_url": "nowhere"})
    assert (response.status_code, "An hour's work" in text(response)) == (422, True)


def test_after_publication_only_consent_changes(cast):
    write_ups.save(cast.owner, cast.challenge, **VALUES)
    Phase.objects.update(published_at=timezone.now())
    with pytest.raises(NotAllowedError, match="only your consent"):
        write_ups.save(cast.owner, cast.challenge, **VALUES | {"text": "Better"})
    cast.challenge.terms.create(version=1, text="New terms")
    assert browse(cast.owner).post(URL, {}).status_code == 302
    assert WriteUp.objects.values(*VALUES).get() == VALUES | {"shares_predictions": False}
