"""Log lines that hold no secret and no outcome.

Paths carry invitation and reset keys, and an exception's text can quote a patient's row. So a request is
named by its route, an exception by its type and place, and other libraries' messages lose their values.
"""

import json
import logging
import time
import traceback
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from typing import Any

from django.http import HttpRequest, HttpResponse

OWN_PACKAGES = ("riskboard", "leaderboard", "submissions", "challenge", "reporting", "baselines", "scoring")
METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")
requests = logging.getLogger("riskboard.requests")


def log_requests(respond: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    def middleware(request: HttpRequest) -> HttpResponse:
        started = time.perf_counter()
        response = respond(request)
        if request.path != "/healthz" or response.status_code != 200:
            facts = {"status": response.status_code, "ms": round(1000 * (time.perf_counter() - started), 1)}
            requests.info("Request", extra={"request": request, "facts": facts})
        return response

    return middleware


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return json.dumps(_describe(record))


class PlainLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = _describe(record)
        facts = " ".join(line[name] for name in ("method", "route", "exception") if line.get(name))
        return "\n  ".join([line["message"] + (facts and f" ({facts})"), *line.get("trace", [])])


def _describe(record: logging.LogRecord) -> dict[str, Any]:
    line: dict[str, Any] = {
        "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
        "level": record.levelname.lower(),
        "logger": record.name,
        "pid": record.process,
        "message": _message(record),
    }
    request = getattr(record, "request", None)
    if isinstance(request, HttpRequest):
        line["method"] = request.method if request.method in METHODS else "other"
        line["route"] = request.resolver_match and f"/{request.resolver_match.route}"
    line |= getattr(record, "facts", {})
    if record.exc_info and record.exc_info[1] is not None:
        line["exception"] = type(record.exc_info[1]).__name__
        frames = traceback.walk_tb(record.exc_info[2])
        line["trace"] = [f"{f.f_globals.get('__name__')}:{row} in {f.f_code.co_name}" for f, row in frames]
    return line


def _message(record: logging.LogRecord) -> str:
    if record.name.partition(".")[0] in OWN_PACKAGES:
        return record.getMessage()
    if record.name == "django.request":
        return "Request failed"
    if record.name.startswith("django.security."):
        return f"Request refused: {record.name.rpartition('.')[2]}"
    if not isinstance(record.msg, str):
        return type(record.msg).__name__
    if not record.args:
        return record.msg.partition(": ")[0]  # Its values are already in it, by custom after a colon.
    if isinstance(record.args, Mapping):
        return record.msg % {name: _masked(value) for name, value in record.args.items()}
    return record.msg % tuple(map(_masked, record.args))


def _masked(value: object) -> object:
    if isinstance(value, BaseException):
        return type(value).__name__
    return value if isinstance(value, int | float) else "..."
