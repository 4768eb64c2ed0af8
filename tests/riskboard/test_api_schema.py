"""Requests that schemathesis makes up from the API's own schema, sound and unsound."""

from collections import Counter

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from challenge import opening, phases
from leaderboard.publication import publishing
from riskboard.models import Token
from riskboard.wsgi import application
from tests import site

EXAMPLES = 15
SEEDED = settings(derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]


@pytest.fixture
def unhurried(settings):
    settings.API_REQUESTS_PER_SECOND = 100_000


def test_no_request_gets_a_server_error_or_an_undeclared_answer(transactional_db, cast, unhurried):
    opening.add_file(cast.challenge, "notes.txt", b"Simulated.", "other", cast.organiser)
    entry = site.send(cast.owner, cast.challenge)
    site.work()
    site.send(site.make_member(cast.other_challenge, "abroad", "Auks"), cast.other_challenge, "final")
    site.work()
    for phase in cast.other_challenge.phases.all():
        phases.close(phase, None)
    publishing.request(cast.other_challenge, None)
    site.work()
    real = {"slug": "trial", "phase": "open", "name": "notes.txt", "id": str(entry.pk)}
    invite_code = cast.challenge.teams.get(name="Rooks").invite_code
    newcomer = site.make_member(cast.challenge, "newcomer", "Newts")
    tokens = [Token.issue(user, "test") for user in (cast.owner, newcomer, cast.outsider, cast.organiser)]
    answers = {}

    def try_out(operation):
        statuses = answers[operation.label] = Counter()
        names = real | {"slug": "elsewhere"} if operation.path.endswith("/results") else real

        def call(case, token, is_real):
            if is_real:
                case.path_parameters = {name: names[name] for name in case.path_parameters or ()}
            case.headers["Authorization"] = f"Bearer {token}"
            response = case.call()
            statuses[response.status_code] += 1
            # A made-up name with a slash in it is another address, which no route of the API answers.
            is_routed = is_real or response.status_code not in (301, 404, 405)
            case.validate_response(response, checks=CHECKS if is_routed else [not_a_server_error])

        # What is drawn varies with the modules that are loaded, so reaching each route is not left to it.
        @settings(SEEDED, max_examples=1)
        @given(case=operation.as_strategy(GenerationMode.POSITIVE))
        def sound(case):
            if isinstance(case.body, dict) and "invite_code" in case.body:
                case.body["invite_code"] = invite_code
            for token in tokens:
                call(case, token, is_real=True)

        @settings(SEEDED, max_examples=EXAMPLES)
        @given(
            case=st.one_of(operation.as_strategy(mode) for mode in GenerationMode),
            token=st.sampled_from([tokens[0], *tokens]),
            is_real=st.sampled_from([True, True, True, False]),
        )
        def any_kind(case, token, is_real):
            call(case, token, is_real)

        sound()
        any_kind()

    for found in schemathesis.openapi.from_wsgi("/api/v1/openapi.json", application).get_all_operations():
        try_out(found.ok())

    assert 200 in answers["GET /api/v1/challenges/{slug}/results"]
    turned_away = [label for label, statuses in answers.items() if statuses.keys() <= {401, 403, 404}]
    assert (len(answers) >= 20, turned_away) == (True, []), str(answers)
