"""Logs, metrics and limits, without a server."""

import json
import logging
from datetime import timedelta

import pytest
from django.contrib.sessions.models import Session
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from riskboard.hosting.logs import JsonLines, PlainLines
from submissions.models import Submission, Worker
from tests import site

SECRET = "hunter2"


def test_a_request_is_logged_by_its_route(client, db, caplog):
    caplog.set_level(logging.INFO, "riskboard.requests")
    client.post(f"/accounts/first/{SECRET}/?key={SECRET}", {"password": SECRET})
    client.get(f"/{SECRET}")
    client.get("/healthz")
    lines = [json.loads(JsonLines().format(record)) for record in caplog.records]
    assert [(line["method"], line["route"], line["status"]) for line in lines] == [
        ("POST", "/accounts/first/<slug:key>/", 404),
        ("GET", None, 404),
    ]
    assert SECRET not in str(lines)


@pytest.mark.parametrize("form", [JsonLines, PlainLines])
def test_an_exception_is_logged_by_type_and_place(client, db, caplog, monkeypatch, form):
    def read_outcome():
        raise ValueError(f"Patient {SECRET} died on day 12")

    monkeypatch.setattr("riskboard.accounts.people.first_run_key", read_outcome)
    client.raise_request_exception = False
    assert client.get(f"/accounts/first/{SECRET}/").status_code == 500
    log = "".join(map(form().format, caplog.records))
    assert all(part in log for part in ("ValueError", "in read_outcome", "/accounts/first/<slug:key>/"))
    assert SECRET not in log


FOREIGN = {
    "a path": ("gunicorn.error", "Error in %s (pid %d)", (f"/{SECRET}", 7), "Error in ... (pid 7)"),
    "formatted": ("gunicorn.error", f"Invalid request: {SECRET}", (), "Invalid request"),
    "an exception": ("celery.app.trace", "Raised %(exc)s", ({"exc": KeyError(SECRET)},), "Raised KeyError"),
    "a host": ("django.security.DisallowedHost", SECRET, (), "Request refused: DisallowedHost"),
}


@pytest.mark.parametrize(("logger", "message", "values", "expected"), FOREIGN.values(), ids=FOREIGN)
def test_other_libraries_messages_lose_their_values(logger, message, values, expected):
    record = logging.LogRecord(logger, logging.ERROR, "", 0, message, values, None)
    assert json.loads(JsonLines().format(record))["message"] == expected


def test_metrics_need_their_token(client, settings):
    assert client.get("/metrics", headers={"Authorization": "Bearer "}).status_code == 404
    settings.METRICS_TOKEN = SECRET
    assert client.get("/metrics").status_code == 401
    assert client.get("/metrics", headers={"Authorization": "Bearer wrong"}).status_code == 401


def test_metrics_give_depth_age_failures_and_workers(client, cast, settings):
    now = timezone.now()
    for seed, (status, age) in enumerate([("queued", 600), ("queued", 5), ("failed", 9000), ("done", 9000)]):
        entry = site.send(cast.owner, cast.challenge, seed=seed)
        Submission.objects.filter(pk=entry.pk).update(status=status, created_at=now - timedelta(seconds=age))
    Worker.objects.create(name="alive", queue="scoring", seen_at=timezone.now())
    Worker.objects.create(name="gone", queue="scoring", seen_at=now - timedelta(minutes=1))
    settings.METRICS_TOKEN = SECRET
    text = client.get("/metrics", headers={"Authorization": f"Bearer {SECRET}"}).text
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    assert {s.name: s.value for s in samples if s.labels == {"queue": "scoring"}} == {
        "riskboard_queue_depth": 2,
        "riskboard_queue_running": 0,
        "riskboard_queue_age_seconds": pytest.approx(630, abs=30),
        "riskboard_queue_failed": 1,
        "riskboard_workers": 1,
    }
    assert [s.value for s in samples if s.labels == {"queue": "jobs"}] == [0] * 5


NULS = {
    "path": ("/admin/auth/user/a%00/change/", None, 404),
    "query": ("/challenges/trial/?page=%00", None, 400),
    "form": ("/accounts/tokens/", {"name": "a\0"}, 400),
    "log-in": ("/accounts/login/", {"login": "a\0", "password": "b"}, 400),
    "API": ("/api/v1/challenges/a%00", None, 404),
}


@pytest.mark.parametrize(("path", "form", "status"), NULS.values(), ids=NULS)
def test_nul_characters_never_reach_the_database(client, cast, path, form, status):
    client.force_login(cast.owner)
    assert (client.post(path, form) if form else client.get(path)).status_code == status


def test_forms_go_only_to_this_site(client, db):
    assert "form-action 'self'" in client.get("/").headers["Content-Security-Policy"].split("; ")


def test_a_log_in_clears_expired_sessions(client, db):
    for key, days in (("expired", -1), ("current", 1)):
        Session.objects.create(session_key=key, expire_date=timezone.now() + timedelta(days=days))
    client.force_login(site.make_user("ada"))
    assert {"expired", "current"} & set(Session.objects.values_list("pk", flat=True)) == {"current"}
