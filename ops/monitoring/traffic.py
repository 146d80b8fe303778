"""Counting requests, under a fixed set of names: a path may hold a name or a secret."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable

from channels_core import metrics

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

answers: Counter[tuple[str, int]] = Counter()
seconds: defaultdict[str, metrics.Histogram] = defaultdict(metrics.of_seconds)
count_sockets: Callable[[], int] = int  # set by whatever holds the connections


def note_answer(target: str, status: int, took: float) -> None:
    path = target.partition("?")[0]
    door = _DOORS.get(path) or next(_PREFIXES[each] for each in _PREFIXES if path.startswith(each))
    answers[door, status] += 1
    seconds[door].add(took)
    if logger.isEnabledFor(logging.DEBUG):
        fields = {"door": door, "status": status, "seconds": round(took, 4)}
        logger.debug("%s answered %d in %.4f s", door, status, took, extra={"fields": fields})
