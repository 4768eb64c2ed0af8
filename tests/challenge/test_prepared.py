from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta, timezone

import pytest
from django.db import connection
from django.db.transaction import TransactionManagementError
from django.forms import model_to_dict

from challenge.models import Team
from challenge.prepared import Prepared
from submissions.models import Submission
from tests import site


def entries(key, name, since):
    related = Submission.objects.select_related("team", "score", "validation__challenge")
    return related.filter(created_at__gte=since, team__name=name, status="queued").exclude(pk=key)


def teams_called(name):
    return Team.objects.filter(name=name)


def described(entry):
    rows = (entry, entry.team, entry.validation)
    return [*map(model_to_dict, rows), entry.pk, entry.created_at, entry.score, entry.validation.settings]


def test_each_call_gives_what_the_ordinary_query_gives(cast):
    sent = [site.send(user, cast.challenge) for user in (cast.owner, cast.rival, cast.owner, cast.owner)]
    prepared, sizes = Prepared(entries), set()
    for name in ("Owls", "Rooks", "%s", "Owls' OR ''='"):
        for left_out in sent:
            for first in sent:
                values = left_out.pk, name, first.created_at.astimezone(timezone(timedelta(hours=-5)))
                found = prepared(*values)
                assert list(map(described, found)) == list(map(described, entries(*values)))
                sizes.add(len(found))
    assert sizes == {0, 1, 2, 3}


def test_results_are_fresh_and_take_one_query(cast, django_assert_num_queries):
    prepared = Prepared(teams_called)
    prepared.get("Owls").disqualified_because = "Never saved"
    assert prepared.get("Owls").disqualified_because == ""
    Team.objects.filter(name="Owls").update(name="Larks")
    with django_assert_num_queries(1):
        assert prepared.first("Owls") is None
    with pytest.raises(Team.DoesNotExist):
        prepared.get("Owls")


def test_a_key_may_have_64_bits(cast):
    team = cast.challenge.teams.create(pk=2**40, name="Larks")
    assert team.locked().name == "Larks"


@pytest.mark.django_db(transaction=True)
def test_threads_get_their_own_rows(cast):
    prepared = Prepared(teams_called)

    def ask(name):
        try:
            return {prepared.get(name).name for _ in range(200)}
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(ask, ["Owls", "Rooks"] * 2)) == [{"Owls"}, {"Rooks"}] * 2


@pytest.mark.django_db(transaction=True)
def test_a_lock_outside_a_transaction_is_refused(cast):
    site.send(cast.owner, cast.challenge)
    with pytest.raises(TransactionManagementError):
        cast.open.locked()


def test_only_a_prepared_query_keeps_its_plan_on_postgresql(cast):
    def plans():
        if connection.vendor != "postgresql":
            return 0
        with connection.cursor() as cursor:
            cursor.execute("SELECT count(*) FROM pg_prepared_statements")
            return cursor.fetchone()[0]

    def codes(name):
        return teams_called(name).values_list("invite_code", "kind")

    before = plans()
    assert len(codes("Owls")) == 1
    assert plans() == before
    assert len(Prepared(codes)("Owls")) == 1
    assert plans() == before + (connection.vendor == "postgresql")
