import numpy as np
import pytest
from django.utils import timezone

from challenge import opening, organisers
from challenge.models import Phase
from challenge.review import UnansweredError
from scoring.errors import InputError
from tests import simulated
from tests.bundles import blurred, csv, features_with, patients
from tests.pages import after_work, browse


@pytest.fixture
def draft(cast):
    cast.challenge.is_draft = True
    cast.challenge.save()
    return cast.challenge


def test_the_figures_count_each_set(draft):
    review = opening.review(draft)
    assert review.can_open
    assert [(each.name, each.readiness.patients, each.readiness.events) for each in review.sets] == [
        (name, size, simulated.cohort(name)[3].sum()) for name, size in simulated.SIZES.items()
    ]


def test_a_draft_that_leaks_stays_private(draft):
    opening.add_file(draft, "all.csv", simulated.outcomes_file("final"), "other", None)
    with pytest.raises(InputError, match="holds the outcome"):
        opening.open_challenge(draft, None, answers=[leak.key for leak in opening.review(draft).leaks])
    draft.refresh_from_db()
    assert draft.is_draft


def test_answers_on_the_check_page_are_kept_and_audited(draft, cast, client):
    opening.add_file(draft, "x.csv", features_with(blurred), "features", None)
    draft.validation_sets.filter(name="open").update(months="6:42")
    client.force_login(cast.other_organiser)
    assert client.post("/organise/trial/check/").status_code == 404
    client.force_login(cast.organiser)
    held = after_work(client.post("/organise/trial/check/", follow=True))
    assert held.status_code == 422
    answers = {f"answer-{n}": topic["keep_value"] for n, topic in enumerate(held.context["topics"])}
    assert (
        "The challenge is open"
        in after_work(client.post("/organise/trial/check/", answers, follow=True)).text
    )
    draft.refresh_from_db()
    assert opening.review(draft).can_open
    assert draft.validation_sets.get(name="open").allow_few_events
    assert draft.audit_events.filter(actor="organiser", action__startswith="Acknowledged").count() == 2


def test_files_added_to_an_open_challenge_are_checked(cast):
    challenge = cast.challenge
    with pytest.raises(InputError, match="holds the follow-up time"):
        opening.add_file(challenge, "x.csv", features_with(np.copy), "other", None, acknowledge=True)
    with pytest.raises(UnansweredError, match="follows the follow-up time closely"):
        opening.add_file(challenge, "x.csv", features_with(blurred), "other", None)
    with pytest.raises(InputError, match="points outside"):
        opening.add_file(challenge, "../x.csv", b"text", "other", None)
    assert not challenge.files.exists()
    opening.add_file(challenge, "x.csv", features_with(blurred), "other", None, acknowledge=True)
    assert opening.review(challenge).can_open


def test_published_outcomes_may_be_released(cast):
    Phase.objects.filter(pk=cast.final.pk).update(published_at=timezone.now())
    assert opening.add_file(cast.challenge, "final.csv", simulated.outcomes_file("final"), "other", None).pk
    with pytest.raises(InputError, match="holds the outcome"):
        opening.add_file(cast.challenge, "open.csv", simulated.outcomes_file("open"), "other", None)


def test_a_further_set_passes_the_same_check(cast):
    challenge, outcomes = cast.challenge, (simulated.outcomes_file("more", 300), "more.csv")
    with pytest.raises(InputError, match="share 157 ids"):
        opening.add_validation_set(challenge, "again", (simulated.outcomes_file("open"), "open.csv"), None)
    earlier = opening.add_file(challenge, "earlier.csv", outcomes[0], "training", None)
    with pytest.raises(InputError, match=r"earlier\.csv: Column"):
        opening.add_validation_set(challenge, "more", outcomes, None)
    earlier.delete()
    features = ("more.csv", csv(patients("survival", "more", 300)[0]), "features")
    assert opening.add_validation_set(challenge, "more", outcomes, None, downloads=[features]).rows == 300
    assert [file.name for file in challenge.files.all()] == ["more.csv", "more-template.csv"]


def test_a_new_leaderboard_cannot_use_sealed_patients(cast):
    copy = cast.final.validation
    copy.pk, copy.name = None, "copy"
    copy.save()
    opening.check_phase(cast.open)
    with pytest.raises(InputError, match="share 313 ids"):
        opening.check_phase(Phase(challenge=cast.challenge, slug="extra", validation=copy))


def test_a_team_member_cannot_become_an_organiser(cast):
    with pytest.raises(InputError, match="is in a team"):
        organisers.appoint(cast.owner, cast.challenge, None)


def test_the_check_page_keeps_a_review_only_while_it_holds(draft, cast):
    client, url = browse(cast.organiser), "/organise/trial/check/"
    assert "waiting for a worker" in client.get(url).text
    assert "The check is passed" in after_work(client.get(url)).text
    assert "The check is passed" in client.get(url).text
    opening.add_file(draft, "all.csv", simulated.outcomes_file("final"), "other", None)
    assert "The check is passed" not in client.get(url).text
    assert "holds the outcome" in after_work(client.get(url)).text
