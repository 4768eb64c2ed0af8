"""The state of the queues, for Prometheus. It is read from the database, so any web process can answer."""

from collections.abc import Iterator
from datetime import timedelta

from django.conf import settings
from django.db.models import Count, Min, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import GaugeMetricFamily

from submissions import leases
from submissions.models import Job, Submission, Work, Worker

SILENCE = timedelta(seconds=15)
GAUGES = {
    "queue_depth": "Entries or jobs that wait for a worker.",
    "queue_running": "Entries or jobs that a worker is working on.",
    "queue_age_seconds": "Time since the oldest unfinished entry or job arrived; 0 without one.",
    "queue_failed": "Entries or jobs that have failed and have not been retried.",
    "workers": "Worker processes that were heard from just now.",
}


def live_workers() -> QuerySet[Worker]:
    return Worker.objects.filter(seen_at__gte=timezone.now() - SILENCE)


def _measure(kind: type[Work]) -> dict[str, float]:
    unfinished = leases.rows(kind).filter(status__in=[*Work.PENDING, Work.Status.FAILED])
    groups = list(unfinished.order_by().values_list("status").annotate(Count("pk"), Min("created_at")))
    counts = {status: count for status, count, _ in groups}
    now = timezone.now()
    oldest = min((first for status, _, first in groups if status in Work.PENDING), default=now)
    return {
        "queue_depth": counts.get(Work.Status.QUEUED, 0),
        "queue_running": counts.get(Work.Status.RUNNING, 0),
        "queue_age_seconds": (now - oldest).total_seconds(),
        "queue_failed": counts.get(Work.Status.FAILED, 0),
        "workers": live_workers().filter(queue=kind.queue).count(),
    }


class Queues:
    def collect(self) -> Iterator[GaugeMetricFamily]:
        measured = {kind.queue: _measure(kind) for kind in (Submission, Job)}
        for name, meaning in GAUGES.items():
            gauge = GaugeMetricFamily(f"riskboard_{name}", meaning, labels=["queue"])
            for queue, values in measured.items():
                gauge.add_metric([queue], values[name])
            yield gauge


@never_cache
def metrics(request: HttpRequest) -> HttpResponse:
    if not settings.METRICS_TOKEN:
        raise Http404
    if not constant_time_compare(
        request.headers.get("Authorization", ""), f"Bearer {settings.METRICS_TOKEN}"
    ):
        return HttpResponse(status=401, headers={"WWW-Authenticate": "Bearer"})
    return HttpResponse(generate_latest(Queues()), CONTENT_TYPE_PLAIN_0_0_4)
