"""Prometheus metrics.

Those named `fivewire_shared_*` are read from the database, so they cover workers too, and every
server reports the same.
"""

import collections
import logging
import threading
from collections.abc import Iterator
from typing import NamedTuple

from django.db.models import Count, Min, Q
from prometheus_client import PROCESS_COLLECTOR, Counter, Gauge, Histogram, disable_created_metrics
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from channels_core import clock
from channels_core.metrics import SECONDS_BUCKETS, commit_requests, commit_seconds
from channels_core.models import Delivery, Head, Job, LogRow
from channels_core.registry import registry
from channels_core.vocabulary import Status
from channels_core.wakeups import hub
from ops import background
from screening.selectors import backlog

logger = logging.getLogger(__name__)
disable_created_metrics()  # type: ignore[no-untyped-call]

# The values of the label `door`. They are fixed, since a path may hold a name or a secret.
_ENDPOINTS = {
    "/api/v1/messages": "send",
    "/api/v1/messages/batch": "batch",
    "/api/v1/inbox": "inbox",
    "/api/v1/acks": "acks",
    "/api/v1/gate": "gate",
    "/mcp": "mcp",
    **dict.fromkeys(["/healthz", "/readyz", "/metrics"], "probe"),
}
_PREFIXES = {"/api/v1/hooks/": "webhook", "/api/": "api", "/static/": "static", "": "page"}

_responses = Counter("fivewire_requests", "HTTP responses.", ["door", "status"])
_response_seconds = Histogram(
    "fivewire_request_seconds", "Time to respond, with any wait.", ["door"], buckets=SECONDS_BUCKETS
)
open_sockets = Gauge("fivewire_open_sockets", "Open WebSockets.")


def record_response(path: str, status: int, seconds: float) -> None:
    name = _ENDPOINTS.get(path) or next(v for k, v in _PREFIXES.items() if path.startswith(k))
    _responses.labels(name, status).inc()
    _response_seconds.labels(name).observe(seconds)
    if logger.isEnabledFor(logging.DEBUG):
        fields = {"door": name, "status": status, "seconds": round(seconds, 4)}
        logger.debug("%s answered %d in %.4f s", name, status, seconds, extra={"fields": fields})


class _MessageCounter:
    """Counts by following the log, so that sending does no work for it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._counted_to: dict[int, int] | None = None
        self._totals: collections.Counter[str] = collections.Counter()

    def count(self) -> dict[str, int]:
        with self._lock:
            heads = dict(Head.objects.values_list("pk", "seq"))
            if self._counted_to is None:
                self._counted_to = heads
            for team_id, head in heads.items():
                if (after := self._counted_to.get(team_id, 0)) < head:
                    fresh = LogRow.objects.filter(team_id=team_id, seq__gt=after, seq__lte=head)
                    self._totals.update(dict(fresh.values_list("status").annotate(Count("seq"))))
                self._counted_to[team_id] = head
            return {str(each): self._totals[each] for each in Status if each is not Status.RECORD}


message_counter = _MessageCounter()


class Scrape(NamedTuple):
    """A Prometheus collector. Collect on the event loop, which owns the sockets and the hub."""

    shared: list[Metric] | None  # None if the database failed

    def collect(self) -> Iterator[Metric]:
        yield from PROCESS_COLLECTOR.collect()
        for each in (_responses, _response_seconds, commit_seconds, commit_requests, open_sockets):
            yield from each.collect()
        waiting, age = hub.members_waiting(), background.seconds_since_job_tick()
        yield _gauge("waiting_inboxes", "Readers waiting on an inbox or gate.", waiting)
        yield _gauge("job_tick_age_seconds", "Time since the job loop last looked for jobs.", age)
        yield from self.shared or []
        yield _gauge("database_up", "Whether the database served this scrape.", bool(self.shared))


def read_shared_metrics() -> list[Metric]:
    return [*_message_metrics(), *_job_metrics()]


def _message_metrics() -> Iterator[Metric]:
    sent = CounterMetricFamily("fivewire_shared_messages", "Messages logged.", labels=["outcome"])
    for outcome, count in message_counter.count().items():
        sent.add_metric([outcome], count)
    yield sent
    waiting = Delivery.objects.filter(state=Delivery.OPEN).count()
    yield _gauge("shared_delivery_backlog", "Messages in inboxes, not acknowledged.", waiting)
    teams = Head.objects.values_list("pk", flat=True)
    unscreened = sum(backlog(team_id)[0] for team_id in teams)
    yield _gauge("shared_screening_backlog", "Messages that await screening.", unscreened)


def _job_metrics() -> Iterator[Metric]:
    now = clock.now()
    rows = Job.objects.values_list("name").annotate(
        oldest=Min("due_at", filter=Q(due_at__lte=now, leased_until__lte=now)),
        failing=Count("pk", filter=~Q(last_error="")),
    )
    found = {name: (oldest or now, failing) for name, oldest, failing in rows}
    lag = GaugeMetricFamily(
        "fivewire_shared_job_lag_seconds", "Longest wait of a job that is due.", labels=["job"]
    )
    failures = GaugeMetricFamily(
        "fivewire_shared_jobs_failing", "Jobs whose last run failed.", labels=["job"]
    )
    for name in sorted(registry().jobs):
        oldest, failing = found.get(name, (now, 0))
        lag.add_metric([name], (now - oldest) / clock.SECOND)
        failures.add_metric([name], failing)
    yield from (lag, failures)


def _gauge(name: str, description: str, value: float) -> Metric:
    return GaugeMetricFamily(f"fivewire_{name}", description, value)
