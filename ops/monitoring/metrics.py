"""Prometheus metrics. Nothing imports this module until FIVEWIRE_METRICS_TOKEN is set.

Those named `fivewire_shared_*` are read from the database, so they cover workers too, and every
server reports the same.
"""

import threading
from collections import Counter
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

from django.db.models import Count, Min, Q
from prometheus_client import PROCESS_COLLECTOR, disable_created_metrics, generate_latest
from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    Metric,
)

from channels_core import clock
from channels_core.metrics import commit_requests, commit_seconds
from channels_core.models import Delivery, Head, Job, LogRow
from channels_core.registry import registry
from channels_core.vocabulary import Status
from channels_core.wakeups import hub
from ops import background
from ops.monitoring import traffic
from screening.selectors import backlog

disable_created_metrics()  # type: ignore[no-untyped-call]


class _Messages:
    """Counts by trailing the log, so that sending does no work for it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._counted_to: dict[int, int] | None = None
        self._totals: Counter[str] = Counter()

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


messages = _Messages()


def render(metrics: list[Metric]) -> bytes:
    registry: Any = SimpleNamespace(collect=lambda: metrics)
    return generate_latest(registry)


def of_this_process() -> Iterator[Metric]:
    """Call on the event loop, which owns these figures."""
    yield from PROCESS_COLLECTOR.collect()
    for metric in (traffic.responses, traffic.seconds, commit_seconds, commit_requests):
        yield from metric.collect()
    yield _gauge("open_sockets", "Open WebSockets.", traffic.count_sockets())
    yield _gauge("waiting_inboxes", "Readers waiting on an inbox or gate.", hub.members_waiting())
    age = background.seconds_since_job_tick()
    yield _gauge("job_tick_age_seconds", "Time since the job loop last looked for jobs.", age)


def of_the_database() -> list[Metric]:
    return [*_log(), *_jobs(), database_up(True)]


def database_up(answered: bool) -> Metric:
    return _gauge("database_up", "Whether the database answered this scrape.", answered)


def _log() -> Iterator[Metric]:
    sent = CounterMetricFamily("fivewire_shared_messages", "Messages logged.", labels=["outcome"])
    for outcome, count in messages.count().items():
        sent.add_metric([outcome], count)
    yield sent
    waiting = Delivery.objects.filter(state=Delivery.OPEN).count()
    yield _gauge("shared_delivery_backlog", "Messages in inboxes, not acknowledged.", waiting)
    teams = Head.objects.values_list("pk", flat=True)
    unscreened = sum(backlog(team_id)[0] for team_id in teams)
    yield _gauge("shared_screening_backlog", "Messages that await screening.", unscreened)


def _jobs() -> Iterator[Metric]:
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


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"fivewire_{name}", meaning, value)
