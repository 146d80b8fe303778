"""Counting requests, under a fixed set of names: a path may hold a name or a secret."""

import logging
from collections.abc import Callable

from prometheus_client import Counter, Histogram

from channels_core.metrics import SECONDS_BUCKETS

logger = logging.getLogger(__name__)

_DOORS = {
    "/api/v1/messages": "send",
    "/api/v1/messages/batch": "batch",
    "/api/v1/inbox": "inbox",
    "/api/v1/acks": "acks",
    "/api/v1/gate": "gate",
    "/mcp": "mcp",
    "/healthz": "probe",
    "/readyz": "probe",
    "/metrics": "probe",
}
_PREFIXES = {"/api/v1/hooks/": "webhook", "/api/": "api", "/static/": "static", "": "page"}

responses = Counter("fivewire_requests", "HTTP responses.", ["door", "status"], registry=None)
seconds = Histogram(
    "fivewire_request_seconds",
    "Time to respond, with any wait asked for.",
    ["door"],
    buckets=SECONDS_BUCKETS,
    registry=None,
)
count_sockets: Callable[[], int] = int  # set by whatever holds the connections


def note_answer(target: str, status: int, took: float) -> None:
    path = target.partition("?")[0]
    door = _DOORS.get(path) or next(_PREFIXES[each] for each in _PREFIXES if path.startswith(each))
    responses.labels(door, status).inc()
    seconds.labels(door).observe(took)
    if logger.isEnabledFor(logging.DEBUG):
        fields = {"door": door, "status": status, "seconds": round(took, 4)}
        logger.debug("%s answered %d in %.4f s", door, status, took, extra={"fields": fields})
