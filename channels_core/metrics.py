"""Prometheus histograms of the writer's commits."""

from prometheus_client import Histogram

SECONDS_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)

commit_seconds = Histogram(
    "fivewire_commit_seconds", "Time of each group commit.", buckets=SECONDS_BUCKETS, registry=None
)
commit_requests = Histogram(
    "fivewire_commit_requests",
    "Requests that shared a commit.",
    buckets=(1, 2, 5, 10, 25, 50, 100, 250, 1000),
    registry=None,
)
